"""The service's first process. It owns the sockets and the signals, and keeps its children alive.

It has one thread and handles no mail, so it can always fork safely.
"""

import gc
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from bayesmilter.config.endpoints import host_port
from bayesmilter.config.loading import load_config
from bayesmilter.config.settings import Config
from bayesmilter.mail.documents import start_decoder
from bayesmilter.monitoring import log, metrics
from bayesmilter.processes.channel import send_frame
from bayesmilter.processes.limits import fault_of
from bayesmilter.service.child import STOP_SIGNALS, TICK_SECONDS, Child, ControlChannel
from bayesmilter.service.front.adapter import open_placeholder
from bayesmilter.service.front.process import run_front
from bayesmilter.service.maintenance.process import run_maintenance
from bayesmilter.service.resources import allow_all_descriptors, keep_threads_in_turn, return_large_blocks
from bayesmilter.service.supervisor.listener import milter_listener, tcp_listener
from bayesmilter.service.supervisor.notify import notify
from bayesmilter.service.supervisor.reloader import Reloader
from bayesmilter.service.worker.process import run_worker, warm_up
from bayesmilter.service.worker.protocol import ScoringFailure, encode
from bayesmilter.text import counted

# A child's row of the shared metrics is its slot too. The supervisor has row 0, and the workers come last.
FRONT_ROW, MAINTENANCE_ROW, RESERVE_ROW = 1, 2, 3
MAINTENANCE_SILENCE_SECONDS = 30.0
HANG_GRACE_SECONDS = 2.0
RESTART_PAUSE_SECONDS = 1.0  # between two starts in one slot, unless a message ended the first


