"""Runs a function over stored messages in limited processes, on all cores, in order and in flat memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Generic, TypeVar

from msgspec import Struct

from bayesmilter.mail.message import Message, stored_message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.location import MessageLocation, problem_of
from bayesmilter.processes.limits import Fault, TimeLimit
from bayesmilter.processes.reader import PATIENCE_SECONDS, Attempt, ReaderProcess

T = TypeVar("T")

MESSAGES_PER_TASK = 128
BYTES_PER_TASK = 4 << 20
FEWEST_TASKS_FOR_THREADS = 3
# Enough to keep the processes busy while the caller writes a transaction.
TASKS_AHEAD = 32
BYTES_AHEAD = 128 << 20
MAX_PROCESSES = 16

_Task = tuple[list[MessageLocation], int]  # with the number of bytes that it holds in memory


class ReadResult(Struct, Generic[T], frozen=True):
    """`value` is None if it could not be read. With a `problem` too, it is from the plain reading."""

    location: MessageLocation
    value: T | None
    problem: str


class _Unreadable(Struct, frozen=True):
    problem: str


def map_messages(
    work: Callable[[MessageLocation, Message], T], locations: Iterable[MessageLocation], site: Site
) -> Iterator[ReadResult[T]]:
    """One result for each location. `work` may be a closure; what it returns is pickled."""

    def read(location: MessageLocation, fault: Fault | None) -> T | _Unreadable:
        try:
            raw = location.read()
        except (OSError, MailboxError) as error:
            return _Unreadable(problem_of(error))
        with TimeLimit(PATIENCE_SECONDS):
            return work(location, stored_message(raw, site, fault))

    for task, attempts in _run(read, _tasks(locations)):
        for location, attempt in zip(task, attempts, strict=True):
            if isinstance(attempt.value, _Unreadable):
                yield ReadResult(location, None, attempt.value.problem)
            else:
                yield ReadResult(location, attempt.value, attempt.problem)


def _tasks(locations: Iterable[MessageLocation]) -> Iterator[_Task]:
    task: list[MessageLocation] = []
    size = 0
    for location in locations:
        task.append(location)
        size += len(location.data or b"")
        if len(task) == MESSAGES_PER_TASK or size >= BYTES_PER_TASK:
            yield task, size
            task, size = [], 0
    if task:
        yield task, size


def _run(
    read: Callable[[MessageLocation, Fault | None], T], tasks: Iterator[_Task]
) -> Iterator[tuple[list[MessageLocation], list[Attempt[T]]]]:
    first = list(islice(tasks, FEWEST_TASKS_FOR_THREADS))
    if len(first) < FEWEST_TASKS_FOR_THREADS:
        with closing(ReaderProcess(read)) as reader:
            yield from ((task, reader.map(task)) for task, _ in first)
        return

    from concurrent.futures import Future, ThreadPoolExecutor  # slow to import

    def run(task: list[MessageLocation]) -> tuple[list[MessageLocation], list[Attempt[T]]]:
        reader = idle.pop()
        try:
            return task, reader.map(task)
        finally:
            idle.append(reader)

    count = min(len(os.sched_getaffinity(0)), MAX_PROCESSES)
    pending: deque[tuple[Future[tuple[list[MessageLocation], list[Attempt[T]]]], int]] = deque()
    with ExitStack() as stack:
        idle = [stack.enter_context(closing(ReaderProcess(read))) for _ in range(count)]
        for reader in idle:
            reader.start()  # before there are threads, whose locks a child could inherit
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        for task, size in chain(first, tasks):
            pending.append((threads.submit(run, task), size))
            while len(pending) > TASKS_AHEAD + count or sum(held for _, held in pending) > BYTES_AHEAD:
                yield pending.popleft()[0].result()
        while pending:
            yield pending.popleft()[0].result()
