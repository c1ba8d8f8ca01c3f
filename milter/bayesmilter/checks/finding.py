"""The result of one check."""

from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    level: Literal["ok", "warning", "FAILED"]
    text: str
    remedy: str = ""


def ok(text: str) -> Finding:
    return Finding("ok", text)


def warning(text: str, remedy: str) -> Finding:
    """Mail is filtered, or nothing depends on us yet, but something could be better."""
    return Finding("warning", text, remedy)


def failure(text: str, remedy: str) -> Finding:
    """Mail goes unfiltered or could be stopped. `check` exits non-zero."""
    return Finding("FAILED", text, remedy)
