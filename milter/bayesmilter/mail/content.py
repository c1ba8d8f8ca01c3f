"""A body as its reader sees it: text, links and attachments.

Of several alternatives only the one that a mail client shows is read, so that a harmless plain-text part
can't speak for the HTML beside it. The words of attachments count as hidden, for the same reason.
"""

import re
from itertools import groupby, islice

from bayesmilter.mail import documents
from bayesmilter.mail.charsets import as_written, decode_text
from bayesmilter.mail.html.cost import both_ends, outer_tags
from bayesmilter.mail.html.page import read_html
from bayesmilter.mail.limits import (
    MAX_BODY_BYTES,
    MAX_LINKS,
    MAX_NESTING,
    MAX_PARTS,
    MAX_TAGS,
    MAX_TEXT_CHARACTERS,
)
from bayesmilter.mail.links import Link, links_in_text, links_to
from bayesmilter.mail.mime import Part
from bayesmilter.mail.plain import CHARSET, read_plainly
from bayesmilter.mail.transfer import lenient_base64
from bayesmilter.mail.wrappers import TNEF_SIGNATURE, calendar_text, signed_content, tnef_files

MAX_ATTACHED_TEXTS = 10
MAX_ATTACHED_BYTES = 64 << 10  # of each. No more of an attachment is shown at a glance, so it is no limit
MAX_SEARCHED_BYTES = 8 * MAX_BODY_BYTES  # each level of nesting searches its part again

_MAX_DECODED_END = 2 * MAX_TEXT_CHARACTERS  # bytes from each end of a part
_SNIFFED_BYTES = 1400
_MESSAGES = ("message/rfc822", "message/global", "message/news")
_REPORTS = ("message/delivery-status", "message/global-delivery-status")
_MARKUP = re.compile(
    rb"<(?:!doctype\s+html|html|head|body|svg|script|meta|form|div|table|p|a)[\s>]", re.IGNORECASE
)
_META = re.compile(rb"<(?:meta|\?xml)\s[^<>]{0,300}", re.IGNORECASE)
_INLINE_DATA = re.compile(r";base64,([A-Za-z0-9+/=\r\n]++)(?=[\"')])")
_FLOWED_BREAK = re.compile(r"(?<!\n--) \n>* ?")


class Content:
    """What a body holds. `types` names each part's media type, and `charset` is that of its first text."""

    __slots__ = (
        "attachments",
        "charset",
        "hidden_text",
        "links",
        "malformed",
        "styled_away",
        "tags",
        "text",
        "types",
    )

    def __init__(self) -> None:
        self.text = ""
        self.hidden_text = ""
        self.styled_away = 0  # how many characters of that a page hides
        self.links: list[Link] = []
        self.tags: list[str] = []
        self.attachments: list[str] = []
        self.types: list[str] = []
        self.charset = ""
        self.malformed = False


def read_content(fields: dict[str, bytes], body: bytes, limits_hit: set[str]) -> Content:
    """The names of the limits that cut the reading are added to `limits_hit`."""
    return _BodyReader(limits_hit).read(Part(fields, body, 0, len(body)))


def plain_content(fields: dict[str, bytes], body: bytes) -> Content:
    content = Content()
    content.text, targets = read_plainly(fields.get("content-type", b""), body)
    content.links = [link for target in targets[:MAX_LINKS] if target.isascii() for link in links_to(target)]
    return content


