"""Matches what a recipient sees of a message against patterns with * and ?, in either case."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from bayesmilter.mail.addresses import display_name
from bayesmilter.mail.charsets import MAX_DECODED_HEADER, decode_header_value
from bayesmilter.mail.disguises import undisguised
from bayesmilter.mail.message import Message

MAX_COPIES = 50  # of one header


def part_matches(names: Iterable[str], patterns: Iterable[str]) -> bool:
    """Windows drops dots and spaces from the end of a file's name."""
    return any(_matches(name.rstrip(". ")[-MAX_DECODED_HEADER:], patterns) for name in names)


def header_matches(message: Message, pattern: str) -> bool:
    name, _, wanted = pattern.partition(":")
    values, charset = message.values(name.lower())[:MAX_COPIES], message.raw_charset(name.lower())
    return any(_matches(decode_header_value(value, charset), [wanted]) for value in values)


def name_matches(message: Message, patterns: Iterable[str]) -> bool:
    value = message.fields.get("from", b"")[:MAX_DECODED_HEADER]
    return _matches(display_name(value, message.raw_charset("from")), patterns)


def _matches(text: str, patterns: Iterable[str]) -> bool:
    seen = _plain(text)
    return any(fnmatchcase(seen, _plain(pattern).replace("[", "[[]")) for pattern in patterns)


def _plain(text: str) -> str:
    return " ".join(undisguised(text)[0].casefold().split())
