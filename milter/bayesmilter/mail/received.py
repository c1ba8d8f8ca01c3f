"""Finds who handed a message to the site, from its Received lines. Pure Python."""

import re
from collections.abc import Iterable
from functools import lru_cache
from socket import AF_INET, AF_INET6, inet_ntop, inet_pton

from msgspec import Struct

from bayesmilter.mail.dates import parse_moment
from bayesmilter.mail.site import Site

# The HELO name comes first and is the client's own word, so an address after it outranks one in it.
_FROM_CLAUSE = re.compile(
    rb"""
    \s*from\s+(?P<helo>\S{1,255})\s+(?:\((?:HELO|EHLO)\s[^)]{0,255}\)\s+)?
    (?: \(?(?:[^\s@()]{1,255}@)?(?P<name>[\w.-]{1,255}\s+)?\[(?:IPv6:)?(?P<address>[0-9a-f.:]+)\]
        (?P<forged>\s+\(may\s+be\s+forged\))?
      | \((?:[^\s@()]{1,255}@)?(?P<bare>[0-9a-f.:]+)\)
    )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Mail that Dovecot takes over LMTP, or that a site fetches, has already arrived.
# A client can add such words to its own line, in an address, but can't take away the server's "SMTP".
_DELIVERY = re.compile(rb"with\s+(?:LMTP|POP3|IMAP)")
_TRANSFER = re.compile(rb"with\s+\w{0,9}SMTP")


class Client(Struct, frozen=True):
    address: str
    name: str  # forward-confirmed by the mail server, or ""
    helo: str


class Hop(Struct, frozen=True):
    client: Client
    arrival: float | None


def first_untrusted_hop(values: Iterable[bytes], site: Site) -> Hop | None:
    """Walk Received values from the top. Everything below the hop returned may be forged."""
    for value in values:
        if _DELIVERY.search(value) and not _TRANSFER.search(value):
            continue
        client = parse_client(value)
        if client and not site.trusts(client.address):
            moment = parse_moment(value.rpartition(b";")[2])
            return Hop(client, moment.timestamp if moment else None)
    return None


def parse_client(value: bytes) -> Client | None:
    """The client of a Received line as Postfix, Sendmail, Exim, Exchange or qmail writes it."""
    match = _FROM_CLAUSE.match(value)
    if not match:
        return None
    helo, name, address, forged, bare = match.groups(b"")
    canonical = _canonical_ip(address or bare or helo.strip(b"[]"))
    if not canonical:
        return None
    name = name.strip().rstrip(b".").lower()
    confirmed = "" if forged or name == b"unknown" else name.decode()
    return Client(canonical, confirmed, helo.decode(errors="replace"))


@lru_cache(maxsize=256)
def _canonical_ip(address: bytes) -> str:
    family = AF_INET6 if b":" in address else AF_INET
    try:
        text = inet_ntop(family, inet_pton(family, address.decode("latin-1")))
    except (OSError, ValueError):
        return ""
    return text.removeprefix("::ffff:") if "." in text else text
