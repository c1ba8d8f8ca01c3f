"""A worker process. libmilter serves on threads of its own, and the main thread is the sidecar: it swaps in
new models and configs, watches for faults, and lets open messages finish before it ends."""

import errno
import os
import signal
import socket
import threading
import time

from bayesmilter.monitoring import log, metrics
from bayesmilter.network.lookups import DnsChecks
from bayesmilter.service.child import ControlChannel
from bayesmilter.service.front.adapter import Adapter
from bayesmilter.service.front.journal_writer import JournalWriter
from bayesmilter.service.reloader import Reloader
from bayesmilter.service.worker.scorer import Judge

STUCK_GRACE_SECONDS = 1.0  # past the deadline, so that the stuck message has had its answer
IDLE_GRACE_SECONDS = 1.0  # for a client that has connected, but not yet begun its message
LAST_REPLY_SECONDS = 0.1  # libmilter writes a reply only after the callback has returned
SPARE_DESCRIPTORS = 4  # for DNS and the model file
WAKE_SIGNAL = signal.SIGURG


class _Gate:
    """Decides whether libmilter takes connections, by what lies behind the descriptor that it polls."""

    def __init__(self, listener: socket.socket, descriptor: int, serving: threading.Thread) -> None:
        self.is_open = False
        self._listener = listener
        self._descriptor = descriptor
        self._serving = serving
        self._never_ready = os.eventfd(0)
        signal.signal(WAKE_SIGNAL, lambda *_: None)

    def set(self, is_open: bool) -> None:
        os.dup2(self._listener.fileno() if is_open else self._never_ready, self._descriptor)
        self.is_open = is_open
        metrics.WORKERS.set(is_open)
        if self._serving.ident and self._serving.is_alive():
            signal.pthread_kill(self._serving.ident, WAKE_SIGNAL)  # or it polls the old socket for up to 5 s


def run_worker(line: ControlChannel, listener: socket.socket, descriptor: int, models: Reloader) -> None:
    """`descriptor` is the one that libmilter takes for its listening socket."""
    models.reports = False
    dns = DnsChecks(line.config.dns)
    judge = Judge(models, dns)
    journalist = JournalWriter(line)
    adapter = Adapter(line.config, dns, judge)
    serving = threading.Thread(target=adapter.serve, name="libmilter", daemon=True)
    gate = _Gate(listener, descriptor, serving)
    gate.set(True)
    serving.start()
    while line.tick() and serving.is_alive():
        if adapter.config is not line.config:
            dns.reconfigure(line.config.dns)
            adapter.config = line.config
        if judge.seconds_on_message > line.config.milter.deadline + STUCK_GRACE_SECONDS:
            log.error("scoring is stuck on one message, so this worker ends")
            return
        _watch_descriptors(gate)
        models.refresh()
        metrics.CONNECTIONS.set(len(adapter.connections))
    gate.set(False)
    listener.close()
    _drain(adapter, line.config.milter.stop_timeout)
    journalist.stop()


def _watch_descriptors(gate: _Gate) -> None:
    """Without descriptors libmilter spins on accept(), so leave new connections to the other workers."""
    spare: list[int] = []
    try:
        while len(spare) < SPARE_DESCRIPTORS:
            spare.append(os.dup(log.STDERR))
    except OSError as error:
        if error.errno not in (errno.EMFILE, errno.ENFILE):
            raise
    for descriptor in spare:
        os.close(descriptor)
    enough = len(spare) == SPARE_DESCRIPTORS
    if enough != gate.is_open:
        gate.set(enough)
        if enough:
            log.info("file descriptors are free again")
        else:
            log.fault("descriptors", "out of file descriptors, so this worker takes no connections for now")


def _drain(adapter: Adapter, timeout: float) -> None:
    began = time.monotonic()
    while adapter.connections and time.monotonic() - began < min(IDLE_GRACE_SECONDS, timeout):
        time.sleep(0.01)
    adapter.finish()
    if not adapter.finished.wait(timeout - (time.monotonic() - began)):
        log.warning(f"stopping with {len(adapter.open_messages)} messages open, after milter.stop_timeout")
    time.sleep(LAST_REPLY_SECONDS)
