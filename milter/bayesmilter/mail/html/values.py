"""The values of the CSS properties that can hide text. A value that a browser would drop is dropped."""

import re
from functools import lru_cache

SCREEN = {"width": 1000, "height": 700, "ratio": 1}  # in pixels
DEFAULT_FONT_SIZE = 16.0
PICTURE = "picture"  # a background that is no one colour
BODY_COLOUR = "body"  # which a table has in an old page
KEYWORDS = frozenset(("inherit", "initial", "unset", "revert", "revert-layer"))

Colour = tuple[float, float, float, float]  # red, green, blue and alpha, from 0 to 1

_LENGTH = re.compile(r"([+-]?(?:\d{1,9}\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)([a-z%]*)")
_WORD = re.compile(r"[^\s(,/]++(?:\((?:[^()]|\([^()]*+\))*+\))?")
_HEX = re.compile(r"[0-9a-f]{3}(?:[0-9a-f]{3})?")
_COMMON_COLOURS: dict[str, Colour] = {
    "transparent": (0, 0, 0, 0),
    "white": (1, 1, 1, 1),
    "black": (0, 0, 0, 1),
}
_UNITS = {
    "px": 1, "": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945,
    "rem": DEFAULT_FONT_SIZE, "vw": 10, "vmax": 10, "vh": 7, "vmin": 7,
}  # fmt: skip
_FONT_UNITS = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_NAMED_SIZES = dict.fromkeys(
    "xx-small x-small small medium large x-large xx-large xxx-large".split(), "medium"
)
_NAMED_SIZES |= {"smaller": "0.83em", "larger": "1.2em"}
_DISPLAYS = frozenset(
    """none block inline inline-block flex inline-flex grid inline-grid flow-root contents list-item table
    inline-table table-cell table-row table-row-group table-header-group table-footer-group table-caption
    table-column table-column-group -webkit-box -webkit-inline-box""".split()
)
_CHOICES = {
    "display": _DISPLAYS,
    "visibility": {"visible", "hidden", "collapse"},
    "position": {"static", "relative", "absolute", "fixed", "sticky"},
    "overflow": {"visible", "hidden", "clip", "scroll", "auto"},
    "content-visibility": {"visible", "hidden", "auto"},
    "float": {"none", "left", "right"},
}
_LENGTHS = frozenset(
    """height max-height min-height width max-width min-width left right top bottom text-indent margin-left
    margin-top opacity""".split()
)
_AS_WRITTEN = frozenset(
    "clip clip-path transform scale filter text-shadow background-clip -webkit-text-stroke padding".split()
)
_ALIASES = {
    "overflow-x": "overflow",
    "overflow-y": "overflow",
    "-webkit-text-fill-color": "color",
    "-webkit-background-clip": "background-clip",
    "-webkit-transform": "transform",
    "padding-top": "padding",
    "padding-bottom": "padding",
}
LONGHANDS = frozenset(
    ("color", "background", "background-color", "background-image", "font", "font-size", "margin"),
).union(_CHOICES, _LENGTHS, _AS_WRITTEN, _ALIASES)


