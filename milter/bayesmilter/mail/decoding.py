"""Bytes to text, in the charset that the mail declares. Undeclared or unknown means UTF-8."""

import re
from email.errors import HeaderParseError
from email.header import decode_header

import webencodings

MAX_DECODED_HEADER = 2000  # twice the longest line of RFC 5322
_FOLD = re.compile(rb"\r?\n(?=[ \t])")


def decode_text(data: bytes, charset: str) -> str:
    text: str = webencodings.decode(data, webencodings.lookup(charset) or webencodings.UTF8)[0]
    return text


def decode_header_value(value: bytes) -> str:
    """A header as a reader sees it, with its encoded words (RFC 2047) decoded."""
    value = value[:MAX_DECODED_HEADER].strip()
    if b"\n" in value:
        value = _FOLD.sub(b"", value)
    if b"=?" not in value:
        return value.decode(errors="replace")
    try:
        # Latin-1 carries raw bytes through decode_header unchanged.
        runs = decode_header(value.decode("latin-1"))
    except HeaderParseError:
        return value.decode(errors="replace")
    return "".join(
        decode_text(run.encode("latin-1") if isinstance(run, str) else run, (charset or "").partition("*")[0])
        for run, charset in runs
    )
