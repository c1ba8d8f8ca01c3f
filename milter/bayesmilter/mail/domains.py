"""Domains and envelope addresses, each in one spelling."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_DOMAIN_LENGTH = 255  # RFC 5321, 4.5.3.1.2


def envelope_address(raw: bytes) -> str:
    """The address in a MAIL, RCPT or Return-Path value: "" for the null sender."""
    address = raw.decode(errors="replace").strip().strip("<>").lower()
    # A source route, "@relay:user@domain", is ignored (RFC 5321, appendix C).
    return canonical_address(address.rpartition(":")[2] if address.startswith("@") else address)


def canonical_address(address: str) -> str:
    """A lower-case address with its domain as DNS spells it."""
    if address.isascii() or "@" not in address:
        return address
    return f"{address.rpartition('@')[0]}@{domain_of(address)}"


def mailbox_of(recipient: str) -> str:
    """Without any +tag."""
    user, at, domain = recipient.lower().partition("@")
    return f"{user.partition('+')[0]}{at}{domain}"


def domain_of(address: str) -> str:
    """The canonical domain of an address: "" if it has none."""
    _, at, domain = address.rpartition("@")
    return canonical_domain(domain) if at else ""


def canonical_domain(name: str) -> str:
    """Lower case, no final dot, and punycode for an international name."""
    name = name.rstrip(".").lower()[-MAX_DOMAIN_LENGTH:]
    if not name.isascii():
        from ada_url import idna_to_ascii  # slow to import. Python's own codec is IDNA 2003, unlike Postfix's

        return idna_to_ascii(name.encode(errors="replace")).decode()[-MAX_DOMAIN_LENGTH:] or name
    return name


@lru_cache(maxsize=1024)
def organisation_of(address: str) -> str:
    """The registered domain of an address: "" if it has none."""
    return registered_domain(domain_of(address))


@lru_cache(maxsize=16384)
def registered_domain(name: str) -> str:
    """The part of a canonical host name that someone registered, such as example.co.uk."""
    return str(_suffix_list("xn--" in name).privatesuffix(name) or name)


@lru_cache(maxsize=4096)
def has_known_suffix(name: str) -> bool:
    return _suffix_list("xn--" in name).publicsuffix(name, accept_unknown=False) is not None


@cache
def _suffix_list(punycode: bool) -> "PublicSuffixList":
    """With its punycode entries the list takes three times as long to load."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=punycode)
