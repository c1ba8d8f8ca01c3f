"""An HTML part as its reader sees it. Nothing is ever fetched."""

import re

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser

from bayesmilter.mail.hidden import remove_hidden_text
from bayesmilter.mail.limits import MAX_LINKS

# The parser joins text across all tags. That is right for "V<b>i</b>agra", but these end a word.
_BREAKING_TAG = re.compile(
    r"<(?=/?(?:t[dh]|p|div|[bh]r|li|h[1-6]|blockquote|center|d[dt]|pre|option|img)[\s>/])", re.IGNORECASE
)
_START_TAG = re.compile(r"<([a-zA-Z][^<>]{0,80})")
_SAMPLED_MARKUP = 1000


class Link(Struct, frozen=True):
    target: str
    text: str


class Page(Struct, frozen=True):
    text: str
    hidden_text: str
    links: list[Link]
    tags: list[str]  # a sample of the start tags, with their attributes


def read_html(html: str) -> Page:
    tree = LexborHTMLParser(_BREAKING_TAG.sub(" <", html))
    hidden_text = remove_hidden_text(tree)
    links = [
        Link(target, anchor.text())
        for anchor in tree.tags("a")[: MAX_LINKS + 1]
        if (target := anchor.attrs.get("href"))
    ]
    body = tree.body
    tags = _START_TAG.findall(html[: 2 * _SAMPLED_MARKUP].replace("\r", ""), 0, _SAMPLED_MARKUP)
    return Page(body.text() if body else "", hidden_text, links, tags)
