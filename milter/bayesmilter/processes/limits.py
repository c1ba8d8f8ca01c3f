"""The limits of a process that reads mail. The kernel enforces them, even on code that holds the GIL."""

import os
import resource
import signal
from contextlib import suppress
from pathlib import Path
from typing import Literal

# For one message, in the process that reads it.
MAX_CPU_SECONDS = 1.0
MAX_MEMORY_BYTES = 512 << 20
# Why a message could not be read in full: those two limits, a crash, a busy machine or an exception.
Fault = Literal["cpu", "memory", "crash", "time", "error"]

OUT_OF_MEMORY = 12  # the exit status after a MemoryError

_FAULTS: dict[int, Fault] = {
    -signal.SIGPROF: "cpu",
    OUT_OF_MEMORY: "memory",
    **{
        -each: "crash"
        for each in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)
    },
    -signal.SIGALRM: "time",
    -signal.SIGKILL: "time",  # somebody else's doing, so it says nothing about the message
}


def limit_this_process() -> None:
    """Allow MAX_MEMORY_BYTES beyond what it has now, and let the timers end it."""
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + MAX_MEMORY_BYTES
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(
        resource.RLIMIT_AS, (size if most == resource.RLIM_INFINITY else min(size, most), most)
    )
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold mail
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    be_killed_first()


def be_killed_first() -> None:
    """Should the whole service run out of memory, this process is the cheapest to lose."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


class TimeLimit:
    """Ends this process if the block takes `cpu_seconds` of CPU time, or `seconds` on the clock."""

    def __init__(self, seconds: float = 0.0, cpu_seconds: float = MAX_CPU_SECONDS) -> None:
        self._cpu_seconds = cpu_seconds
        self._seconds = seconds

    def __enter__(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, self._cpu_seconds)
        if self._seconds:
            signal.setitimer(signal.ITIMER_REAL, self._seconds)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and issubclass(kind, MemoryError):
            os._exit(OUT_OF_MEMORY)  # a native parser may have left its memory behind
        signal.setitimer(signal.ITIMER_PROF, 0)
        if self._seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)


def fault_of(exit_code: int) -> Fault:
    """Why a process ended in the middle of a message."""
    return _FAULTS.get(exit_code, "error")
