"""Bytes to text, in the charset that the mail declares. Undeclared or unknown means UTF-8."""

import re
from functools import lru_cache

import webencodings

MAX_DECODED_HEADER = 2000  # twice the longest line of RFC 5322
_QUOTED_FROM = re.compile(r"\n>++From ")
_encoding = lru_cache(maxsize=256)(webencodings.lookup)


def decode_text(data: bytes, charset: str) -> str:
    text: str = webencodings.decode(data, _encoding(charset) or webencodings.UTF8)[0]
    return text


def as_written(text: str) -> str:
    """Undo what transport and mailboxes do to a body: line ends, mbox quoting and final blank lines."""
    if ">" in text:
        text = _QUOTED_FROM.sub("\nFrom ", f"\n{text}")[1:]
    return text.replace("\r", "").rstrip(" \t\n")


def decode_header_value(value: bytes) -> str:
    """A header as a reader sees it, with its encoded words (RFC 2047) decoded."""
    value = value.translate(None, b"\r\n").strip()[:MAX_DECODED_HEADER]
    if b"=?" not in value:
        return value.decode(errors="replace")
    from email.errors import HeaderParseError  # slow to import, and most headers need neither
    from email.header import decode_header

    try:
        # Latin-1 carries raw bytes through decode_header unchanged.
        runs = decode_header(value.decode("latin-1"))
    except HeaderParseError:
        return value.decode(errors="replace")
    return "".join(
        decode_text(run.encode("latin-1") if isinstance(run, str) else run, (charset or "").partition("*")[0])
        for run, charset in runs
    )
