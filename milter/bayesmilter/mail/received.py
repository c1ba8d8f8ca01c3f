"""Finds who handed a message to the site, from its Received lines."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from socket import AF_INET, AF_INET6, inet_ntop, inet_pton

from msgspec import Struct

from bayesmilter.mail.dates import parse_moment
from bayesmilter.mail.site import Site

_MAX_LENGTH = 4000
_ADDRESS = rb"\[(?:IPv6:)?(?P<address>[0-9a-f.:]+)\](?::\d+)?"
_EXIM_FIELDS = rb"(?P<fields>(?:\s*(?:port|helo|ident)=[^\s()]*+)++)"
# The HELO name is the client's own word, so it is never taken for the address where a comment follows.
_FROM_CLAUSES = [
    re.compile(rb"\s*from\s+" + pattern, re.IGNORECASE)
    for pattern in (
        # Exim, which puts a confirmed name or else the address first
        rb"(?P<name>[\w.-]++)\s+\(" + _ADDRESS + _EXIM_FIELDS + rb"\)",
        _ADDRESS + rb"\s+(?:\(" + _EXIM_FIELDS + rb"\)|by\s)",
        # Postfix, Sendmail and OpenSMTPD
        rb"(?P<helo>\S++)\s+\((?:[^\s@()]++@)?(?:(?P<name>[\w.-]++)\s+|<unknown>\s+)?"
        + _ADDRESS
        + rb"(?P<forged>\s+\(may\s+be\s+forged\))?\)",
        # Exchange and qmail
        rb"(?P<helo>\S++)\s+(?:\([HE]{2}LO\s[^()]*+\)\s+)?\((?:[^\s@()]++@)?(?P<address>[0-9a-f.:]+)\)",
        rb"(?P<helo>\S++)\s+(?:\([HE]{2}LO\s[^()]*+\)\s+)?\(?" + _ADDRESS + rb"\)?\s",
    )
]
_EXIM_HELO = re.compile(rb"helo=(\S*)")
_COMMENT = rb"\((?:[^()]|\([^()]*+\))*+\)"
_BY_CLAUSE = re.compile(
    rb"\s*(?:from\s+\S++(?:\s*(?:%b|\[[^][]*+\]))*+|%b)?\s*by\s+[^\s;]++(?:\s*%b)*+"
    rb"(?:\s+via\s+\S++)?(?:\s+with\s+(?P<protocol>[\w-]++))?" % (_COMMENT, _COMMENT, _COMMENT)
)
# Mail that Dovecot takes over LMTP, that a site fetches or that a program hands in has already arrived.
_LOCAL_PROTOCOL = re.compile(rb"lmtp|pop3|imap|local|spam-scanned", re.IGNORECASE)
# A client can add words to its own line, in an address, but can't take away the server's "SMTP".
_TRANSFER = re.compile(rb"with\s+(?:Microsoft\s+)?[\w-]{0,9}(?<!local-)(?<!local-[be])smtp", re.IGNORECASE)
_FROM = re.compile(rb"\s*from\s", re.IGNORECASE)
_OPENSMTPD_LOCAL = re.compile(rb"\s*from \S++ \(\S++ \[local\]\)")
_QUEUE_ID = re.compile(rb"\sid\s+(\w{1,40})")


class Client(Struct, frozen=True):
    address: str
    name: str  # forward-confirmed by the mail server, or ""
    helo: str


class Hop(Struct, frozen=True):
    client: Client | None  # None if its line cannot be read
    arrival: float | None
    own_lines: int = 0  # how many Received lines the site has written, with this one


def first_untrusted_hop(values: Iterable[bytes], site: Site) -> Hop | None:
    """Walk Received values from the top. Everything below the hop returned may be forged."""
    for number, whole in enumerate(values, 1):
        value = whole[:_MAX_LENGTH]
        if _is_local(value):
            continue
        client = parse_client(value)
        if client is None or not site.trusts(client.address):
            return Hop(client, _time_of(whole), number)
    return None


def own_queue_ids(values: Sequence[bytes], site: Site) -> list[tuple[str, float]]:
    """The queue ids in the site's own Received lines, from the top, each with its time."""
    hop = first_untrusted_hop(values, site)
    found = (
        (_QUEUE_ID.search(value), _time_of(value)) for value in values[: hop.own_lines if hop else None][:10]
    )
    return [(queue_id[1].decode(), time) for queue_id, time in found if queue_id and time]


def parse_client(value: bytes) -> Client | None:
    """The client of a Received line as Postfix, Sendmail, Exim, OpenSMTPD, Exchange or qmail writes it."""
    match = next(filter(None, (pattern.match(value) for pattern in _FROM_CLAUSES)), None)
    address = _canonical_ip(match["address"]) if match else ""
    if not match or not address:
        return None
    parts = match.groupdict(b"")
    name = parts.get("name", b"")
    if "fields" in parts:  # Exim leaves out a HELO name that only repeats the first word
        said = _EXIM_HELO.search(parts["fields"])
        helo = said[1] if said else name or b"[%b]" % parts["address"]
    else:
        helo = parts["helo"]
    if b"(Exim" in value and not name and "helo" in parts and _is_exims(value):
        name = helo
    # OpenSMTPD writes the PTR's name whether or not it leads back.
    if parts.get("forged") or name.lower() == b"unknown" or b"(OpenSMTPD)" in value:
        name = b""
    return Client(
        address,
        name.rstrip(b".").lower().decode(errors="replace")[-255:],
        helo[:255].decode(errors="replace"),
    )


def _is_local(value: bytes) -> bool:
    if not _FROM.match(value) or _OPENSMTPD_LOCAL.match(value):  # a client is always named first
        return True
    clause = _BY_CLAUSE.match(value)
    protocol = clause and clause["protocol"]
    return bool(protocol and _LOCAL_PROTOCOL.match(protocol) and not _TRANSFER.search(value))


def _is_exims(value: bytes) -> bool:
    """By its protocol in lower case, which a client cannot choose."""
    clause = _BY_CLAUSE.match(value)
    return bool(clause and clause["protocol"] and clause["protocol"].islower())


def _time_of(value: bytes) -> float | None:
    moment = parse_moment(value.rpartition(b";")[2])
    return moment.timestamp if moment else None


@lru_cache(maxsize=256)
def _canonical_ip(address: bytes) -> str:
    family = AF_INET6 if b":" in address else AF_INET
    try:
        text = inet_ntop(family, inet_pton(family, address.decode("latin-1")))
    except (OSError, ValueError):
        return ""
    return text.removeprefix("::ffff:") if "." in text else text
