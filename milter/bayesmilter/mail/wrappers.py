"""Parts that mail clients unwrap by themselves: opaque-signed S/MIME, Outlook's TNEF, and calendars."""

import re
from collections.abc import Iterator

from bayesmilter.mail.charsets import decode_text
from bayesmilter.mail.limits import MAX_PARTS

TNEF_SIGNATURE = b"\x78\x9f\x3e\x22"

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")  # RFC 5652, 5.1
_PLAIN_DATA = bytes.fromhex("06092a864886f70d010701")
_CONSTRUCTED, _OCTET_STRING = 0x20, 4
_MAX_ITEMS = 50_000
_TNEF_BODY, _TNEF_TITLE, _TNEF_DATA, _TNEF_PROPERTIES, _TNEF_NEXT = 0x800C, 0x8010, 0x800F, 0x9005, 0x9002
_LONG_FILENAME = re.compile(rb"([\x1e\x1f])\x00\x07\x37\x01\x00\x00\x00(....)", re.DOTALL)
_FOLD = re.compile(r"\r?\n[ \t]")
_SHOWN_PROPERTY = re.compile(
    r'^(?:SUMMARY|DESCRIPTION|LOCATION|COMMENT|URL|ATTACH)(?:;(?:[^":\n]|"[^"\n]*+")*+)?:(.*)',
    re.MULTILINE | re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(.)")


def signed_content(data: bytes) -> bytes:
    """The MIME entity within signed data, in DER or BER. It is empty for anything else."""
    place = data.find(_PLAIN_DATA, 0, 1000) if _SIGNED_DATA in data[:30] else -1
    if place < 0:
        return b""
    pieces: list[bytes] = []
    place += len(_PLAIN_DATA)
    while (
        place + 2 <= len(data)
        and len(pieces) < _MAX_ITEMS
        and data[place] in (0xA0, _CONSTRUCTED | _OCTET_STRING, _OCTET_STRING)
    ):
        tag, length, place = data[place], data[place + 1], place + 2
        if length & 0x80:
            length, place = int.from_bytes(data[place : place + (length & 0x7F)]), place + (length & 0x7F)
        if tag == _OCTET_STRING:
            pieces.append(data[place : place + length])
            place += length
        elif pieces or place > 2000:  # the certificates follow the content
            break
    return b"".join(pieces)


def tnef_files(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content (MS-OXTNEF). The message's own text has no name."""
    place, name, content = len(TNEF_SIGNATURE) + 2, "", b""
    for _ in range(10 * MAX_PARTS):
        kind = int.from_bytes(data[place + 1 : place + 3], "little")
        length = int.from_bytes(data[place + 5 : place + 9], "little")
        value, place = data[place + 9 : place + 9 + length], place + 11 + length
        if kind in (_TNEF_NEXT, 0) and (name or content):
            yield name, content
            name, content = "", b""
        if not kind:
            return
        if kind == _TNEF_BODY:
            yield "", value.rstrip(b"\0")
        elif kind == _TNEF_TITLE:
            name = decode_text(value[:1000].partition(b"\0")[0], "")
        elif kind == _TNEF_DATA:
            content = value
        elif kind == _TNEF_PROPERTIES and (found := _LONG_FILENAME.search(value)):
            written = value[found.end() :][: min(int.from_bytes(found[2], "little"), 1000)]
            name = decode_text(written, "utf-16le" if found[1] == b"\x1f" else "").rstrip("\0")


def calendar_text(text: str) -> str:
    """What an invitation shows (RFC 5545)."""
    shown = "\n".join(_SHOWN_PROPERTY.findall(_FOLD.sub("", text)))
    return _ESCAPE.sub(lambda found: "\n" if found[1] in "nN" else found[1], shown)
