"""A child process of the supervisor, and both ends of the control channel between the two.

The supervisor sends each new config and model down it, and to the front process each new scoring process. It
closes it to stop the child, so a child also stops when the supervisor dies. The child sends heartbeats back.
"""

import os
import pickle
import select
import signal
import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from typing import NoReturn

from msgspec import Struct

from bayesmilter.config.settings import Config
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.shared import SharedModel
from bayesmilter.monitoring import log, shared_metrics
from bayesmilter.service.resources import return_free_memory

TICK_SECONDS = 0.25
TICKS_PER_TRIM = 4
SEND_SECONDS = 1.0
STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}


class WorkerHandle(Struct, frozen=True):
    """How the front process reaches a scoring process."""

    pid: int
    is_reserve: bool
    channel: socket.socket


class ControlChannel:
    """The child's end. `config` is always the newest."""

    def __init__(self, channel: socket.socket, config: Config) -> None:
        self.config = config
        self.on_worker: Callable[[WorkerHandle], None] = lambda _: None
        self.on_model: Callable[[SharedModel], None] = lambda _: None
        self.is_stopping = False  # after SIGTERM
        self._channel = channel
        self._ticks = count(1)
        self._incoming = select.poll()
        self._incoming.register(channel, select.POLLIN)
        signal.signal(signal.SIGTERM, self._stop)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())  # blocked since the fork

    def tick(self) -> bool:
        """Send a heartbeat, and wait a moment for news. False once the supervisor has closed the channel."""
        if next(self._ticks) % TICKS_PER_TRIM == 0:
            return_free_memory()
        try:
            with suppress(BlockingIOError):
                self._channel.send(b".", socket.MSG_DONTWAIT)
            if self._incoming.poll(TICK_SECONDS * 1000):
                length, descriptors, _, _ = socket.recv_fds(self._channel, 4, 1)
                size = int.from_bytes(length)
                news = pickle.loads(self._channel.recv(size, socket.MSG_WAITALL) if size else b"")
                if isinstance(news, Config):
                    self.config = news
                elif isinstance(news, ModelInfo):  # without its descriptor the process ends, and is replaced
                    self.on_model(SharedModel(os.fdopen(descriptors[0], "rb"), news))
                elif descriptors:  # without a free one the kernel closes it, and that process starts again
                    self.on_worker(WorkerHandle(news[0], news[1], socket.socket(fileno=descriptors[0])))
        except (ConnectionError, EOFError, pickle.UnpicklingError):
            return False
        return True

    def _stop(self, *_: object) -> None:
        self.is_stopping = True


class Child:
    """The supervisor's end. `main` runs in a new process, which first closes `unwanted`."""

    def __init__(
        self,
        name: str,
        row: int,
        main: Callable[[ControlChannel], None],
        config: Config,
        unwanted: Iterable[socket.socket],
    ) -> None:
        self.name = name
        self.silent_seconds = 0.0
        self.killed = False
        self._row = row
        self.channel, theirs = socket.socketpair()
        with theirs:
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, *STOP_SIGNALS})
            try:
                self.pid = os.fork()
                if not self.pid:
                    _live(row, lambda: main(ControlChannel(theirs, config)), [self.channel, *unwanted])
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.channel.setblocking(False)

    def listen(self, seconds_passed: float) -> None:
        """Take in the heartbeats since the last call."""
        self.silent_seconds += seconds_passed
        with suppress(OSError):
            if self.channel.recv(4096):
                self.silent_seconds = 0.0

    def send(self, news: Config | ModelInfo | tuple[int, bool], descriptors: Sequence[int] = ()) -> None:
        data = pickle.dumps(news)
        self.channel.settimeout(SEND_SECONDS)
        try:
            socket.send_fds(self.channel, [len(data).to_bytes(4)], descriptors)
            self.channel.sendall(data)
        except OSError:
            self.kill()  # its replacement starts with the new config
        self.channel.setblocking(False)

    def kill(self) -> None:
        self.killed = True
        os.kill(self.pid, signal.SIGKILL)

    def reap(self) -> int | None:
        """The child's exit code, or None while it lives."""
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        if not pid:
            return None
        self.channel.close()
        shared_metrics.clear_gauges(self._row)
        return os.waitstatus_to_exitcode(status)


def _live(row: int, main: Callable[[], None], unwanted: list[socket.socket]) -> NoReturn:
    status = 1
    try:
        for inherited in unwanted:
            inherited.close()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # A terminal sends these to the whole group, and libmilter would stop at once on either.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        shared_metrics.use_row(row)
        log.start_in_child()
        main()
        status = 0
    except BaseException as problem:
        log.internal_error(problem)
    finally:
        log.flush()
        os._exit(status)