class _BodyReader:
    def __init__(self, limits_hit: set[str]) -> None:
        self._content = Content()
        self._limits_hit = limits_hit
        self._texts: list[str] = []
        self._hidden: list[str] = []
        self._pdfs: list[Part] = []
        self._pictures: list[Part | str] = []  # a string is in base64
        self._characters_left = MAX_TEXT_CHARACTERS
        self._tags_left = MAX_TAGS
        self._attached_left = MAX_ATTACHED_TEXTS
        self._search_left = MAX_SEARCHED_BYTES

    def read(self, whole: Part) -> Content:
        content = self._content
        self._read(whole, 0, is_shown=True)
        content.text = "\n".join(self._texts)
        if self._pdfs or self._pictures:
            self._read_documents()
        content.hidden_text = " ".join(self._hidden)
        if len(content.links) > MAX_LINKS:
            self._limits_hit.add("links")
            del content.links[MAX_LINKS:]
        return content

    def _read(self, part: Part, depth: int, is_shown: bool) -> None:
        content, kind = self._content, part.kind
        is_container = (
            kind.startswith("multipart/") or kind in _MESSAGES or "pkcs7-mime" in kind or "tnef" in kind
        )
        self._search_left -= part.size * is_container
        if len(content.types) >= MAX_PARTS or depth > MAX_NESTING or self._search_left < 0:
            self._limits_hit.add("parts" if len(content.types) >= MAX_PARTS else "nesting")
            content.malformed = True
            return
        content.types.append(kind)
        if filename := part.filename:
            content.attachments.append(filename[-200:])
        # What is attached to nothing else is all that there is to see.
        is_shown &= part.disposition.value != "attachment" or not self._texts
        if kind.startswith("multipart/"):
            self._read_multipart(part, depth + 1, is_shown)
        elif kind in _MESSAGES:
            self._read(part.inner(), depth + 1, is_shown)
        elif "pkcs7-mime" in kind and (inner := signed_content(part.content())):
            self._read(Part.parse(inner, 0, len(inner)), depth + 1, is_shown)
        elif is_shown and (kind.startswith("text/") or kind in _REPORTS) and (not filename or _is_text(part)):
            self._read_text(part, kind)
        else:
            self._read_attachment(part, depth + 1)
        content.malformed |= part.is_malformed

    def _read_multipart(self, part: Part, depth: int, is_shown: bool) -> None:
        children = list(islice(part.children(), MAX_PARTS + 1 - len(self._content.types)))
        if part.is_cut:
            self._limits_hit.add("parts")
        if not children:
            self._content.malformed = True
            if is_shown:
                self._read_text(
                    part, "text/html" if b"</" in part.content(_MAX_DECODED_END) else "text/plain"
                )
        elif part.kind == "multipart/alternative" and is_shown:
            self._read_alternatives(children, depth)
        else:
            for number, child in enumerate(children):  # the rest of a related part only serves its first
                self._read(
                    child,
                    depth,
                    is_shown and not (number and part.kind == "multipart/related" and self._texts),
                )

    def _read_alternatives(self, alternatives: list[Part], depth: int) -> None:
        # Clients choose HTML wherever it stands, but differ on which of two equal parts they show.
        first = len(self._texts)
        for rank, equals in groupby(sorted(alternatives, key=_display_rank), _display_rank):
            has_words = any(map(str.strip, self._texts[first:]))
            is_shown = len(self._texts) == first
            for alternative in equals:
                if not has_words or rank == 2:  # beside pictures alone, any words are in the plain one
                    self._read(alternative, depth, is_shown)

    def _read_text(self, part: Part, kind: str) -> None:
        data = part.content()
        if len(data) > 2 * _MAX_DECODED_END:
            self._limits_hit.add("text")
            data = data[:_MAX_DECODED_END] + data[-_MAX_DECODED_END:]
        self._content.charset = self._content.charset or part.type.charset
        text = self._decoded(part, data, kind)
        if not text or text.isspace():
            return
        if len(text) > self._characters_left // 2:
            self._limits_hit.add("text")
            text = both_ends(text, self._characters_left // 2)
        self._characters_left -= len(text)
        if kind == "text/html":
            text = self._read_page(text)
        self._add_links(text)
        self._texts.append(text)

    def _read_page(self, html: str) -> str:
        tag_count = html.count("<")
        if tag_count > self._tags_left // 2:
            self._limits_hit.add("tags")
            tag_count = self._tags_left // 2
            html = outer_tags(html, tag_count)
        self._tags_left -= tag_count
        page = read_html(html, tag_count)
        if page.is_cut:
            self._limits_hit.add("style")
        self._content.links += page.links
        self._content.tags += page.tags
        self._content.styled_away += len(" ".join(page.hidden_text.split()))
        self._hidden.append(page.hidden_text)
        return as_written(page.text)

    def _read_attachment(self, part: Part, depth: int) -> None:
        """By what it is, whatever type it claims."""
        head = part.content(_SNIFFED_BYTES)
        if head.startswith(TNEF_SIGNATURE):
            self._search_left -= part.size
            for name, data in tnef_files(part.content()):
                self._content.attachments += [name[-200:]] * bool(name)
                claimed = b"application/octet-stream" if name else b"text/plain"
                self._read(
                    Part({"content-type": claimed}, data, 0, len(data)), depth, is_shown=not self._texts
                )
        elif documents.PDF_SIGNATURE in head:
            self._pdfs.append(part)
        elif head.startswith(documents.PICTURE_SIGNATURES) and b"\0" in head:
            self._pictures.append(part)
        elif (
            self._attached_left and _is_text(part) and "signature" not in part.kind and "pgp" not in part.kind
        ):
            self._attached_left -= 1
            data = part.content(MAX_ATTACHED_BYTES)
            is_page = part.kind == "text/html" or _MARKUP.search(data)
            kind = (
                "text/calendar"
                if head.lstrip()[:15].upper() == b"BEGIN:VCALENDAR"
                else "text/html"
                if is_page
                else part.kind
            )
            text = self._decoded(part, data, kind)
            if kind == "text/html":
                text = "<".join(text.split("<", 1000)[:1000])
                page = read_html(text, text.count("<"))
                self._content.links += page.links
                text = f"{page.text} {page.hidden_text}"
            self._add_attached(text)

    def _read_documents(self) -> None:
        has_little_text = (
            len(" ".join(self._content.text[: 20 * documents.LITTLE_TEXT].split())) < documents.LITTLE_TEXT
        )
        files = self._pdfs + (self._pictures if has_little_text else [])
        small = [
            each
            for each in files
            if (len(each) if isinstance(each, str) else each.size) <= documents.MAX_DOCUMENT_BYTES
        ]
        data = [
            lenient_base64(each.encode()) if isinstance(each, str) else each.content()
            for each in small[: documents.MAX_DOCUMENTS]
        ]
        data = [
            each
            for each in data
            if each.startswith(documents.PICTURE_SIGNATURES)
            or documents.PDF_SIGNATURE in each[:_SNIFFED_BYTES]
        ]
        if data:
            text = documents.read_documents(data, has_little_text)
            if text is None:
                self._limits_hit.add("documents")
            self._add_attached(text or "")

    def _add_attached(self, text: str) -> None:
        self._add_links(text)
        self._hidden.append(text)

    def _add_links(self, text: str) -> None:
        if len(self._content.links) <= MAX_LINKS:
            self._content.links += links_in_text(text)

    def _decoded(self, part: Part, data: bytes, kind: str) -> str:
        charset = part.type.charset
        if kind == "text/html":
            if charset in ("", "us-ascii") and not data.isascii():
                declared = CHARSET.search(b" ".join(_META.findall(data, 0, 4096)))
                charset = declared[1].decode() if declared and b"16" not in declared[1] else ""
            text = decode_text(data, charset)
            if ";base64," not in text:
                return text
            # Pictures that are written into a page must not count against its limit.
            self._pictures += _INLINE_DATA.findall(text)[: documents.MAX_DOCUMENTS]
            return _INLINE_DATA.sub("", text)
        text = as_written(decode_text(data, charset))
        if kind == "text/calendar":
            return calendar_text(text)
        if part.type.word("delsp") == "yes" and part.type.word("format") == "flowed":  # RFC 3676
            return _FLOWED_BREAK.sub("", text)
        return text


def _is_text(part: Part) -> bool:
    head = part.content(_SNIFFED_BYTES)
    is_binary = b"\0" in head or documents.PDF_SIGNATURE in head or head.startswith(TNEF_SIGNATURE)
    return not is_binary or head.startswith((b"\xff\xfe", b"\xfe\xff"))


def _display_rank(part: Part) -> int:
    kind = part.kind
    if part.disposition.value == "attachment":
        return 2
    return 0 if kind == "text/html" or kind.startswith("multipart/") else 1 if kind == "text/plain" else 2
