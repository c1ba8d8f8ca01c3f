"""Finds the few elements of a page whose text may be hidden, so that the cascade can skip the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bayesmilter.mail.html.cascade import LINK_COLOUR, MATCH_WORK, Cascade
from bayesmilter.mail.html.css import IMPORTANT, Memo, parse_declaration, split_style
from bayesmilter.mail.html.rendering import EFFECTS, INHERITING, MIN_FONT_SIZE, OFF_SCREEN, OFFSETS, is_lost
from bayesmilter.mail.html.values import SCREEN, colour_of, legacy_colour, pixels

MAX_COLOUR_PAIRS = 2000
MAX_CHECKS_FOR_WORDS = 200

# A property, or "box" for those that hide a whole element; and its value, if that is a colour.
Suspicion = tuple[str, str]

_BOX = ("box", "")
_SMALL_FONT = 8.0  # what a relative size is tried on
_COLOUR_ATTRIBUTES = (("color", "color"), ("text", "color"), ("bgcolor", "background-color"))


def _suspicions(declarations: Iterable[tuple[str, str]]) -> tuple[Suspicion, ...]:
    found = []
    for written, value in declarations:
        name = written.removeprefix(IMPORTANT)
        if name in ("color", "background-color"):
            found.append((name, value))
        elif name == "font-size":
            size = pixels(value, _SMALL_FONT, _SMALL_FONT)
            found += [(name, "")] * ("var(" in value or (size is not None and size < 2 * MIN_FONT_SIZE))
        elif name == "display":
            found.append(_BOX if value == "none" or "var(" in value else (name, ""))
        elif name == "visibility":
            found += [(name, "")] * (value != "visible")
        elif name in OFFSETS:
            found += [_BOX] * (
                "var(" in value or abs(pixels(value, whole=SCREEN["width"]) or 0) >= OFF_SCREEN
            )
        elif name in EFFECTS or name == "overflow":
            found += [_BOX] * (value not in ("none", "visible", "1"))
    return tuple(found)


def _of_declaration(text: str, quirks: bool) -> tuple[Suspicion, ...]:
    return _suspicions(parse_declaration(text, quirks))


def _of_style(text: str, of_declaration: Memo[tuple[Suspicion, ...]]) -> list[Suspicion]:
    return [suspicion for each in split_style(text) for suspicion in of_declaration[each]]


_OF_STYLE = [
    Memo(partial(_of_style, of_declaration=Memo(partial(_of_declaration, quirks=quirks))))
    for quirks in (False, True)
]


class Suspects:
    """It may name too many, and never too few."""

    def __init__(self, tree: LexborHTMLParser, cascade: Cascade) -> None:
        self._tree = tree
        self._cascade = cascade
        found: defaultdict[Suspicion, list[LexborNode]] = defaultdict(list)
        of_style = _OF_STYLE[cascade.quirks]
        for element in tree.css("[style]"):
            for suspicion in of_style[element.attrs["style"] or ""]:
                found[suspicion].append(element)
        for element in tree.css("[hidden],[color],[bgcolor],[text],dialog"):
            attributes = element.attributes
            if "hidden" in attributes or element.tag == "dialog":
                found[_BOX].append(element)
            for name, kind in _COLOUR_ATTRIBUTES:
                if value := attributes.get(name):
                    found[kind, legacy_colour(value[:128])].append(element)
        for rule in cascade.rules:
            if suspicions := _suspicions(rule.declarations.items()):
                elements = cascade.selected(rule.selector).values()
                if elements and cascade.spend(len(elements) * len(suspicions) * MATCH_WORK):
                    for suspicion in suspicions:
                        found[suspicion] += elements
        self._found = found
        self._checks_left = MAX_CHECKS_FOR_WORDS

    def with_words(self, kind: str) -> list[LexborNode]:
        return [element for element in self._found.get((kind, ""), ()) if self._has_words(element)]

    def perhaps_faint(self) -> Iterator[LexborNode]:
        """Text is lost on a background of its own colour, and one of the two is set within the other."""
        body, root = self._tree.body, self._tree.root
        texts = {
            value: each
            for (kind, value), each in self._found.items()
            if kind == "color" and value not in INHERITING
        }
        backgrounds = {
            value: each for (kind, value), each in self._found.items() if kind == "background-color"
        }
        if body is None or root is None or not (texts or backgrounds):
            return
        backgrounds["#fff"] = [*backgrounds.get("#fff", ()), root]
        texts["#000"] = [*texts.get("#000", ()), root]
        if self._cascade.quirks:  # a table goes back to the body's colour
            for value in [
                value
                for value, each in texts.items()
                if not {body.mem_id, root.mem_id}.isdisjoint([element.mem_id for element in each])
            ]:
                texts[value] = texts[value] + self._tree.tags("table")
        texts.setdefault(link := legacy_colour((body.attrs.get("link") or "")[:128]) or LINK_COLOUR, [])
        if len(texts) * len(backgrounds) > MAX_COLOUR_PAIRS:
            yield from (element for each in (*texts.values(), *backgrounds.values()) for element in each)
            return
        clashes = {(text, behind) for text in texts for behind in backgrounds if _may_clash(text, behind)}
        if any(text == link for text, _ in clashes):
            texts[link] = texts[link] + self._tree.tags("a")
        yield from self._within(texts, backgrounds, clashes)
        yield from self._within(backgrounds, texts, {(behind, text) for text, behind in clashes})

    def _within(
        self,
        inner: dict[str, list[LexborNode]],
        outer: dict[str, list[LexborNode]],
        clashes: set[tuple[str, str]],
    ) -> Iterator[LexborNode]:
        """The `inner` elements for which the nearest `outer` colours may clash with their own."""
        declared: dict[int, list[str]] = {}
        for value, elements in outer.items() if clashes else ():
            for element in elements:
                declared.setdefault(element.mem_id, []).append(value)
        for value in sorted({first for first, _ in clashes}):
            for element in inner[value]:
                if any(
                    (value, other) in clashes for other in self._nearest(element, declared)
                ) and self._has_words(element):
                    yield element

    def _nearest(self, start: LexborNode, declared: dict[int, list[str]]) -> list[str]:
        """The colours declared on the way up to the first element that surely has one."""
        values: list[str] = []
        element: LexborNode | None = start
        steps = 0
        while element is not None and not self._cascade.is_cut:
            if own := declared.get(element.mem_id):
                values += own
                if all(map(_is_opaque, own)):
                    break
            element, steps = element.parent, steps + 1
        return values if self._cascade.spend(steps * MATCH_WORK) else []

    def _has_words(self, element: LexborNode) -> bool:
        """Spacers have none. Nesting makes this quadratic, so past a point all count as having some."""
        if element.first_child is None or not self._cascade.spend(MATCH_WORK):
            return False
        self._checks_left -= 1
        return self._checks_left < 0 or bool(element.text().strip())


def _is_opaque(value: str) -> bool:
    colour = colour_of(value)
    return colour is not None and colour[3] == 1


@lru_cache(maxsize=4096)
def _may_clash(text: str, behind: str) -> bool:
    if behind == "transparent":
        return False
    front, back = colour_of(text), colour_of(behind)
    return front is None or back is None or back[3] < 1 or is_lost(front, back)
