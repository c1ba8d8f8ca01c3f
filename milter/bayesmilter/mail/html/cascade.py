"""Each element's style by the CSS cascade. It is worked out only for the elements that are asked about."""

import re
from collections import defaultdict
from contextlib import suppress
from operator import attrgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from bayesmilter.mail.html.css import (
    IMPORTANT,
    Declarations,
    StyleRule,
    media_applies,
    parse_sheet,
    parse_style,
)
from bayesmilter.mail.html.values import BODY_COLOUR, PICTURE, expand, legacy_colour

# In tags looked at: a selector's search of the page counts for all of them, and one element's match for many.
MAX_STYLE_WORK = 3_000_000
MATCH_WORK = 20
ELEMENT_WORK = 300
MAX_SELECTOR_LENGTH = 300
MAX_VARIABLE_DEPTH = 8
LINK_COLOUR = "#0000ee"

Selection = dict[int, LexborNode]  # by `mem_id`

_COMPOUNDS = re.compile(r"""((?:[^\s>+~(\[\\]|\\.|\[[^]]*+\]|\((?:[^()]|\([^()]*+\))*+\))++)""")
_SEARCHING = re.compile(r":nth-|-of-type|:has|(?<=[\w*)\]])[\s~]++(?=[\w.#*\[:][^\]]*\))", re.IGNORECASE)
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*+\))*+))?\)")
_HAS_BACKGROUND = frozenset(("body", "table", "tbody", "thead", "tfoot", "tr", "td", "th", "marquee"))
# A browser's own style sheet, where it matters.
_DEFAULTS: dict[str, Declarations] = {
    "button": {"color": "#000", "background-color": "#efefef", "font-size": "13px"},
    "select": {"color": "#000", "background-color": "#fff", "font-size": "13px"},
    "textarea": {"color": "#000", "background-color": "#fff", "font-size": "13px"},
    "mark": {"color": "#000", "background-color": "#ff0"},
}


