"""Removes the text of an HTML part that its reader can't see, so that it never counts towards ham."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_NEVER_SHOWN = ["script", "style", "title", "noembed", "noframes", "iframe"]
_MAX_STYLE = 2000
_MAX_RULES = 50
_MAX_ANCESTORS = 50

_WHITE = r"(?:white\b|\#f[a-f]f[a-f]f[a-f]\b|\#fff\b|rgba?\(\s*25\d[\s,]+25\d[\s,]+25\d)"
_ZERO = r"0(?:\.0+)?(?![.\d])"
_GONE = re.compile(
    rf"""display\s*:\s*none | visibility\s*:\s*(?:hidden|collapse) | opacity\s*:\s*(?:0?\.0|0(?![.\d]))
    | (?:left|top|indent)\s*:\s*-\d{{3}}
    | ^(?=.*overflow\s*:\s*hidden).*(?<!line-)(?<!min-)(?<!border-)(?:height|width)\s*:\s*(?:{_ZERO}|1px)""",
    re.VERBOSE | re.DOTALL,
)
_TINY = re.compile(rf"font(?:-size)?\s*:\s*(?:{_ZERO}|[0-2]?(?:\.\d+)?p[xt]|0?\.[01]\d*r?em|\d%)")
_CLEAR = re.compile(r"(?<![\w-])color\s*:\s*(?:transparent|rgba\([^)]*,\s*0\s*\))")
_PALE = re.compile(rf"(?<![\w-])color\s*:\s*{_WHITE}")
_SETS_SIZE = re.compile(r"font(?:-size)?\s*:")
_SETS_COLOUR = re.compile(r"(?<![\w-])color\s*:")
_BACKGROUND = re.compile(rf"background(?:-color|-image)?\s*:\s*(?!transparent|none|\s)({_WHITE})?")
# Rules under @media apply to some screens only, so their text is seen by someone.
_CONDITIONAL_RULES = re.compile(r"@[^{};]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}|/\*.*?(?:\*/|\Z)", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"\w*[.#][A-Za-z_][\w-]*")


class Hiding(Enum):
    GONE = auto()  # with all that it holds
    TINY = auto()  # the rest hide text down to an element that sets the property again
    CLEAR = auto()
    PALE = auto()


def remove_hidden_text(tree: LexborHTMLParser) -> str:
    """Return what was removed."""
    suspects = _hidden_by_rules(tree)
    tree.strip_tags(_NEVER_SHOWN, recursive=True)
    suspects += [(node, how) for node in tree.css("[style]") if (how := _hiding(node.attrs["style"] or ""))]
    suspects += [(node, how) for node in tree.css("[hidden],[color]") if (how := _hiding(_style(node)))]
    hidden: dict[int, LexborNode] = {}
    visited: set[tuple[int, Hiding]] = set()
    for node, hiding in suspects:
        if hiding is not Hiding.PALE or _on_white(node):
            _collect_text(node, hiding, hidden, visited)
    removed = " ".join([text.text_content or "" for text in hidden.values()])
    for text in hidden.values():
        text.decompose()
    return removed


def _style(node: LexborNode) -> str:
    """An element's own style, with the attributes that stand for styles."""
    attributes = node.attributes
    if "hidden" in attributes:
        return "display:none"
    style = attributes.get("style") or ""
    if colour := attributes.get("color"):
        style += f";color:{colour}"
    if background := attributes.get("background") or attributes.get("bgcolor"):
        style += f";background:{background}"
    return style[:_MAX_STYLE].lower()


def _hiding(style: str) -> Hiding | None:
    return _short_style_hiding(style[:_MAX_STYLE])


@lru_cache(maxsize=2048)
def _short_style_hiding(style: str) -> Hiding | None:
    style = style.lower()
    if _GONE.search(style):
        return Hiding.GONE
    if _TINY.search(style):
        return Hiding.TINY
    if _CLEAR.search(style):
        return Hiding.CLEAR
    return Hiding.PALE if _PALE.search(style) else None


def _hidden_by_rules(tree: LexborHTMLParser) -> list[tuple[LexborNode, Hiding]]:
    """The elements that a style sheet hides by class or id."""
    selectors: dict[Hiding, list[str]] = {}
    for sheet in tree.tags("style"):
        for rule in _CONDITIONAL_RULES.sub("", sheet.text()).split("}"):
            names, _, style = rule.partition("{")
            # White text needs its background, which another rule may set.
            if (hiding := _hiding(style)) and hiding is not Hiding.PALE:
                simple = filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, names.split(",")))
                selectors.setdefault(hiding, []).extend(simple)
    try:
        return [
            (node, hiding)
            for hiding, names in selectors.items()
            if names
            for node in tree.css(",".join(names[:_MAX_RULES]))
        ]
    except SelectolaxError:
        return []


def _on_white(node: LexborNode) -> bool:
    ancestor: LexborNode | None = node
    for _ in range(_MAX_ANCESTORS):
        if ancestor is None or not ancestor.is_element_node:
            break
        if background := _BACKGROUND.search(_style(ancestor)):
            return background[1] is not None
        ancestor = ancestor.parent
    return True


def _collect_text(
    root: LexborNode, hiding: Hiding, hidden: dict[int, LexborNode], visited: set[tuple[int, Hiding]]
) -> None:
    resets = _SETS_SIZE if hiding is Hiding.TINY else _SETS_COLOUR
    pending = [root]
    while pending:
        node = pending.pop()
        if (node.mem_id, hiding) in visited:
            continue
        visited.add((node.mem_id, hiding))
        for child in node.iter(include_text=True, skip_empty=True):
            if child.is_text_node:
                hidden[child.mem_id] = child
            elif child.is_element_node and (hiding is Hiding.GONE or not resets.search(_style(child))):
                pending.append(child)
