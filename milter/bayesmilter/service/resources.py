"""Process-wide settings for memory, descriptors and scheduling."""

import ctypes
import os
import resource
from contextlib import suppress

LARGE_BLOCK_BYTES = 2 << 20  # above nearly all messages, which would otherwise pay for fresh pages
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from <malloc.h>
_LIBC = ctypes.CDLL(None)


def allow_all_descriptors() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def keep_threads_in_turn() -> None:
    """Only one thread can hold the GIL, so waking another early only costs a switch."""
    with suppress(OSError):  # a sandbox may forbid it
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def stay_on_one_core() -> None:
    """For a process of many threads. Passing the GIL from core to core costs more than the work."""
    with suppress(OSError):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[os.getpid() % len(cores)]})


def return_large_blocks() -> None:
    """Left to itself, glibc keeps the memory of the largest message yet, once for each of many threads."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * LARGE_BLOCK_BYTES)
        mallopt(_M_ARENA_MAX, 2)


def return_free_memory() -> None:
    """Also that between blocks in use, which glibc never gives back unasked."""
    if malloc_trim := getattr(_LIBC, "malloc_trim", None):
        malloc_trim(0)
