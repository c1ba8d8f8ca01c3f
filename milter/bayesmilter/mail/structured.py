"""Comments and quotes in a structured header (RFC 5322, 3.2), and MIME's parameters (RFC 2045 and 2231)."""

import re
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from bayesmilter.mail.charsets import decode_header_value, decode_text

MAX_STRUCTURED_BYTES = 64 << 10  # more than a mail server lets one header have

QUOTED = rb'"(?:[^"\\]|\\.)*+"'
ENCODED_WORD = rb"=\?[^?\s]++\?[bBqQ]\?[^?\s]*+\?="

# Clients read name=bill(1).exe as one name.
_UP_TO_COMMENT = re.compile(rb'(?:%b?|%b|(?i:name)=[^\s;"]++|[^("])*+' % (QUOTED, ENCODED_WORD), re.DOTALL)
_IN_COMMENT = re.compile(rb"\\.|[()]", re.DOTALL)
_QUOTED_PAIR = re.compile(rb'\\(["\\])')
_VALUE = re.compile(rb'[\s"]*+([^\s;,/"]*+)(?:\s*+(/)\s*+([^\s;,"]*+))?')
# A forgotten semicolon is common.
_PARAMETER = re.compile(
    rb'[\s;]([^\s;="]++)\s*+=\s*+(%b?|(?:[^\s;]|\s++(?![^\s;=]++=[^?]))*+)' % QUOTED, re.DOTALL
)
_SECTION = re.compile(r"[^*]*(?:\*(\d{1,4}))?(\*?)")


def split_comments(value: bytes) -> tuple[bytes, list[bytes]]:
    """An unfolded header with a space for each comment, and the comments, which can nest."""
    value = value[:MAX_STRUCTURED_BYTES].translate(None, b"\r\n")
    if b"(" not in value:
        return value, []
    pieces, comments, place = [], [], 0
    while place < len(value) and (text := _UP_TO_COMMENT.match(value, place)):
        pieces.append(text[0])
        depth, place = 0, len(value) + 1
        for mark in _IN_COMMENT.finditer(value, text.end()):
            depth += (mark[0] == b"(") - (mark[0] == b")")
            if not depth:
                place = mark.end()
                break
        comments.append(value[text.end() + 1 : place - 1])
    return b" ".join(pieces), comments


def unquoted(text: bytes) -> bytes:
    if not text.startswith(b'"'):
        return text
    text = text[1:].removesuffix(b'"')
    return _QUOTED_PAIR.sub(rb"\1", text) if b"\\" in text else text


class MimeHeader:
    """`value` is in lower case. Of a repeated parameter the first counts. Do not change it."""

    __slots__ = ("_has_sections", "_parameters", "charset", "filename", "value")

    def __init__(self, header: bytes) -> None:
        text = split_comments(header)[0]
        first = _VALUE.match(text)
        self.value = b"".join(first.groups(b"")).lower().decode("latin-1")[:100] if first else ""
        self._parameters = {
            name.lower().decode("latin-1"): unquoted(value.rstrip())
            for name, value in reversed(_PARAMETER.findall(text))
        }
        self._has_sections = b"*" in text
        self.charset = self.word("charset")
        self.filename = self.text("filename") or self.text("name") if b"name" in text.lower() else ""

    def word(self, name: str) -> str:
        """A parameter that is one word of ASCII, in lower case."""
        return self.raw(name).strip(b"' ").partition(b" ")[0].lower().decode("latin-1")

    def raw(self, name: str) -> bytes:
        return self._parameters.get(name) or (self._sections(name)[0] if self._has_sections else b"")

    def text(self, name: str) -> str:
        data, charset = self._sections(name)
        return decode_text(data, charset) if charset else decode_header_value(data or self.raw(name))

    def _sections(self, name: str) -> tuple[bytes, str]:
        """A value in pieces or with a charset (RFC 2231)."""
        found = [
            (_SECTION.fullmatch(key), value)
            for key, value in self._parameters.items()
            if key.startswith(f"{name}*")
        ]
        pieces: list[bytes] = []
        charset = b""
        for _number, is_encoded, value in sorted(
            (int(key[1] or 0), bool(key[2]), value) for key, value in found if key
        ):
            if is_encoded and not pieces and value.count(b"'") >= 2:
                charset, _, value = value.split(b"'", 2)
            pieces.append(unquote_to_bytes(value) if is_encoded else value)
        return b"".join(pieces), charset.decode("latin-1")


def mime_header(header: bytes) -> MimeHeader:
    return _cached(header) if len(header) < 100 else MimeHeader(header)


_cached = lru_cache(maxsize=512)(MimeHeader)
