"""The service's log, on standard error. A line is only queued, so a stalled reader never holds up mail.

Text from mail must go through `printable` first.
"""

import os
import select
import sys
import threading
import time
import warnings
from collections import deque
from pathlib import Path
from types import TracebackType

from bayesmilter.errors import UserError, described
from bayesmilter.monitoring import metrics
from bayesmilter.text import printable

MAX_QUEUED_LINES = 10_000
MAX_PROBLEM_LENGTH = 1000
FLUSH_SECONDS = 0.05
STDERR = 2
SYSLOG_PRIORITIES = {"error": 3, "warning": 4, "info": 6}

_lines: deque[tuple[float, str, str]] = deque()
_flushing = threading.Lock()
_dropped = 0


def info(text: str) -> None:
    _queue("info", text)


def warning(text: str) -> None:
    _queue("warning", printable(text, MAX_PROBLEM_LENGTH))


def error(text: str) -> None:
    _queue("error", printable(text, MAX_PROBLEM_LENGTH))


def fault(kind: str, text: str) -> None:
    """Log an error and count it."""
    metrics.ERRORS.add(kind)
    error(text)


def internal_error(problem: BaseException) -> None:
    fault("internal", f"internal error: {described(problem)}")


def cause_of(problem: BaseException) -> str:
    return (
        str(problem) if isinstance(problem, UserError | OSError) else f"internal error: {described(problem)}"
    )


def start_in_child() -> None:
    """Give a forked process a queue of its own, a thread to flush it, and what Python itself would print."""
    global _dropped
    _lines.clear()
    _dropped = 0
    sys.excepthook = _uncaught
    warnings.showwarning = _warned
    threading.excepthook = _uncaught_in_thread
    threading.Thread(target=_flush_forever, name="log", daemon=True).start()


def flush() -> None:
    """Write as much of the queue as the reader has room for."""
    global _dropped
    if not _lines or not _flushing.acquire(timeout=1):
        return
    try:
        room = select.poll()
        room.register(STDERR, select.POLLOUT)
        while _lines and room.poll(0):
            batch = _next_batch()
            try:
                os.write(STDERR, b"".join(batch))
            except OSError:
                _drop(len(batch))
                return
            if _dropped:
                lost, _dropped = _dropped, 0
                warning(f"log lines were dropped while the log could not be written: {lost}")
    finally:
        _flushing.release()


def _queue(level: str, text: str) -> None:
    if len(_lines) < MAX_QUEUED_LINES:
        _lines.append((time.time(), level, text))
    else:
        _drop(1)


def _drop(count: int) -> None:
    global _dropped
    _dropped += count
    metrics.LOG_LINES_DROPPED.add(amount=count)


def _next_batch() -> list[bytes]:
    """Whole lines that fit one atomic write, so that the lines of several processes never mix."""
    batch: list[bytes] = []
    size = 0
    while _lines:
        moment, level, text = _lines[0]
        if _TO_JOURNALD:
            line = f"<{SYSLOG_PRIORITIES[level]}>{text}\n".encode()
        else:
            line = f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(moment))} {level}: {text}\n".encode()
        size += len(line)
        if batch and size > select.PIPE_BUF:
            break
        batch.append(line)
        _lines.popleft()
    return batch


def _flush_forever() -> None:
    while True:
        time.sleep(FLUSH_SECONDS)
        flush()


def _warned(
    message: object, category: type, filename: str, lineno: int, file: object = None, line: object = None
) -> None:
    warning(f"{category.__name__} at {Path(filename).name}:{lineno}")


def _uncaught(_: type[BaseException], problem: BaseException, __: TracebackType | None) -> None:
    if isinstance(problem, UnicodeDecodeError) and problem.__traceback__ is None:  # from pymilter itself
        warning("a HELO name or a header's name is not UTF-8, and is left out")
    else:
        internal_error(problem)


def _uncaught_in_thread(failure: threading.ExceptHookArgs) -> None:
    """A process without one of its threads is broken, so it ends and the supervisor replaces it."""
    _uncaught(failure.exc_type, failure.exc_value or failure.exc_type(), None)
    flush()
    os._exit(1)


def _stderr_is_journald() -> bool:
    """See JOURNAL_STREAM in systemd.exec(5). The journal adds the time itself, and reads a priority."""
    stream = os.fstat(STDERR)
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


_TO_JOURNALD = _stderr_is_journald()
