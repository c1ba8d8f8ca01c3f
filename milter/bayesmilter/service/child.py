"""A child process of the supervisor, and both ends of the line between the two.

The supervisor sends each new config down the line, and closes it to stop the child, so a child also stops
when the supervisor dies. The child sends heartbeats back.
"""

import os
import pickle
import select
import signal
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from bayesmilter.config.settings import Config
from bayesmilter.monitoring import log, shared_metrics

TICK_SECONDS = 0.25
SEND_SECONDS = 1.0
STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}


class ControlChannel:
    """The child's end. `config` is always the newest."""

    def __init__(self, channel: socket.socket, config: Config) -> None:
        self.config = config
        self._channel = channel
        self._stopping = False
        self._incoming = select.poll()
        self._incoming.register(channel, select.POLLIN)
        signal.signal(signal.SIGTERM, self._stop)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())  # blocked since the fork

    def tick(self) -> bool:
        """Send a heartbeat, and wait a moment for news. False once the child should stop."""
        try:
            with suppress(BlockingIOError):
                self._channel.send(b".", socket.MSG_DONTWAIT)
            if self._incoming.poll(TICK_SECONDS * 1000):
                size = int.from_bytes(self._channel.recv(4, socket.MSG_WAITALL))
                self.config = pickle.loads(self._channel.recv(size, socket.MSG_WAITALL) if size else b"")
        except (ConnectionError, EOFError, pickle.UnpicklingError):
            return False
        return not self._stopping

    def _stop(self, *_: object) -> None:
        self._stopping = True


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

    def send(self, config: Config) -> None:
        data = pickle.dumps(config)
        self.channel.settimeout(SEND_SECONDS)
        try:
            self.channel.sendall(len(data).to_bytes(4) + data)
        except OSError:
            self.kill()  # its replacement starts with the new config
        self.channel.setblocking(False)

    def kill(self) -> None:
        self.killed = True
        os.kill(self.pid, signal.SIGKILL)

    def reap(self) -> str | None:
        """How the child ended, or None while it lives."""
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        if not pid:
            return None
        self.channel.close()
        shared_metrics.clear_gauges(self._row)
        code = os.waitstatus_to_exitcode(status)
        return f"signal {-code}" if code < 0 else f"status {code}"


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
        log.fault("internal", f"internal error: {log.described(problem)}")
    finally:
        log.flush()
        os._exit(status)
