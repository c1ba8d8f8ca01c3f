"""A MIME body as its reader sees it: text, links and attachments.

Of several alternatives only the one that a mail client shows is read, so that a harmless
plain-text part can't speak for the HTML beside it.
"""

import re
from binascii import a2b_base64
from itertools import groupby, islice

from fast_mail_parser import MimeStructureError, ParseError, PyLazyMimePart, parse_email_tree

from bayesmilter.mail.decoding import as_written, decode_text
from bayesmilter.mail.html import Link, read_html
from bayesmilter.mail.html_limits import both_ends, limit_parsing_cost, outer_tags, without_inline_data
from bayesmilter.mail.limits import MAX_LINKS, MAX_NESTING, MAX_PARTS, MAX_TAGS, MAX_TEXT_CHARACTERS
from bayesmilter.mail.plain import read_plainly

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE)
_URL = re.compile(r"""://[^\s<>"']{1,500}""")
_DELIMITER = re.compile(rb"\n--")
_MAX_DECODED_END = 2 * MAX_TEXT_CHARACTERS  # bytes from each end of a part
_FEW_PARTS_BYTES = 512 << 10  # too small a body for its parts to cost much

_BASE64_HEADER = re.compile(rb"^content-transfer-encoding[ \t]*:\s*base64", re.IGNORECASE | re.MULTILINE)
_UNDECODED = "X-Undecoded-Base64"
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]+")
_PART_WITHOUT_HEADERS = re.compile(rb"^(--.*+\n)(?=[ \t])", re.MULTILINE)


