"""A child process that reads stored mail for a command or for feedback, and is replaced when it fails."""

import gc
import mmap
import os
import pickle
import signal
import socket
from collections.abc import Callable, Sequence
from typing import Generic, NoReturn, TypeVar

from msgspec import Struct

from bayesmilter.errors import described
from bayesmilter.processes.channel import receive_frame, send_frame
from bayesmilter.processes.limits import Fault, fault_of, limit_this_process

Item = TypeVar("Item")
Value = TypeVar("Value")

PATIENCE_SECONDS = 10.0  # for the `TimeLimit` of a message that nobody is waiting for

_CAUSES: dict[Fault, str] = {
    "cpu": "took too much CPU time",
    "memory": "took too much memory",
    "crash": "crashed a parser",
    "time": "did not finish",
    "error": "met an internal error, which please report",
}


class Attempt(Struct, Generic[Value], frozen=True):
    """After a `problem`, the value is from the plain reading, or None if that failed too."""

    value: Value | None
    problem: str = ""


class ReaderProcess(Generic[Item, Value]):
    """Calls `work(item, None)`, and if that fails `work(item, fault)`. `work` must set a `TimeLimit`.

    The child is forked when it is first needed, so `work` may be a closure. Items and values are pickled.
    """

    def __init__(self, work: Callable[[Item, Fault | None], Value]) -> None:
        self._work = work
        self._place = memoryview(mmap.mmap(-1, 8)).cast("q")  # of the item that the child is at
        self._child: tuple[int, socket.socket] | None = None

    def start(self) -> socket.socket:
        if self._child is None:
            ours, theirs = socket.socketpair()
            with theirs:
                self._child = os.fork() or self._serve(theirs), ours
        return self._child[1]

    def map(self, items: Sequence[Item]) -> list[Attempt[Value]]:
        return self._map(items, None)

    def close(self) -> int:
        """End the child, and return its exit code."""
        if self._child is None:
            return 0
        (pid, channel), self._child = self._child, None
        channel.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _map(self, items: Sequence[Item], fault: Fault | None) -> list[Attempt[Value]]:
        attempts: list[Attempt[Value]] = []
        while rest := items[len(attempts) :]:
            self._place[0] = 0
            try:
                channel = self.start()
                send_frame(channel, pickle.dumps((rest, fault)))
                attempts += pickle.loads(receive_frame(channel)[0])
            except (ConnectionError, EOFError):
                cause, place = fault_of(self.close()), self._place[0]
                attempts += self._map(rest[:place], fault)  # their values were lost with the child
                plain = None if fault else self._map([rest[place]], cause)[0].value
                attempts.append(Attempt(plain, f"reading it {_CAUSES[cause]}"))
        return attempts

    def _serve(self, channel: socket.socket) -> NoReturn:
        try:
            gc.freeze()  # or each collection would walk, and so copy, all that the parent holds
            # The parent's locks and sockets must end with the parent.
            os.closerange(3, channel.fileno())
            os.closerange(channel.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            limit_this_process()
            while True:
                items, fault = pickle.loads(receive_frame(channel)[0])
                attempts = []
                for self._place[0], item in enumerate(items):
                    attempts.append(self._attempt(item, fault))
                send_frame(channel, pickle.dumps(attempts))
        finally:
            os._exit(1)

    def _attempt(self, item: Item, fault: Fault | None) -> Attempt[Value]:
        try:
            return Attempt(self._work(item, fault))
        except Exception as error:
            plain = None if fault else self._attempt(item, "error").value
            return Attempt(plain, f"reading it {_CAUSES['error']} ({described(error)})")
