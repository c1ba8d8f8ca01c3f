"""Addresses and display names in header values, however badly they are written.

The standard library's parser returns nothing for a malformed list, and spam is full of those.
"""

import re

from bayesmilter.mail.charsets import MAX_DECODED_HEADER, decode_header_value, encoded_words
from bayesmilter.mail.domains import canonical_address
from bayesmilter.mail.structured import ENCODED_WORD, QUOTED, split_comments, unquoted

MAX_ADDRESSES = 1000

# An address inside a quoted name or an encoded word is only text, so these match first.
_TOKEN = re.compile(
    rb"""%b(?!@) | %b | <([^<>,;]*+) | ((?:%b|[^\s<>(),;:"@]++) @ [^\s<>(),;"]++) | [^\s<>(),;:"]++"""
    % (QUOTED, ENCODED_WORD, QUOTED),
    re.VERBOSE | re.DOTALL,
)
_ANY_ADDRESS = re.compile(rb"""(?<![^\s<>(),;:"])[^\s<>(),;:"@\\]++@[^\s<>(),;"\\]++""")
_NAME = re.compile(rb"(?:%b|[^<])*+" % QUOTED, re.DOTALL)


def all_addresses(value: bytes) -> list[str]:
    """Every address in a list, with groups flattened."""
    found = [
        bare or _unbracketed(inside)
        for inside, bare in _TOKEN.findall(split_comments(value)[0])
        if bare or inside
    ]
    return [_canonical(address) for address in found[:MAX_ADDRESSES] if address]


def first_address(value: bytes) -> str:
    """The address that a mail client would show: "" if there is none."""
    address = _first(split_comments(value)[0])
    if value and not address:  # it may be in a comment, in quotes or within an encoded word
        decoded = b"".join(data for data, _ in encoded_words(value[:MAX_DECODED_HEADER]))
        address = _first(decoded) or next(reversed(_ANY_ADDRESS.findall(decoded)), b"")
    return _canonical(address)


def display_name(value: bytes, charset: str = "") -> str:
    """The name of `Name <address>` or `address (Name)`."""
    text, comments = split_comments(value)
    before = _NAME.match(text)
    if before and before.end() < len(text):
        written = before[0].strip() or b" ".join(comments)
        return decode_header_value(unquoted(written) if written.endswith(b'"') else written, charset).strip(
            '" '
        )
    name = decode_header_value(b" ".join(comments) if _first(text) else text.strip(b" ,"), charset)
    return (name.rpartition("<")[0] or name).strip('" ')  # the address may be within it


def _first(text: bytes) -> bytes:
    """One in angle brackets outranks the rest."""
    first_bare = b""
    for inside, bare in _TOKEN.findall(text):
        if inside and (address := _unbracketed(inside)):
            return address
        first_bare = first_bare or bare
    return first_bare


def _unbracketed(inside: bytes) -> bytes:
    address = inside.translate(None, b" \t").rpartition(b":")[2]  # without a source route
    if b"@" not in address.strip(b"@"):
        return b""
    return unquoted(address) if address.endswith(b'"') else address


def _canonical(address: bytes) -> str:
    return canonical_address(address[-400:].decode("utf-8", "replace").lower())