class Content:
    """What a body holds. `types` names each part's media type."""

    __slots__ = (
        "_characters_left", "_limits_hit", "_tags_left", "_texts",
        "attachments", "hidden_text", "links", "malformed", "tags", "text", "types",
    )  # fmt: skip

    def __init__(self, limits_hit: set[str], malformed: bool = False) -> None:
        self.text = ""
        self.hidden_text = ""
        self.links: list[Link] = []
        self.tags: list[str] = []
        self.attachments: list[str] = []
        self.types: list[str] = []
        self.malformed = malformed
        self._texts: list[str] = []
        self._characters_left = MAX_TEXT_CHARACTERS
        self._tags_left = MAX_TAGS
        self._limits_hit = limits_hit

    def _read(self, part: PyLazyMimePart, depth: int) -> None:
        if len(self.types) >= MAX_PARTS or depth > MAX_NESTING:
            self._limits_hit.add("nesting" if depth > MAX_NESTING else "parts")
            self.malformed = True
            return
        kind = part.content_type
        self.types.append(kind)
        if kind == "multipart/alternative":
            self._read_shown_alternative(part.children, depth)
        elif kind.startswith("multipart/") or part.is_message:
            for child in part.children:
                self._read(child, depth + 1)
        elif _is_text(part):
            self._read_text(part)
        if part.filename:
            self.attachments.append(part.filename[-200:])
        if kind.startswith("multipart/") and not part.children:
            self.malformed = True

    def _read_shown_alternative(self, alternatives: list[PyLazyMimePart], depth: int) -> None:
        # Clients choose HTML wherever it stands, but differ on which of two equal parts they show.
        first = len(self._texts)
        for _, equals in groupby(sorted(alternatives, key=_display_rank), _display_rank):
            shown = len(self._texts)
            for alternative in equals:
                self._read(alternative, depth + 1)
            if shown > first:  # what is shown has pictures only, so any words are here
                self._hide_since(shown)
                return
            if any(map(str.strip, self._texts[first:])):
                return

    def _hide_since(self, shown: int) -> None:
        """Text that is not shown may speak for spam, but must not pad what is."""
        self.hidden_text = " ".join([self.hidden_text, *self._texts[shown:]])
        del self._texts[shown:]

    def _read_text(self, part: PyLazyMimePart) -> None:
        data = part.content or b""
        charset = ""
        for name, values in part.headers.items():
            if name == _UNDECODED:
                data = _lenient_base64(data)
            elif name.lower() == "content-type" and (declared := _CHARSET.search(values[0])):
                charset = declared[1]
        shown = len(self._texts)
        self._add(data, charset, part.content_type == "text/html")
        if shown and part.disposition == "attachment":
            self._hide_since(shown)

    def _add(self, data: bytes, charset: str, is_html: bool) -> None:
        if len(data) > 2 * _MAX_DECODED_END:
            self._limits_hit.add("text")
            data = data[:_MAX_DECODED_END] + data[-_MAX_DECODED_END:]
        text = decode_text(data, charset)
        if not text or text.isspace():
            return
        text = without_inline_data(text) if is_html else as_written(text)
        if len(text) > self._characters_left // 2:
            self._limits_hit.add("text")
            text = both_ends(text, self._characters_left // 2)
        self._characters_left -= len(text)
        if is_html:
            tag_count = text.count("<")
            if tag_count > self._tags_left // 2:
                self._limits_hit.add("tags")
                tag_count = self._tags_left // 2
                text = outer_tags(text, tag_count)
            self._tags_left -= tag_count
            page = read_html(limit_parsing_cost(text, tag_count))
            self.links += page.links
            self.tags += page.tags
            self.hidden_text += as_written(page.hidden_text)
            text = as_written(page.text)
        elif "://" in text:
            self.links += [Link(url[0], "") for url in islice(_URL.finditer(text), MAX_LINKS + 1)]
        if len(self.links) > MAX_LINKS:
            self._limits_hit.add("links")
            del self.links[MAX_LINKS:]
        self._texts.append(text)


def read_content(fields: dict[str, bytes], body: bytes, limits_hit: set[str]) -> Content:
    """Never fails. The names of the limits that cut the reading are added to `limits_hit`."""
    kind = fields.get("content-type", b"text/plain").strip()
    if len(body) > _FEW_PARTS_BYTES and kind[:4].lower() != b"text":
        body = _first_parts(body, limits_hit)
    encoding = fields.get("content-transfer-encoding", b"8bit").strip()
    raw = b"Content-Type: %b\nContent-Transfer-Encoding: %b\n\n%b\n" % (kind, encoding, body)
    content = Content(limits_hit)
    try:
        try:
            content._read(parse_email_tree(raw, mode="lazy"), 0)
        except ParseError:
            content = Content(limits_hit, malformed=True)
            content._read(parse_email_tree(_repaired(raw), mode="lazy"), 0)
    except MimeStructureError:
        limits_hit.add("nesting")
    except ParseError:
        pass
    if content.malformed and not content._texts:
        content._add(body, "", is_html=b"</" in body)
    content.text = "\n".join(content._texts)
    return content


def plain_content(fields: dict[str, bytes], body: bytes) -> Content:
    content = Content(set())
    content.text, targets = read_plainly(fields.get("content-type", b""), body)
    content.links = [Link(target, "") for target in targets[:MAX_LINKS]]
    return content


def _is_text(part: PyLazyMimePart) -> bool:
    """Attached pages and notes are read too: a sender may put the whole pitch there."""
    kind = part.content_type
    return kind.startswith("text/") or kind == "message/delivery-status" or "/" not in kind


def _display_rank(part: PyLazyMimePart) -> int:
    kind = part.content_type
    return 0 if kind == "text/html" or kind.startswith("multipart/") else 1 if kind == "text/plain" else 2


def _first_parts(body: bytes, limits_hit: set[str]) -> bytes:
    """Cut before parsing, since the parser builds every part. A part has up to two delimiter lines."""
    if excess := next(islice(_DELIMITER.finditer(body), 2 * MAX_PARTS, None), None):
        limits_hit.add("parts")
        return body[: excess.start()]
    return body


def _repaired(raw: bytes) -> bytes:
    """Rewrite what the parser refuses but mail clients show: faulty base64, and text for headers."""
    raw = _BASE64_HEADER.sub(_UNDECODED.encode() + b": yes", raw)
    return _PART_WITHOUT_HEADERS.sub(rb"\1\n", raw)


def _lenient_base64(data: bytes) -> bytes:
    """Skip foreign characters, and take padding as the end of a run (RFC 2045, 6.8)."""
    runs = (_NOT_BASE64.sub(b"", run) for run in data[: 2 * MAX_TEXT_CHARACTERS].split(b"=", MAX_PARTS))
    return b"".join(a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)
