"""The parts of a MIME body (RFC 2046). A part is only a range of the bytes until its content is wanted."""

import re
from collections.abc import Iterator

from bayesmilter.mail.structured import MimeHeader, mime_header
from bayesmilter.mail.transfer import decode_transfer

MIME_FIELDS = ("content-type", "content-transfer-encoding", "content-disposition")
MAX_FALSE_DELIMITERS = 10_000  # lines of one part that only begin with its boundary

# As in Postfix, the first line that is no header begins the body.
_HEADERS = re.compile(rb"(?:[!-9;-~]++[ \t]*+:.*+(?:\n[ \t].*+)*+(?:\n|\Z))*+")
_MIME_FIELD = re.compile(
    rb"(?:^|\n)(content-(?:type|transfer-encoding|disposition))[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.IGNORECASE
)
_MBOX_SEPARATOR = re.compile(rb">?From (?![ \t]*:).*+\n")
_END_OF_LINE = re.compile(rb"\r?\n")
_END_OF_DELIMITER = re.compile(rb"(--)?[ \t\r]*+(?:\n|\Z)")


class Part:
    __slots__ = (
        "_data",
        "_encoding",
        "_end",
        "_start",
        "disposition",
        "is_cut",
        "is_malformed",
        "kind",
        "type",
    )

    def __init__(
        self, fields: dict[str, bytes], data: bytes, start: int, end: int, default: str = "text/plain"
    ) -> None:
        self.type: MimeHeader = mime_header(fields.get("content-type", b""))
        self.kind = self.type.value if "/" in self.type.value else default
        self.disposition: MimeHeader = mime_header(fields.get("content-disposition", b""))
        self.is_malformed = self.is_cut = False
        self._encoding = mime_header(fields.get("content-transfer-encoding", b"")).value
        self._data, self._start, self._end = data, start, end

    @classmethod
    def parse(cls, data: bytes, start: int, end: int, default: str = "text/plain") -> "Part":
        """One that begins with its headers."""
        if separator := _MBOX_SEPARATOR.match(data, start, end):
            start = separator.end()
        headers = _HEADERS.match(data, start, end)
        assert headers  # it matches the empty string
        fields = {
            name.decode().lower(): value for name, value in reversed(_MIME_FIELD.findall(headers[0])[:10])
        }
        blank = _END_OF_LINE.match(data, headers.end(), end)
        part = cls(fields, data, blank.end() if blank else headers.end(), end, default)
        part.is_malformed = not blank and headers.end() < end
        return part

    @property
    def size(self) -> int:
        return self._end - self._start

    @property
    def filename(self) -> str:
        return self.disposition.filename or self.type.filename

    def content(self, limit: int | None = None) -> bytes:
        """Decoded. With a `limit`, only about as many bytes of it as that."""
        end = self._end if limit is None else min(self._end, self._start + limit)
        content, is_malformed = decode_transfer(self._data[self._start : end], self._encoding)
        self.is_malformed |= is_malformed and end == self._end
        return content

    def inner(self) -> "Part":
        """The message that it holds."""
        if self._encoding in ("base64", "quoted-printable"):
            content = self.content()
            return Part.parse(content, 0, len(content))
        return Part.parse(self._data, self._start, self._end)

    def children(self) -> Iterator["Part"]:
        """The parts of a multipart. The last needs no closing line."""
        data, end = self._data, self._end
        boundary = self.type.raw("boundary").rstrip()
        default = "message/rfc822" if self.kind == "multipart/digest" else "text/plain"
        delimiter, opened, false_ones = b"\n--" + boundary, None, 0
        found = self._start - 1  # the first needs no line end before it
        if not data.startswith(delimiter[1:], self._start, end):
            found = data.find(delimiter, self._start, end)
            if found < 0:
                return
        while boundary:
            place = found + len(delimiter)
            if line := _END_OF_DELIMITER.match(data, place, end):
                if opened is not None:
                    yield Part.parse(
                        data, opened, max(found - (data[found - 1] == ord("\r")), opened), default
                    )
                if line[1]:
                    return
                opened, place = line.end(), line.end() - 1
            else:
                false_ones += 1
            if (found := data.find(delimiter, place, end)) < 0:
                break
            if false_ones > MAX_FALSE_DELIMITERS:
                self.is_cut = True
                break
        if opened is not None:
            yield Part.parse(data, opened, end, default)
