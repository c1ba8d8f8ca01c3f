"""Checks on a value, for a section's `__post_init__`. The error names the key and the remedy."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def require(condition: object, key: str, remedy: str) -> None:
    if not condition:
        raise ValueError(f"{key}: {remedy}")


def parsed(key: str, parse: Callable[[Any], T], value: object) -> T:
    """Check a value by parsing it."""
    try:
        return parse(value)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
