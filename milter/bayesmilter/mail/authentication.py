"""Authentication-Results (RFC 8601), from the site's own server alone."""

import re

from msgspec import Struct

from bayesmilter.mail.domains import canonical_domain
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site

# Comments and quoted strings repeat the sender's words, which could pass for results.
_SENDERS_WORDS = re.compile(r'\((?:[^()\\]|\\.|\([^()]*+\))*+\)|"(?:[^"\\]|\\.)*+"')
_RESULT = re.compile(r"\s*(spf|dkim|dmarc)\s*=\s*(\w+)")
_DOMAIN = re.compile(r"\s(?:header\.(?:d|i|from)|smtp\.mailfrom)\s*=\s*(?:\S*@)?([^\s@]+)")
_MAX_LENGTH = 4000


class AuthResult(Struct, frozen=True):
    method: str
    result: str
    domain: str


def trusted_results(message: Message, site: Site) -> list[AuthResult]:
    """The SPF, DKIM and DMARC results that `site.authserv_id` wrote.

    That server puts its header on top, so for each method only the topmost header counts.
    """
    if site.authserv_id is None:
        return []
    results: list[AuthResult] = []
    for value in message.values("authentication-results"):
        text = _SENDERS_WORDS.sub("", value[:_MAX_LENGTH].decode(errors="replace").lower())
        server, *statements = text.split(";")
        if server.split()[:1] != [site.authserv_id.lower()]:
            continue
        settled = {result.method for result in results}
        for statement in statements:
            if (found := _RESULT.match(statement)) and found[1] not in settled:
                domain = _DOMAIN.search(statement)
                results.append(AuthResult(found[1], found[2], canonical_domain(domain[1]) if domain else ""))
    return results