class Cascade:
    """`is_cut` becomes true if the style sheets take too much work, and the rest of them is then ignored."""

    def __init__(self, tree: LexborHTMLParser, tag_count: int, quirks: bool) -> None:
        self.quirks = quirks
        self.is_cut = False
        self.rules: list[StyleRule] = []
        sheets = [
            sheet.text()
            for sheet in tree.tags("style")
            if media_applies((sheet.attrs.get("media") or "")[:300])
        ]
        if sheets:
            self.rules = parse_sheet("\n".join(sheets), quirks)
        self._tree = tree
        self._tag_count = tag_count
        self._work = 0
        self._by_key: defaultdict[str, list[StyleRule]] = defaultdict(list)
        for rule in self.rules:
            self._by_key[rule.key].append(rule)
        self._selections: dict[str, Selection] = {}
        self._compounds: dict[str, Selection] = {}
        self._styles: dict[int, Declarations] = {}

    def selected(self, selector: str) -> Selection:
        """The elements that match. The parser's own search backtracks, so it gets one compound at a time."""
        if selector not in self._selections:
            first, *rest = _COMPOUNDS.split(selector[:MAX_SELECTOR_LENGTH])[1:] or [""]
            self._selections[selector] = {}
            found = self._compound(first)
            for combinator, compound in zip(rest[::2], rest[1::2], strict=False):
                if found:
                    found = self._related(self._compound(compound), combinator.strip(), found)
            self._selections[selector] = found
        return self._selections[selector]

    def _compound(self, compound: str) -> Selection:
        if compound not in self._compounds:
            self._compounds[compound] = {}
            # These look at an element's relatives, each of them a search of its own.
            searches = len(_SEARCHING.findall(compound))
            if self.spend(self._tag_count * (1 + self._tag_count // 20) ** searches):
                with suppress(SelectolaxError):
                    self._compounds[compound] = {node.mem_id: node for node in self._tree.css(compound)}
        return self._compounds[compound]

    def _related(self, candidates: Selection, combinator: str, relatives: Selection) -> Selection:
        """The candidates with one of `relatives` as their parent, ancestor or earlier sibling."""
        step = _previous_element if combinator in ("+", "~") else attrgetter("parent")
        leads_there: dict[int, bool] = dict.fromkeys(relatives, True)
        found = {}
        for key, element in candidates.items() if self.spend(MATCH_WORK * len(candidates)) else ():
            passed, node = [], step(element)
            while combinator in ("", "~") and node is not None and node.mem_id not in leads_there:
                passed.append(node.mem_id)
                node = step(node)
            is_related = node is not None and leads_there.get(node.mem_id, False)
            leads_there.update(dict.fromkeys(passed, is_related))
            if is_related:
                found[key] = element
        self.spend(MATCH_WORK * len(leads_there))
        return found

    def spend(self, work: int) -> bool:
        self._work += work
        self.is_cut = self._work > MAX_STYLE_WORK
        return not self.is_cut

    def style(self, element: LexborNode) -> Declarations:
        """What is declared for the element itself. Do not change it."""
        style = self._styles.get(element.mem_id)
        if style is None:
            self.spend(ELEMENT_WORK)
            self._styles[element.mem_id] = style = self._cascaded(element)
        return style

    def value(self, element: LexborNode, name: str) -> str | None:
        """As declared for the element itself, with any variables replaced."""
        value = self.style(element).get(name)
        if value is None or "var(" not in value:
            return value
        replaced = self._without_variables(element, value, 0)
        shorthand = "background" if name == "background-color" else name
        return dict(expand(shorthand, replaced or "", False)).get(name, "unset")

    def _cascaded(self, element: LexborNode) -> Declarations:
        tag, attributes = element.tag or "", element.attributes
        layers = [self._presentation(tag, attributes)]
        if self.rules:
            layers += [rule.declarations for rule in self._matching(element, tag, attributes)]
        if inline := attributes.get("style"):
            layers.append(parse_style(inline, self.quirks))
        style = layers[0]
        for layer in layers[1:]:
            style.update(layer)
        for name in [name for name in style if name[0] == IMPORTANT]:
            style[name[1:]] = style[name]
        return style

    def _matching(self, element: LexborNode, tag: str, attributes: dict[str, str | None]) -> list[StyleRule]:
        classes, identifier = (attributes.get("class") or "").split(), attributes.get("id")
        names = {"", tag, *[f".{name}" for name in classes], *([f"#{identifier}"] if identifier else ())}
        rules = [rule for name in names for rule in self._by_key.get(name.lower(), ())]
        if not rules or not self.spend(MATCH_WORK * len(rules)):
            return []
        found = [
            rule
            for rule in rules
            if (rule.is_simple and rule.selector in names) or element.mem_id in self.selected(rule.selector)
        ]
        return sorted(found, key=lambda rule: rule.precedence)

    def _presentation(self, tag: str, attributes: dict[str, str | None]) -> Declarations:
        """The browser's defaults, and the attributes that stand for styles."""
        style = dict(_DEFAULTS.get(tag, ()))
        if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
            style["display"] = "none"
        if tag in _HAS_BACKGROUND:
            if colour := _colour(attributes.get("bgcolor")):
                style["background-color"] = colour
            if attributes.get("background"):
                style["background-image"] = PICTURE
            if tag == "table" and self.quirks:
                style |= {"font-size": "medium", "color": BODY_COLOUR}
            elif tag == "body" and (colour := _colour(attributes.get("text"))):
                style["color"] = colour
        elif tag == "a" and "href" in attributes:
            body = self._tree.body
            style["color"] = _colour(body.attrs.get("link") if body else "") or LINK_COLOUR
        elif tag in ("font", "x-font"):
            if (colour := _colour(attributes.get("color"))) not in ("", "transparent"):
                style["color"] = colour
            if any(map(str.isdigit, attributes.get("size") or "")):
                style["font-size"] = "medium"  # even the smallest can be read
        return style

    def _without_variables(self, element: LexborNode, value: str, depth: int) -> str | None:
        """None if one of them has no value."""
        pieces = _VARIABLE.split(value)
        if len(pieces) == 1:
            return value
        if depth > MAX_VARIABLE_DEPTH or not self.spend(MATCH_WORK * len(pieces)):
            return None
        text = pieces[0]
        for name, fallback, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            found = self._variable(element, name) or fallback
            replaced = found and self._without_variables(element, found, depth + 1)
            if not replaced:
                return None
            text = f"{text}{replaced}{following}"[:1000]
        return text.strip()

    def _variable(self, start: LexborNode, name: str) -> str | None:
        element: LexborNode | None = start
        while element is not None and element.is_element_node and self.spend(MATCH_WORK):
            if found := self.style(element).get(name):
                return found
            element = element.parent
        return None


def _previous_element(element: LexborNode) -> LexborNode | None:
    node = element.prev
    while node is not None and not node.is_element_node:
        node = node.prev
    return node


def _colour(attribute: str | None) -> str:
    return legacy_colour(attribute[:128]) if attribute else ""
