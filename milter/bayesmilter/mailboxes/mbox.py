"""Splits an mbox into its messages, in flat memory: mboxo, mboxrd, mboxcl, mboxcl2 and MMDF.

`>From ` lines stay as they are, since `Message` takes the quoting off for every kind of mailbox.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

from msgspec import Struct

from bayesmilter.mail.charsets import decode_header_value
from bayesmilter.mail.limits import MAX_HEADER_BYTES
from bayesmilter.mailboxes.formats import MAX_MESSAGE_BYTES, read_bytes
from bayesmilter.mailboxes.roles import Role, role_of, role_of_flags, strongest

READ_BYTES = 1 << 20
SEPARATOR_BYTES = 2048  # a separator and the header name after it fit in this

# Some writers leave "From " unquoted in a body. So a separator has a date as asctime writes it, or else
# has little prose and a header on the next line: Thunderbird writes "From " alone.
_FROM_LINE = re.compile(
    rb"From (?:.{0,300} (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) +[A-Z][a-z]{2} +\d\d? +\d\d:\d\d.{0,40}\n"
    rb"|(?:\S{0,300}[ \r]*|\S{1,300} .{0,40}\d:\d\d.{0,40})\n(?=[!-9;-~]{1,100}:))"
)
_MMDF_LINES = re.compile(rb"(?:\x01{4}\r?\n){1,2}")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*")
_LINE_ENDS = re.compile(rb"(?:\r?\n){0,2}")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_STORE_HEADER = re.compile(
    rb"\n(Content-Length|X-Gmail-Labels|X-Mozilla-Status2?|X-Evolution"
    rb"|X-Status|X-Keywords|X-IMAP):(.*(?:\n[ \t].*)*)"
)
_MOZILLA_EXPUNGED = re.compile(rb"\s*[0-9a-f]{3}[89a-f]\s*")  # bit 0x0008
_MOZILLA_DELETED, _EVOLUTION_DELETED, _EVOLUTION_DRAFT = 0x200000, 0x2, 0x4
_HEXADECIMAL_FLAGS = re.compile(rb"\s*(?:[0-9a-f]{8}-)?([0-9a-f]{4,8})\b")
_LENGTH = re.compile(rb"\s*\d{1,10}\s*")


class MboxMessage(Struct, frozen=True):
    """One message of an mbox."""

    offset: int
    data: bytes
    role: Role  # by the marks that its mail client left on it
    is_only: bool
    labels: list[str]  # Gmail's, if it is from Google Takeout


def is_mbox(head: bytes) -> bool:
    start = _end(_PREAMBLE, head, 0)
    return bool(_FROM_LINE.match(head, start) or _MMDF_LINES.match(head, start))


def split_mbox(head: bytes, stream: BinaryIO) -> Iterator[MboxMessage]:
    """The messages that a user would see in the mbox that begins with `head` and goes on in `stream`."""
    return _Splitter(head, stream).messages()


class _Splitter:
    def __init__(self, head: bytes, stream: BinaryIO) -> None:
        self._stream = stream
        self._window = bytearray(head)
        self._offset = 0  # of the window in the stream
        self._drop(_end(_PREAMBLE, head, 0))
        is_mmdf = _MMDF_LINES.match(self._window)
        self._hint, self._separator = (b"\n\x01", _MMDF_LINES) if is_mmdf else (b"\nFrom ", _FROM_LINE)

    def messages(self) -> Iterator[MboxMessage]:
        is_first = True
        while self._fill(MAX_HEADER_BYTES):
            start = _end(self._separator, self._window, 0)
            if start == len(self._window):
                return
            blank_line = _BLANK_LINE.search(self._window, start - 1, MAX_HEADER_BYTES)
            body = blank_line.end() if blank_line else start
            marks: dict[bytes, bytes] = dict(reversed(_STORE_HEADER.findall(self._window, start - 1, body)))
            offset = self._offset + start
            data = self._take(start, self._declared_end(body, marks))
            if not _is_invisible(marks, is_first):
                labels = _labels(marks, data)
                yield MboxMessage(
                    offset, data, _marked_role(marks, labels), is_first and not self._window, labels
                )
            is_first = False

    def _declared_end(self, body: int, marks: dict[bytes, bytes]) -> int | None:
        """Where Content-Length ends the message, if the next one or the file's end is really there."""
        length = marks.get(b"Content-Length", b"")
        if not _LENGTH.fullmatch(length) or int(length) > MAX_MESSAGE_BYTES:
            return None
        end = body + int(length)
        if self._fill(end + SEPARATOR_BYTES) < end:
            return None
        end = _end(_LINE_ENDS, self._window, end)
        return end if end == len(self._window) or self._separator.match(self._window, end) else None

    def _take(self, start: int, end: int | None) -> bytes:
        """Cut the message out of the window, which then begins at the next separator."""
        kept = None
        searched = start - 1
        while end is None:
            found = self._window.find(self._hint, searched)
            if found >= 0:
                searched = found + 1
                self._fill(searched + SEPARATOR_BYTES)
                if self._separator.match(self._window, searched):
                    end = searched
            else:
                size = len(self._window)
                searched = max(searched, size - len(self._hint))
                if self._fill(size + 1) == size:
                    end = size
            if end is None and searched > start + MAX_MESSAGE_BYTES:
                kept = kept or bytes(self._window[start : start + MAX_MESSAGE_BYTES])
                self._drop(searched)
                searched = 0
        data = kept or bytes(self._window[start : min(end, start + MAX_MESSAGE_BYTES)])
        self._drop(end)
        return data

    def _fill(self, size: int) -> int:
        while len(self._window) < size and (more := read_bytes(self._stream, READ_BYTES)):
            self._window += more
        return len(self._window)

    def _drop(self, size: int) -> None:
        del self._window[:size]
        self._offset += size


def _end(pattern: re.Pattern[bytes], data: bytes | bytearray, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start


def _is_invisible(marks: dict[bytes, bytes], is_first: bool) -> bool:
    """Dovecot keeps a folder's state in a first pseudo-message, and Thunderbird leaves moved mail behind."""
    if is_first and b"X-IMAP" in marks:
        return True
    return b"X-Mozilla-Status" in marks and bool(_MOZILLA_EXPUNGED.fullmatch(marks[b"X-Mozilla-Status"]))


def _labels(marks: dict[bytes, bytes], data: bytes) -> list[str]:
    """Takeout puts them on top. Further down, they are the sender's own words."""
    if not data.startswith((b"X-GM-THRID:", b"X-Gmail-Labels:")) or b"X-Gmail-Labels" not in marks:
        return []
    return [label.strip('" \t\r\n') for label in decode_header_value(marks[b"X-Gmail-Labels"]).split(",")]


def _marked_role(marks: dict[bytes, bytes], labels: list[str]) -> Role:
    if not marks:
        return Role.KEPT
    status = marks.get(b"X-Status", b"")
    mozilla, evolution = (_flag_bits(marks.get(name, b"")) for name in (b"X-Mozilla-Status2", b"X-Evolution"))
    flags = ["\\Seen", marks.get(b"X-Keywords", b"").decode("latin-1")]
    flags += ["\\Deleted"] * bool(
        b"D" in status or mozilla & _MOZILLA_DELETED or evolution & _EVOLUTION_DELETED
    )
    flags += ["\\Draft"] * bool(b"T" in status or evolution & _EVOLUTION_DRAFT)
    return strongest(role_of_flags(" ".join(flags)), *map(role_of, labels))


def _flag_bits(value: bytes) -> int:
    found = _HEXADECIMAL_FLAGS.match(value)
    return int(found[1], 16) if found else 0
