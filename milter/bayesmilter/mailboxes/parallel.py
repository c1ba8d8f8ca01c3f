"""Runs a function over stored messages on all cores, in order and in flat memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from bayesmilter.errors import UserError
from bayesmilter.mailboxes.location import MessageLocation

T = TypeVar("T")

# Starting workers costs about as much as reading this many messages.
FEWEST_FOR_WORKERS = 256
MESSAGES_PER_TASK = 128
BYTES_PER_TASK = 4 << 20
# Enough to keep the workers busy while the caller writes a transaction.
TASKS_AHEAD = 32
BYTES_AHEAD = 128 << 20
MAX_WORKERS = 16

_work: Callable[[MessageLocation], Any]


def map_entries(work: Callable[[MessageLocation], T], entries: Iterable[MessageLocation]) -> Iterator[T]:
    """`map(work, entries)`. Workers are forked, so `work` may be a closure; its results are pickled."""
    tasks = _tasks(entries)
    first = list(islice(tasks, FEWEST_FOR_WORKERS // MESSAGES_PER_TASK + 1))
    workers = min(len(os.sched_getaffinity(0)), MAX_WORKERS)
    if workers > 1 and len(first) > FEWEST_FOR_WORKERS // MESSAGES_PER_TASK:
        yield from _in_workers(work, chain(first, tasks), workers)
    else:
        for task, _ in chain(first, tasks):
            yield from map(work, task)


def _tasks(entries: Iterable[MessageLocation]) -> Iterator[tuple[list[MessageLocation], int]]:
    """Groups of entries, each with the number of bytes that it holds in memory."""
    task: list[MessageLocation] = []
    size = 0
    for entry in entries:
        task.append(entry)
        size += len(entry.data or b"")
        if len(task) == MESSAGES_PER_TASK or size >= BYTES_PER_TASK:
            yield task, size
            task, size = [], 0
    if task:
        yield task, size


def _in_workers(
    work: Callable[[MessageLocation], T], tasks: Iterator[tuple[list[MessageLocation], int]], workers: int
) -> Iterator[T]:
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (work,))
    pending: deque[tuple[Future[list[T]], int]] = deque()
    try:
        for task, size in tasks:
            pending.append((pool.submit(_run_task, task), size))
            while len(pending) > TASKS_AHEAD + workers or sum(held for _, held in pending) > BYTES_AHEAD:
                yield from pending.popleft()[0].result()
        while pending:
            yield from pending.popleft()[0].result()
    except BrokenExecutor as error:
        raise UserError("a process that read the mail was killed, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[MessageLocation], Any]) -> None:
    import gc
    import signal
    from threading import Thread

    global _work
    _work = work
    gc.freeze()  # or each collection would walk, and so copy, all that the parent holds
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_task(task: list[MessageLocation]) -> list[Any]:
    return [_work(entry) for entry in task]