class Supervisor:
    def __init__(self, config: Config, config_path: Path | None) -> None:
        self._config = config
        self._config_path = config_path
        self._signals, self._wakeup = socket.socketpair()
        self._catch_signals()
        self._children: dict[int, Child] = {}
        self._worker_channels: dict[int, socket.socket] = {}  # a copy of each worker's own end
        self._next_start: dict[int, float] = {}
        allow_all_descriptors()
        return_large_blocks()
        keep_threads_in_turn()
        self._models = Reloader(config.state_dir)
        warm_up(self._models.shared.mapped(), config)
        with ExitStack() as sockets:
            self._metrics_listener = None
            if config.metrics.enabled:
                address = host_port(config.metrics.listen)
                self._metrics_listener = sockets.enter_context(tcp_listener(address, "metrics.listen"))
            self._listener = sockets.enter_context(milter_listener(config.milter))
            self._descriptor = open_placeholder(self._listener)
            self._sockets = sockets.pop_all()

    def run(self) -> None:
        """Serve until SIGTERM or SIGINT."""
        metrics.UPTIME.set(time.time())
        gc.freeze()  # or each child's collector would touch, and so copy, the pages that they share
        try:
            with self._sockets:
                self._supervise()
        finally:
            self._stop_children()

    def _catch_signals(self) -> None:
        self._signals.setblocking(False)
        self._wakeup.setblocking(False)
        signal.set_wakeup_fd(self._wakeup.fileno(), warn_on_full_buffer=False)
        for number in (signal.SIGHUP, signal.SIGCHLD, *STOP_SIGNALS):
            signal.signal(number, lambda *_: None)

    def _wait_for_signals(self) -> set[int]:
        log.flush()
        select.select([self._signals], [], [], TICK_SECONDS)
        with suppress(BlockingIOError):
            return set(self._signals.recv(4096))
        return set()

    def _supervise(self) -> None:
        self._fill_slots()
        log.info(
            f"listening on {self._config.milter.listen} with {counted(self._config.milter.workers, 'worker')}"
        )
        notify("READY=1")
        checked_at = time.monotonic()
        while not (received := self._wait_for_signals()) & STOP_SIGNALS:
            if signal.SIGHUP in received:
                self._reload()
            if self._models.refresh():
                for row in self._worker_channels:
                    self._children[row].send(self._models.shared.info, [self._models.shared.file.fileno()])
            # If we were held up ourselves, as in a paused machine, that time says nothing about a child.
            passed, checked_at = min(time.monotonic() - checked_at, 2 * TICK_SECONDS), time.monotonic()
            self._check_children(passed)
            self._fill_slots()
            notify("WATCHDOG=1")
        notify("STOPPING=1")
        log.info("stopping once the open messages are finished")

    def _fill_slots(self) -> None:
        for row in range(FRONT_ROW, RESERVE_ROW + 1 + self._config.milter.workers):
            is_wanted = row not in self._children and (row < RESERVE_ROW or FRONT_ROW in self._children)
            if is_wanted and time.monotonic() >= self._next_start.get(row, 0):
                self._next_start[row] = time.monotonic() + RESTART_PAUSE_SECONDS
                try:
                    self._start(row)
                except OSError as error:
                    log.fault("internal", f"cannot start a child process: {error.strerror}")

    def _start(self, row: int) -> None:
        if row == FRONT_ROW:
            self._fork("front process", row, self._run_front, self._listener)
        elif row == MAINTENANCE_ROW:
            self._fork("maintenance process", row, self._run_maintenance, self._metrics_listener)
        else:
            fronts, workers = socket.socketpair()
            with fronts:
                child = self._fork("worker", row, partial(self._run_worker, row, workers), None, fronts)
                self._worker_channels[row] = workers
                self._children[FRONT_ROW].send((child.pid, row == RESERVE_ROW), [fronts.fileno()])

    def _fork(
        self,
        name: str,
        row: int,
        main: Callable[[ControlChannel], None],
        kept: socket.socket | None,
        *others: socket.socket,
    ) -> Child:
        """The child closes the `others`, and all of the supervisor's sockets but the listener `kept`."""
        unwanted = [self._signals, self._wakeup, *others, *self._worker_channels.values()]
        unwanted += [child.channel for child in self._children.values()]
        unwanted += [each for each in (self._listener, self._metrics_listener) if each and each is not kept]
        self._children[row] = Child(name, row, main, self._config, unwanted)
        return self._children[row]

    def _run_front(self, control: ControlChannel) -> None:
        self._models.shared.file.close()  # or it would hold this model in memory for good
        run_front(control, self._listener, self._descriptor)

    def _run_maintenance(self, control: ControlChannel) -> None:
        self._models.shared.file.close()
        run_maintenance(control, self._metrics_listener)

    def _run_worker(self, row: int, channel: socket.socket, control: ControlChannel) -> None:
        metrics.WORKERS.set(row != RESERVE_ROW)
        if row != RESERVE_ROW:
            start_decoder()
        run_worker(control, channel, self._models.shared)

    def _check_children(self, seconds_passed: float) -> None:
        for row, child in list(self._children.items()):
            child.listen(seconds_passed)
            limit = self._config.milter.deadline + HANG_GRACE_SECONDS
            if (code := self._reap(row)) is not None:
                self._report_end(row, child, code)
            elif child.silent_seconds > (MAINTENANCE_SILENCE_SECONDS if row == MAINTENANCE_ROW else limit):
                child.kill()

    def _reap(self, row: int) -> int | None:
        """Only a parent learns why a process ended, so it tells the front process in a worker's place."""
        code = self._children[row].reap()
        if code is not None:
            del self._children[row]
            if channel := self._worker_channels.pop(row, None):
                with channel, suppress(OSError):
                    send_frame(channel, encode(ScoringFailure(fault_of(code), has_ended=True)))
        return code

    def _report_end(self, row: int, child: Child, code: int) -> None:
        fault = fault_of(code) if row >= RESERVE_ROW else "error"
        if fault != "error":
            self._next_start[row] = 0
        if fault in ("cpu", "memory"):
            metrics.RESTARTS.add("limit")
            log.info(f"{child.name} {child.pid} passed its {fault} limit on one message; starting another")
        elif code or row < RESERVE_ROW:  # otherwise it has only followed the front process
            metrics.RESTARTS.add("hung" if child.killed else "died")
            ending = f"ended with signal {-code}" if code < 0 else f"ended with status {code}"
            log.error(f"{child.name} {child.pid} {'hung' if child.killed else ending}; starting another")

    def _reload(self) -> None:
        notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            wanted = load_config(self._config_path, again=True)
        except Exception as problem:
            log.error(f"the config was not reloaded, so the old one stays in force: {log.cause_of(problem)}")
            metrics.CONFIG_RELOADS.add("failed")
            metrics.RELOAD_FAILING.set(1, "config")
        else:
            self._config = _reloadable(wanted, self._config)
            for child in self._children.values():
                child.send(self._config)
            log.info("reloaded the config")
            metrics.CONFIG_RELOADS.add("ok")
            metrics.RELOAD_FAILING.set(0, "config")
        notify("READY=1")

    def _stop_children(self) -> None:
        """The workers serve the front process's open messages, and end with it."""
        for child in self._children.values():
            child.channel.close()
        give_up = time.monotonic() + self._config.milter.stop_timeout + HANG_GRACE_SECONDS
        while [row for row in list(self._children) if self._reap(row) is None] and time.monotonic() < give_up:
            self._wait_for_signals()
        for child in self._children.values():
            log.error(f"{child.name} {child.pid} did not stop, and is killed")
            child.kill()
        log.info("stopped")
        log.flush()


def _reloadable(wanted: Config, running: Config) -> Config:
    """`wanted`, but for the settings that only a restart can change."""
    milter = replace(running.milter, deadline=wanted.milter.deadline, stop_timeout=wanted.milter.stop_timeout)
    kept = {
        "state_dir": running.state_dir,
        "store": running.store,
        "milter": milter,
        "metrics": running.metrics,
    }
    if changed := [key for key, value in kept.items() if getattr(wanted, key) != value]:
        log.warning(f"a change in the config needs a restart to take effect: {', '.join(changed)}")
    return replace(wanted, **kept)
