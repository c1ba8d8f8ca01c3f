"""How commands speak to the administrator, and read the dates and counts that they type."""

import argparse
import sys
import time
from datetime import datetime

from bayesmilter.text import MAX_NAME_LENGTH, printable
from bayesmilter.units import DAY, HOUR

_SECONDS = {"h": HOUR, "d": DAY}


def warn(text: str) -> None:
    clear_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{clear_progress}bayesmilter: {printable(text, MAX_NAME_LENGTH)}", file=sys.stderr)


def shown_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(timestamp))


def typed_count(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("use a whole number from 1 up")
    return int(text)


def typed_time(text: str) -> float:
    """An argparse type: an ISO date or time, local unless it has a zone, or an age such as 30d or 12h."""
    if text[:-1].isdecimal() and text[-1] in _SECONDS:
        return time.time() - int(text[:-1]) * _SECONDS[text[-1]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError(
            f'"{printable(text)}" is no date; write it like 2026-03-31, "2026-03-31 14:00", 30d or 12h'
        ) from None
