"""Style sheets and style attributes (CSS Syntax 3), reduced to the declarations that bear on what is seen.

Comments, strings and escapes are resolved in one pass, after which the punctuation means what it says. The
tests hold this to tinycss2, which takes longer for a style sheet than all the rest of reading its message.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import TypeVar

from msgspec import Struct

from bayesmilter.mail.html.values import LONGHANDS, SCREEN, expand, pixels

T = TypeVar("T")

MAX_MEMO_LENGTH, MAX_MEMO_SIZE = 400, 4000
MAX_NESTING = 8
IMPORTANT = "!"  # goes before the name of a property that is declared so

Declarations = dict[str, str]

_LEXEME = re.compile(
    r"""/\*.*?(?:\*/|\Z) | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | url\((?!\s*["'])(?:[^)\\]|\\.)*+\)?
    | \\(?:[0-9a-f]{1,6}\s?|.)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE | re.ASCII,
)
# Quotes around nothing but words, as in font names, change nothing.
_NEEDS_RESOLVING = re.compile(r"""(?!(?:[^\\/"'(]++|/(?!\*)|(?<![lL])\(|"[\w ,-]*+"|'[\w ,-]*+')*+\Z)""")
_PUNCTUATION = str.maketrans("{};()!", "      ")
_BRACKETS = re.compile(r"[{}()\[\];]")
_SEMICOLON_IN_BRACKETS = re.compile(r"[{\[]|\((?![^;(]*+\))")
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
_BLOCKS = re.compile(r"[{};]")
_COMBINATOR = re.compile(r"[\s>+~]+")
_ARGUMENTS = re.compile(r"\([^()]*+\)|\[[^][]*+\]")
_SIMPLE = re.compile(r"([a-z][a-z0-9]*|[.#][a-z_][\w-]*)", re.IGNORECASE | re.ASCII)
_KEY = re.compile(r"(?:^|[.#])(?:[\w-]|\\.)+")
_SELECTORS = re.compile(r"(?:[^,(\[]|\([^)]*+\)?|\[[^]]*+\]?)++")
_NOT_THE_ELEMENT = re.compile(r"::|:(?:before|after|first-l|hover|active|focus|visited|target)")
_FEATURE = re.compile(r"\(\s*([\w-]+)\s*(?:([:<>]=?)\s*([^()]*+))?\)")


class Memo(dict[str, T]):
    """The results of a function of short texts. Pages repeat a few, and a look-up costs less than a call."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        result = self._function(text)
        if len(text) <= MAX_MEMO_LENGTH:
            if len(self) >= MAX_MEMO_SIZE:
                self.clear()
            self[text] = result
        return result


class StyleRule(Struct, frozen=True):
    selector: str
    key: str  # a tag, ".class" or "#id" in lower case that the element must have, or ""
    is_simple: bool  # the key is all there is to it
    precedence: tuple[int, ...]  # within its sheet: not in a layer, the specificity, the place
    declarations: Declarations


def parse_style(text: str, quirks: bool) -> Declarations:
    """A style attribute."""
    return _declarations(_resolved(text), quirks)


def split_style(text: str) -> Iterable[str]:
    """A style attribute's declarations, each for `parse_declaration`."""
    return _split_resolved(_resolved(text))


def parse_declaration(text: str, quirks: bool) -> tuple[tuple[str, str], ...]:
    """The longhand properties that it sets, with their values."""
    name, _, value = text.partition(":")
    name = name.strip(" \t\r\n\f")
    if name not in LONGHANDS and not name.startswith("--"):
        return ()
    value, bang, priority = value.partition("!")
    if bang and priority.strip() != "important":
        return ()
    return tuple((bang + longhand, its_value) for longhand, its_value in expand(name, value.strip(), quirks))


_PARSED = [Memo(partial(parse_declaration, quirks=quirks)) for quirks in (False, True)]


def parse_sheet(text: str, quirks: bool) -> list[StyleRule]:
    """The rules that apply on a desktop screen."""
    rules: list[StyleRule] = []
    for prelude, block, is_layered in _qualified_rules(
        _resolved(text).replace("<!--", " ").replace("-->", " ")
    ):
        if declarations := _declarations(block, quirks):
            for selector in map(str.strip, _SELECTORS.findall(prelude)):
                if selector and not _NOT_THE_ELEMENT.search(selector):
                    rules.append(_rule(selector, not is_layered, len(rules), declarations))
    return rules


@lru_cache(maxsize=256)
def media_applies(queries: str) -> bool:
    return not queries.strip() or any(map(_query_applies, queries.lower().split(",")))


def _resolved(text: str) -> str:
    return _LEXEME.sub(_resolve, text) if _NEEDS_RESOLVING.match(text) else text


def _resolve(found: re.Match[str]) -> str:
    lexeme = found[0]
    if lexeme[0] == "\\":
        is_number = lexeme[1] in "0123456789abcdefABCDEF"
        character = chr(min(int(lexeme[1:], 16), 0xD7FF)) if is_number else lexeme[1]
        return (
            character
            if character.isalpha() or character in "-_"
            else "\\" + character.translate(_PUNCTUATION)
        )
    if lexeme[0] == "/":
        return "\x1f"  # parts two tokens, and is no white space to a selector
    return "url()" if lexeme[0] in "uU" else lexeme.translate(_PUNCTUATION)


def _declarations(text: str, quirks: bool) -> Declarations:
    found: Declarations = {}
    parsed = _PARSED[quirks]
    for declaration in _split_resolved(text):
        found.update(parsed[declaration])
    return found


def _split_resolved(text: str) -> Iterable[str]:
    text = text.lower().replace("\x1f", " ")
    return _split(text) if _SEMICOLON_IN_BRACKETS.search(text) else text.split(";")


def _split(text: str) -> Iterator[str]:
    """At the semicolons that are in no brackets. A nested rule is left out."""
    start, expected = 0, []
    for found in _BRACKETS.finditer(text):
        mark = found[0]
        if mark in _CLOSERS:
            expected.append(_CLOSERS[mark])
        elif expected:
            if mark == expected[-1] and expected.pop() == "}" and not expected:
                start = found.end()
        elif mark == ";":
            yield text[start : found.start()]
            start = found.end()
    yield text[start:]


def _qualified_rules(text: str, depth: int = 0, is_layered: bool = False) -> Iterator[tuple[str, str, bool]]:
    start = opening = level = 0
    for found in _BLOCKS.finditer(text + "}" * MAX_NESTING):  # the end closes what is open
        mark, place = found[0], found.start()
        if mark == "{":
            opening, level = opening if level else place, level + 1
        elif mark == ";":
            if not level and text[start : start + 200].lstrip(" \t\r\n\f\x1f").startswith("@"):
                start = place + 1
        elif level and not (level := level - 1):
            prelude, block = text[start:opening].replace("\x1f", "").strip(), text[opening + 1 : place]
            start = place + 1
            keyword = prelude[:9].lower()
            if not prelude.startswith("@"):
                yield prelude, block, is_layered
            elif depth < MAX_NESTING and (
                keyword.startswith("@layer")
                or (keyword.startswith("@media") and media_applies(prelude[6:300]))
                or (keyword == "@supports" and not re.search(r"\bnot\b|-(?:moz|ms|o)-|mso-", prelude))
            ):
                yield from _qualified_rules(block, depth + 1, is_layered or keyword.startswith("@layer"))


def _rule(selector: str, is_unlayered: bool, place: int, declarations: Declarations) -> StyleRule:
    if _SIMPLE.fullmatch(selector):
        specificity = (selector[0] == "#", selector[0] == ".", selector[0].isalpha())
        return StyleRule(selector, selector.lower(), True, (is_unlayered, *specificity, place), declarations)
    compounds = _COMBINATOR.split(_ARGUMENTS.sub("[]", selector))
    keys = _KEY.findall(compounds[-1].partition(":")[0])
    key = "" if not keys or "\\" in selector else keys[-1].lower()
    bare = " ".join(compounds)
    classes = (
        bare.count(".") + bare.count("[") + len(re.findall(r":[\w-]++(?!\[)", bare)) - bare.count(":where")
    )
    tags = sum(compound[:1].isalpha() for compound in compounds)
    return StyleRule(
        selector, key, False, (is_unlayered, bare.count("#"), classes, tags, place), declarations
    )


def _query_applies(query: str) -> bool:
    words = _FEATURE.sub(" ", query).split()
    if not set(words) <= {"only", "not", "and", "all", "screen", "print", "speech"}:
        return False
    applies = {"print", "speech"}.isdisjoint(words) and all(_has(*each) for each in _FEATURE.findall(query))
    return applies != ("not" in words)


def _has(name: str, sign: str, value: str) -> bool:
    bound, _, feature = name.replace("device-", "").removeprefix("-webkit-").rpartition("-")
    if feature not in SCREEN:
        return (name, value.strip()) in (
            ("prefers-color-scheme", "light"),
            ("orientation", "landscape"),
            ("color", ""),
        )
    limit = float(value) if feature == "ratio" and value.strip().isdecimal() else pixels(value.strip())
    if limit is None:
        return not sign
    at_least = bound.startswith("min") or sign[0] == ">"
    return SCREEN[feature] >= limit if at_least else SCREEN[feature] <= limit
