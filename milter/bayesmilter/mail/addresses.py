"""Addresses and display names in header values, however badly they are written.

The standard library's parser returns nothing for a malformed list, and spam is full of those.
"""

import re

from bayesmilter.mail.decoding import MAX_DECODED_HEADER, decode_header_value
from bayesmilter.mail.domains import canonical_address

# An address inside a quoted name, an encoded word or a comment is only text, so these match first.
_ADDRESS = re.compile(
    rb"""
      "[^"\\]*+(?:\\.[^"\\]*+){0,20}+"(?!@)
    | =\?[^?\s]++\?[bBqQ]\?[^?\s]*+\?=
    | \([^()]*+\)
    | (<\s*+)? ((?:"[^"]*+"|[^\s<>(),;:"@]++) @ [^\s<>(),;"]++)
    | [^\s<>(),;:"]++
    """,
    re.VERBOSE,
)


def all_addresses(value: bytes) -> list[str]:
    """Every address in a list, with groups flattened."""
    return [_canonical(address) for _, address in _ADDRESS.findall(value) if address]


def first_address(value: bytes) -> str:
    """The address that a mail client would reply to: "" if there is none."""
    bare = b""
    for bracket, address in _ADDRESS.findall(value, 0, MAX_DECODED_HEADER):
        if bracket:
            return _canonical(address)
        bare = bare or address
    return _canonical(bare)


def display_name(value: bytes) -> str:
    """The name of `Name <address>` or `address (Name)`."""
    name = value.rpartition(b"<")[0] or value.partition(b"(")[2].rpartition(b")")[0]
    return decode_header_value(name).strip('" ')


def _canonical(address: bytes) -> str:
    return canonical_address(address.decode("utf-8", "replace").lower())
