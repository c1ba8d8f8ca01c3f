"""Authentication-Results (RFC 8601), as far as the site's own filter can be shown to have written them."""

import re
from collections.abc import Iterator

from msgspec import Struct

from bayesmilter.mail.domains import canonical_domain
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.mail.structured import split_comments

METHODS = ("spf", "dkim", "dmarc")

_MAX_LENGTH = 4000
# A filter deletes only the forgeries that it can parse itself, so a header must be plain and short.
_MAX_PLAIN_LENGTH, _MAX_PLAIN_RESULTS = 1000, 8
_QUOTED = r'"[^"\\]*+"'
_SPACE = r"(?:\s|\((?:[^()\\]|\([^()\\]*+\))*+\))"  # a comment parts words as white space does
_SERVER = re.compile(rf"\s*([\w.-]++)(?:/\w++)?(?:\s+1)?{_SPACE}*+(?=;)", re.ASCII)
_RESULT = re.compile(rf";{_SPACE}*+([a-z-]++)=([a-z]++)", re.ASCII)
_PROPERTY = re.compile(rf'{_SPACE}++([a-z-]++(?:\.[a-z-]++)?)=((?:{_QUOTED})?[^\s;()"\\]*+)', re.ASCII)
_REST = re.compile(rf"{_SPACE}*+")
_PLAIN_PROPERTY = re.compile(
    rf"(?:header|smtp|policy)\.[a-z-]+=(?:{_QUOTED}|@?[\w+-]+(?:[.@][\w+-]+)*)", re.ASCII
)
_DOMAIN_PROPERTIES = {"spf": ("smtp.mailfrom",), "dkim": ("header.d", "header.i"), "dmarc": ("header.from",)}
_SIGNATURE = re.compile(rb"\s*v=1;(?:\s*(?:[ltx]=\d{1,12}|(?![ltx]=)[a-z]+=[!-:<-~\s]*+)(?:;|\Z))++\s*")
_SIGNATURE_TAGS = re.compile(rb"(?:^|;)\s*([a-z]+)=")


class AuthResult(Struct, frozen=True, array_like=True):
    method: str
    result: str
    domain: str


class _ParsedHeader(Struct, frozen=True):
    server: str
    results: list[AuthResult]
    is_plain: bool
    policy: str  # DMARC's, if it is given


def trusted_results(message: Message, site: Site) -> list[AuthResult]:
    """What `site.authserv_id` wrote of SPF, DKIM and DMARC. For each method the topmost header counts."""
    results: list[AuthResult] = []
    if site.authserv_id is not None:
        for header in _own_headers(message, site.authserv_id.lower()):
            settled = {result.method for result in results}
            results += [found for found in header.results if found.method not in settled]
    return results


def recorded_results(message: Message, server: str) -> tuple[list[AuthResult], str]:
    """The results and DMARC policy in the header of `server` above the site's first Received line."""
    lines_left = message.envelope.own_lines if "authentication-results" in message.fields else 0
    for name, value in message.headers:
        if not lines_left:
            break
        lines_left -= name == "received"
        if name == "authentication-results" and is_from(value, server) and (header := _parse(value)):
            return header.results, header.policy
    return [], ""


def is_from(value: bytes, server: str) -> bool:
    """Whether any reader might take a header for that of `server`."""
    words = split_comments(value[:_MAX_LENGTH])[0].partition(b";")[0].translate(None, b'"\\').lower().split()
    names = (b"".join(words).partition(b"/")[0], *words[:1])
    return server.encode() in names if words else len(value) > _MAX_LENGTH


def _own_headers(message: Message, server: str) -> Iterator[_ParsedHeader]:
    """Those above the site's first Received line, and those down to the DKIM filter's own.

    A DKIM filter puts its header on top, and deletes only those with its name that have a `dkim` result too.
    """
    above: list[_ParsedHeader] = []
    lines_left = message.envelope.own_lines
    for name, value in message.headers:
        if name == "received" and lines_left:
            lines_left -= 1
            if not lines_left:
                yield from above
                above = []
        elif name == "authentication-results" and (header := _parse(value)) and header.server == server:
            above.append(header)
            if not lines_left and any(found.method == "dkim" for found in header.results):
                if _has_met_dkim_filter(message, header):
                    yield from above
                return


def _has_met_dkim_filter(message: Message, header: _ParsedHeader) -> bool:
    """OpenDKIM lets mail pass if it cannot read From or a signature, and adds nothing to unsigned mail."""
    signatures = message.values("dkim-signature")
    tags = [_SIGNATURE_TAGS.findall(value) for value in signatures]
    return (
        len(message.values("from")) == 1
        and bool(message.author)
        and all(map(_SIGNATURE.fullmatch, signatures))
        and all(
            len(each) == len({*each}) and {b"a", b"b", b"bh", b"d", b"h", b"s"} <= {*each} for each in tags
        )
        and (bool(signatures) or header.is_plain)
    )


def _parse(value: bytes) -> _ParsedHeader | None:
    """None unless all of it keeps to the grammar."""
    text = value.decode("latin-1").lower()
    server = _SERVER.match(text) if len(text) <= _MAX_LENGTH else None
    if not server:
        return None
    policy = ""
    results, count, is_plain, place = [], 0, len(text) <= _MAX_PLAIN_LENGTH, server.end()
    while result := _RESULT.match(text, place):
        properties, place = {}, result.end()
        while found := _PROPERTY.match(text, place):
            is_plain &= (
                bool(_PLAIN_PROPERTY.fullmatch(f"{found[1]}={found[2]}")) and found[1] not in properties
            )
            properties[found[1]], place = found[2], found.end()
        rest = _REST.match(text, place)
        place, count = rest.end() if rest else place, count + 1
        is_plain &= len(properties) <= _MAX_PLAIN_RESULTS and count <= _MAX_PLAIN_RESULTS
        policy = properties.get("policy.dmarc", policy)
        if result[1] in METHODS:
            named = next((properties[key] for key in _DOMAIN_PROPERTIES[result[1]] if key in properties), "")
            results.append(
                AuthResult(result[1], result[2], canonical_domain(named.strip('"').rpartition("@")[2]))
            )
    return _ParsedHeader(server[1], results, is_plain, policy) if text[place:].strip() in ("", ";") else None
