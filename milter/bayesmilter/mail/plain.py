"""The plainest reading of a body, for a message that the real parsers have failed on.

It takes a fixed amount of time at most, and parses neither MIME nor HTML, so it takes hidden text for shown.
"""

import re
from binascii import a2b_qp
from html import unescape

from bayesmilter.mail.charsets import decode_text
from bayesmilter.mail.transfer import lenient_base64

MAX_BYTES = 512 << 10  # half from each end

_BASE64_LINES = re.compile(
    rb"^[A-Za-z0-9+/]{40,}+\r?\n(?:[A-Za-z0-9+/]++\r?\n)*+(?:[A-Za-z0-9+/]*+=++)?", re.M
)
_MIME_LINES = re.compile(rb"^(?:--\S.*+|(?i:content-[a-z-]++:).*+(?:\n[ \t].*+)*+)", re.M)
CHARSET = re.compile(rb"""charset\s?=\s?["']?([\w.:-]{1,40})""", re.IGNORECASE)
_MARKUP = re.compile(r"<(style|script)\b.*?(?:</\1|\Z)[^<>]*+>?|<[a-z/!][^<>]*+>", re.DOTALL | re.IGNORECASE)
_URL = re.compile(r"""https?://[^\s<>"']{1,500}""")
_LONG_ENTITY = re.compile(r"&#\d{8,}")


def read_plainly(content_type: bytes, body: bytes) -> tuple[str, list[str]]:
    """Its text and its links."""
    if len(body) > MAX_BYTES:
        body = b"%b\n%b" % (body[: MAX_BYTES // 2], body[-MAX_BYTES // 2 :].partition(b"\n")[2])
    charset = CHARSET.search(content_type) or CHARSET.search(body)
    data = _MIME_LINES.sub(b"", a2b_qp(_BASE64_LINES.sub(_decoded, body)))
    text = decode_text(data, charset[1].decode() if charset else "")
    return unescape(_LONG_ENTITY.sub(" ", _MARKUP.sub(" ", text))), _URL.findall(text)


def _decoded(lines: re.Match[bytes]) -> bytes:
    data = lenient_base64(lines[0])
    return b"" if b"\0" in data else data  # a picture or the like
