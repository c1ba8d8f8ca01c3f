"""The result of one check."""

from typing import Literal

from msgspec import Struct


class CheckResult(Struct, frozen=True):
    level: Literal["ok", "warning", "FAILED"]
    text: str
    remedy: str = ""


def ok(text: str) -> CheckResult:
    return CheckResult("ok", text)


def warning(text: str, remedy: str) -> CheckResult:
    """Mail is filtered, or nothing depends on us yet, but something could be better."""
    return CheckResult("warning", text, remedy)


def failure(text: str, remedy: str) -> CheckResult:
    """Mail goes unfiltered or could be stopped. `check` exits non-zero."""
    return CheckResult("FAILED", text, remedy)
