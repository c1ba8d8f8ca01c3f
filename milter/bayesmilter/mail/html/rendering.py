"""Whether a browser would show an element, or its text, given the page's styles."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from selectolax.lexbor import LexborNode

from bayesmilter.mail.html.cascade import Cascade
from bayesmilter.mail.html.values import (
    BODY_COLOUR,
    DEFAULT_FONT_SIZE,
    KEYWORDS,
    PICTURE,
    SCREEN,
    Colour,
    colour_of,
    pixels,
)

T = TypeVar("T")

BLOCK_TAGS = frozenset(
    """address article aside blockquote caption center dd details div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header legend li main nav ol option p pre section summary table td th
    tr ul""".split()
)
MIN_FONT_SIZE = 3.0  # pixels
MIN_BOX_SIZE = 6.0
MIN_OPACITY = 0.06
MIN_CONTRAST = 0.06  # in the channel that differs most
OFF_SCREEN = 500.0

_BLACK: Colour = (0.0, 0.0, 0.0, 1.0)
_CANVAS: Colour | None = (1.0, 1.0, 1.0, 1.0)
INHERITING = KEYWORDS - {"initial"} | {None}
_SIZES = ("height", "max-height", "width", "max-width")
OFFSETS = ("left", "top", "right", "bottom", "margin-left", "margin-top", "text-indent")
EFFECTS = ("clip", "clip-path", "transform", "scale", "filter", "opacity", "content-visibility")
_VANISHING = re.compile(
    r"(?:scale[xy]?|opacity|circle)\(\s*0*\.?0\d*(?![.\d]*%[^)])|inset\(\s*(?:[5-9]\d|100)%"
)
_NUMBERS = re.compile(r"-?[\d.]+")


class Rendering:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self._value = cascade.value
        self._computed: dict[str, dict[int, object]] = {}

    def hides_box(self, element: LexborNode) -> bool:
        """Whether it is out of sight with all that it holds, though it is laid out."""
        return self._is_clipped(element) or self._is_off_screen(element) or self._has_vanished(element)

    def is_invisible(self, element: LexborNode) -> bool:
        return self._keyword(element, "visibility", "visible") != "visible"

    def is_tiny(self, element: LexborNode) -> bool:
        """Browsers enlarge small text unless a length has fixed its size."""

        def step(each: LexborNode, above: tuple[float, bool]) -> tuple[float, bool]:
            value = self._value(each, "font-size")
            if value in INHERITING:
                return above
            size = pixels(value or "", above[0], above[0])
            return default if size is None else (size, above[1] or pixels(value or "", 0, 0) == size)

        default = DEFAULT_FONT_SIZE, False
        size, is_fixed = self._inherited(
            element, "font-size", default, step, lambda each: not self.inherits(each, "font-size")
        )
        return size < MIN_FONT_SIZE and (is_fixed or not size)

    def is_faint(self, element: LexborNode) -> bool:
        text, behind = colour_of(self._keyword(element, "color", "#000")), self._background(element)
        if text is None or not (is_lost(text, behind) if behind else text[3] < MIN_OPACITY):
            return False
        outlines = (
            self._keyword(element, name, "none")
            for name in ("text-shadow", "-webkit-text-stroke", "background-clip")
        )
        return all(value in ("none", "border-box", "padding-box", "0", "0px") for value in outlines)

    def inherits(self, element: LexborNode, name: str) -> bool:
        value = self._cascade.style(element).get(name)
        return (
            value in INHERITING
            or value == "currentcolor"
            or (name == "font-size" and value != "medium" and pixels(value or "", 0, 0) in (0, None))
        )

    def _keyword(self, element: LexborNode, name: str, initial: str) -> str:
        def step(each: LexborNode, above: str) -> str:
            value = self._value(each, name)
            if value == BODY_COLOUR:
                body = each.parser.body
                return self._keyword(body, name, initial) if body else initial
            return (
                above
                if value in INHERITING or value == "currentcolor"
                else initial
                if value == "initial"
                else value or ""
            )

        return self._inherited(
            element,
            name,
            initial,
            step,
            lambda each: not self.inherits(each, name) and "var(" not in self._cascade.style(each)[name],
        )

    def _background(self, element: LexborNode) -> Colour | None:
        """None if it is not known to be one colour."""

        def own(each: LexborNode) -> Colour | None:
            value = self._value(each, "background-color") or "transparent"
            if self._value(each, "background-image") == PICTURE:
                return None
            if value == "currentcolor":
                return colour_of(self._keyword(each, "color", "#000"))
            if value != "transparent" and value not in KEYWORDS:
                return colour_of(value)
            # What is lifted out of the flow may lie over anything.
            return None if self._value(each, "position") in ("absolute", "fixed") else (0.0, 0.0, 0.0, 0.0)

        def step(each: LexborNode, behind: Colour | None) -> Colour | None:
            colour = own(each)
            if colour is None or colour[3] == 1:
                return colour
            if behind is None or not colour[3]:
                return behind
            red, green, blue = (
                front * colour[3] + back * (1 - colour[3])
                for front, back in zip(colour[:3], behind[:3], strict=True)
            )
            return red, green, blue, 1.0

        return self._inherited(
            element, "background", _CANVAS, step, lambda each: (own(each) or _BLACK)[3] == 1
        )

    def _inherited(
        self,
        element: LexborNode,
        name: str,
        initial: T,
        step: Callable[[LexborNode, T], T],
        is_final: Callable[[LexborNode], bool],
    ) -> T:
        """Apply `step` from the nearest ancestor that `is_final` or is known, down to the element."""
        known: dict[int, T] = self._computed.setdefault(name, {})  # type: ignore[assignment]
        value, chain = initial, []
        for ancestor in _with_ancestors(element):
            if ancestor.mem_id in known:
                value = known[ancestor.mem_id]
                break
            chain.append(ancestor)
            if is_final(ancestor):
                break
        for ancestor in reversed(chain):
            known[ancestor.mem_id] = value = step(ancestor, value)
        return value

    def _length(self, element: LexborNode, name: str, whole: float | None = None) -> float | None:
        return pixels(self._value(element, name) or "", whole=whole)

    def _is_inline(self, element: LexborNode) -> bool:
        display = self._value(element, "display") or ("block" if element.tag in BLOCK_TAGS else "inline")
        is_lifted = self._value(element, "position") in ("absolute", "fixed") or self._value(
            element, "float"
        ) in ("left", "right")
        return display in ("inline", "contents") and not is_lifted and element.tag not in ("body", "html")

    def _is_clipped(self, element: LexborNode) -> bool:
        if self._value(element, "overflow") in (None, "visible", *KEYWORDS) or self._is_inline(element):
            return False
        display = self._value(element, "display") or element.tag or ""
        if display.startswith("table") or display in ("td", "th", "tr", "body", "html"):
            return False  # these grow with their content
        padding = sum(map(float, re.findall(r"\d+", self._value(element, "padding") or "")[:1]))
        for name in _SIZES:
            size = self._length(element, name)
            least = self._length(element, f"min-{name.removeprefix('max-')}") or 0
            if size is not None and max(size, least) + padding <= MIN_BOX_SIZE:
                return True
        return False

    def _is_off_screen(self, element: LexborNode) -> bool:
        left, top, right, bottom, margin_left, margin_top, indent = (
            self._length(element, name, SCREEN["width"]) or 0 for name in OFFSETS
        )
        if self._value(element, "position") not in ("absolute", "fixed", "relative"):
            left = top = right = bottom = 0
        if self._is_inline(element):
            margin_top = indent = 0
        across, down = (left or -right) + margin_left + indent, (top or -bottom) + margin_top
        return across <= -SCREEN["width"] + 1 or down <= -2 * OFF_SCREEN + 1 or across >= 5 * SCREEN["width"]

    def _has_vanished(self, element: LexborNode) -> bool:
        clip, clip_path, transform, scale, effect, opacity, content = (
            self._value(element, name) or "" for name in EFFECTS
        )
        if self._is_inline(element):
            transform = scale = content = ""
        edges = (
            [pixels(edge) for edge in _NUMBERS.findall(clip)]
            if self._value(element, "position") in ("absolute", "fixed")
            else []
        )
        shift = [
            pixels(word) or 0
            for word in re.findall(r"-[\d.]+\w*", transform.partition("translate")[2].partition(")")[0])
        ]
        return (
            content == "hidden"
            or (
                len(edges) == 4
                and min((edges[2] or 0) - (edges[0] or 0), (edges[1] or 0) - (edges[3] or 0)) <= MIN_BOX_SIZE
            )
            or bool(_VANISHING.search(f"{clip_path} {transform} {effect} scale({scale or 1})"))
            or min(shift, default=0) <= -SCREEN["width"] + 1
            or (bool(opacity) and self._opacity(element) < MIN_OPACITY)
        )

    def _opacity(self, element: LexborNode) -> float:
        def step(each: LexborNode, above: float) -> float:
            own = self._length(each, "opacity", 1)
            return above if own is None else above * min(own, 1)

        return self._inherited(element, "opacity", 1.0, step, lambda _: False)


def is_lost(text: Colour, behind: Colour) -> bool:
    return (
        text[3] * max(abs(text[0] - behind[0]), abs(text[1] - behind[1]), abs(text[2] - behind[2]))
        < MIN_CONTRAST
    )


def _with_ancestors(element: LexborNode | None) -> Iterator[LexborNode]:
    while element is not None and element.is_element_node:
        yield element
        element = element.parent
