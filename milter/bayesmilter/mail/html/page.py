"""The text and the links of a page."""

import re

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser

from bayesmilter.mail.html.cascade import Cascade
from bayesmilter.mail.html.cost import limit_parsing_cost
from bayesmilter.mail.html.visibility import BREAK, remove_hidden_text
from bayesmilter.mail.limits import MAX_LINKS, MAX_TEXT_CHARACTERS
from bayesmilter.mail.links import Link, links_to

# The parser joins text across all tags. That is right for "V<b>i</b>agra", but these end a word.
_BREAKING_TAG = re.compile(
    r"<(?=/?(?:t[dh]|p(?:re)?|d(?:iv|[dt])|[bh]r|img|li|h(?:[1-6]|eader)|c(?:enter|aption)|blockquote|option"
    r"|a(?:ddress|rticle|side)|f(?:ooter|orm|igcaption)|main|nav|s(?:ection|ummary)|legend)[\s>/])",
    re.IGNORECASE | re.ASCII,
)
_START_TAG = re.compile(r"<([a-zA-Z][^<>]{0,80})")
_STANDARDS_MODE = re.compile(
    r"""\s*(?:<[?!](?!doctype)[^>]*+>\s*+)*+<!doctype\s+html\s*(?:>|[^>]*(?:xhtml|\.dtd|4\.01?//))""",
    re.IGNORECASE,
)
_SAMPLED_MARKUP = 1000
_MAX_LINK_TEXT = 200


class Page(Struct, frozen=True):
    text: str
    hidden_text: str
    links: list[Link]
    tags: list[str]  # a sample of the start tags, with their attributes
    is_cut: bool  # its style sheets took too much work


def read_html(html: str, tag_count: int) -> Page:
    tree = LexborHTMLParser(_BREAKING_TAG.sub(BREAK + "<", limit_parsing_cost(html, tag_count)))
    cascade = Cascade(tree, tag_count, quirks=not _STANDARDS_MODE.match(html, 0, _SAMPLED_MARKUP))
    hidden_text = remove_hidden_text(tree, cascade)
    body = tree.body
    tags = _START_TAG.findall(html[: 2 * _SAMPLED_MARKUP].replace("\r", ""), 0, _SAMPLED_MARKUP)
    return Page(body.text() if body else "", hidden_text, _links(tree), tags, cascade.is_cut)


def _links(tree: LexborHTMLParser) -> list[Link]:
    links: list[Link] = []
    base = ""
    characters_left = MAX_TEXT_CHARACTERS  # anchors can nest, and each then has the text of all within
    for element in tree.css("a,x-a,area,form,base,[formaction],meta[http-equiv=refresh i]")[: MAX_LINKS + 1]:
        attributes, tag = element.attrs, element.tag
        target = (
            attributes.get("href")
            or attributes.get("xlink:href")
            or attributes.get("action")
            or attributes.get("formaction")
        )
        if tag == "base":
            base = base or target or ""
        elif tag == "meta":
            links += links_to((attributes.get("content") or "").partition("=")[2].strip("'\""), "", base)
        elif target:
            text = element.text() if characters_left > 0 and tag != "form" else ""
            characters_left -= len(text)
            links += links_to(target, text.strip()[:_MAX_LINK_TEXT], base)
    return links