def expand(name: str, value: str, quirks: bool) -> tuple[tuple[str, str], ...]:
    """The longhand properties that a declaration sets. `quirks` allows the errors of old pages."""
    name, value = _ALIASES.get(name, name), value[:1000]
    if name.startswith("--") or name in _AS_WRITTEN or "var(" in value or value in KEYWORDS:
        return (({"font": "font-size", "background": "background-color"}.get(name, name), value),)
    if name in _CHOICES:
        first = value.partition(" ")[0]
        return ((name, first),) if first in _CHOICES[name] and (first == value or first != "none") else ()
    if name in ("color", "background-color"):
        value = f"#{value}" if quirks and _HEX.fullmatch(value) else value
        return ((name, value),) if value == "currentcolor" or colour_of(value) else ()
    if name == "background-image":
        return ((name, PICTURE if "(" in value else "none"),)
    if name == "background":
        colours = [word for word in _WORD.findall(value) if word == "currentcolor" or colour_of(word)]
        picture = PICTURE if "url(" in value or "gradient(" in value else "none"
        is_valid = colours or picture == PICTURE or value == "none"
        return (
            (("background-color", colours[-1] if colours else "transparent"), ("background-image", picture))
            if is_valid
            else ()
        )
    if name == "margin":
        sides = _WORD.findall(value)
        return (
            (("margin-top", sides[0]), ("margin-left", sides[(0, 1, 1, 3)[len(sides) - 1]]))
            if 0 < len(sides) <= 4
            else ()
        )
    if name == "font":  # a size, and then a family
        sizes = [
            word for word in _WORD.findall(value)[:-1] if word in _NAMED_SIZES or _is_length(word, False)
        ]
        name, value = "font-size", sizes[0] if sizes else ""
    if name == "font-size":
        value = _NAMED_SIZES.get(value, value)
        return (
            ((name, value),)
            if value == "medium" or "(" in value or (_is_length(value, quirks) and value[0] != "-")
            else ()
        )
    is_valid = value in ("auto", "none") or "(" in value or _is_length(value, quirks or name == "opacity")
    return ((name, value),) if is_valid else ()


def pixels(value: str, font_size: float = DEFAULT_FONT_SIZE, whole: float | None = None) -> float | None:
    """None if it is no plain length. `whole` is what a percentage is of."""
    found = _LENGTH.fullmatch(value.removeprefix("calc(").removesuffix(")").strip())
    if not found:
        return None
    number, unit = float(found[1]), found[2]
    if unit == "%":
        return number * whole / 100 if whole is not None else None if number else 0.0
    scale = _FONT_UNITS[unit] * font_size if unit in _FONT_UNITS else _UNITS.get(unit)
    return None if scale is None else number * scale


@lru_cache(maxsize=1024)
def colour_of(value: str) -> Colour | None:
    if value[:1] == "#" and _HEX.fullmatch(digits := value[1:]):  # nearly all, and tinycss2 is slow to load
        red, green, blue = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * each for each in digits))
        return red / 255, green / 255, blue / 255, 1.0
    if value in _COMMON_COLOURS:
        return _COMMON_COLOURS[value]
    from tinycss2.color4 import Color, parse_color

    try:
        parsed = parse_color(value) if value.count("(") <= 1 and len(value) < 60 else None
        if not isinstance(parsed, Color):
            return None
        red_part, green_part, blue_part = (
            min(max(each or 0.0, 0.0), 1.0) for each in parsed.to("srgb").coordinates
        )
    except (NotImplementedError, ValueError, ArithmeticError):  # a colour space that it cannot convert
        return None
    return red_part, green_part, blue_part, parsed.alpha


@lru_cache(maxsize=1024)
def legacy_colour(value: str) -> str:
    """The colour of an attribute such as bgcolor, in which HTML makes sense of anything."""
    value = value.strip().lower()[:128]
    if not value or ((value.isalpha() or (value[0] == "#" and len(value) in (4, 7))) and colour_of(value)):
        return value
    digits = re.sub("[^0-9a-f]", "0", value.removeprefix("#")) or "0"
    size = -(-len(digits) // 3)
    parts = [digits.ljust(3 * size, "0")[start * size :][:size][-8:] for start in range(3)]
    while len(parts[0]) > 2 and all(part[0] == "0" for part in parts):
        parts = [part[1:] for part in parts]
    return "#" + "".join(part[:2].rjust(2, "0") for part in parts)


def _is_length(value: str, quirks: bool) -> bool:
    found = _LENGTH.fullmatch(value)
    if not found:
        return False
    return (found[2] in _UNITS or found[2] in _FONT_UNITS) if found[2] else quirks or not float(found[1])
