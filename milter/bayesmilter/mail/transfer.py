"""Content-Transfer-Encoding (RFC 2045, section 6), as leniently as mail clients take it."""

import re
from binascii import Error, a2b_base64, a2b_qp

MAX_BASE64_RUNS = 100_000

_NOT_BASE64 = bytes(
    set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=")
)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]{1,100}(?=\r?\n)")


def decode_transfer(data: bytes, encoding: str) -> tuple[bytes, bool]:
    """With whether it was malformed. An unknown encoding leaves the bytes as they are."""
    if encoding == "quoted-printable":
        return a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data) if b"= " in data or b"=\t" in data else data), False
    if encoding != "base64":
        return data, False
    try:
        return a2b_base64(data.translate(None, b" \t\r\n"), strict_mode=True), False
    except Error:
        return lenient_base64(data), True


def lenient_base64(data: bytes) -> bytes:
    """Skip foreign characters, and take padding as the end of a run (RFC 2045, 6.8)."""
    runs = data.translate(None, _NOT_BASE64).split(b"=", MAX_BASE64_RUNS)[:MAX_BASE64_RUNS]
    return b"".join([a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs if run])
