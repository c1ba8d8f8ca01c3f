"""The front process. libmilter serves on threads of its own. The main thread takes in new configs and
scoring processes, watches for faults, and lets open messages finish before it ends."""

import errno
import os
import signal
import socket
import threading
import time
from contextlib import suppress

from bayesmilter.monitoring import log, metrics
from bayesmilter.network.lookups import LookupCache
from bayesmilter.network.resolver import Resolver
from bayesmilter.service.child import ControlChannel
from bayesmilter.service.front.adapter import Adapter
from bayesmilter.service.front.blocklist_health import BlocklistHealth
from bayesmilter.service.front.journal_writer import JournalWriter
from bayesmilter.service.front.workers import Workers
from bayesmilter.service.resources import stay_on_one_core
from bayesmilter.text import counted

UNBLOCK_SECONDS = 0.04
IDLE_GRACE_SECONDS = 1.0  # for a client that has connected, but not yet begun its message
LAST_REPLY_SECONDS = 0.1  # libmilter writes a reply only after the callback has returned
SPARE_DESCRIPTORS = 4  # for DNS and the journal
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
        if self._serving.ident and self._serving.is_alive():
            signal.pthread_kill(self._serving.ident, WAKE_SIGNAL)  # or it polls the old socket for up to 5 s

    def knock(self) -> None:
        """Connect, and hang up at once."""
        with suppress(OSError), socket.socket(self._listener.family) as client:
            client.settimeout(UNBLOCK_SECONDS)
            client.connect_ex(self._listener.getsockname())


def run_front(control: ControlChannel, listener: socket.socket, descriptor: int) -> None:
    """`descriptor` is the one that libmilter takes for its listening socket."""
    stay_on_one_core()
    resolver = Resolver(control.config.dns.nameservers)
    workers = Workers()
    control.on_worker = workers.add
    journal_writer = JournalWriter(control)
    adapter = Adapter(control.config, LookupCache(resolver.start), workers)
    serving = threading.Thread(target=adapter.serve, name="libmilter", daemon=True)
    gate = _Gate(listener, descriptor, serving)
    gate.set(True)
    serving.start()
    blocklists = BlocklistHealth()
    stopped = threading.Event()
    unblocking = threading.Thread(target=_unblock, args=(adapter, gate, stopped), name="unblock", daemon=True)
    unblocking.start()
    while control.tick() and serving.is_alive() and not control.is_stopping:
        if adapter.config.dns.nameservers != control.config.dns.nameservers:
            resolver.use(control.config.dns.nameservers)
            adapter.lookups = LookupCache(resolver.start)
        adapter.config = control.config
        _watch_descriptors(gate)
        blocklists.look(control.config, adapter.lookups)
        metrics.CONNECTIONS.set(len(adapter.connections))
    stopped.set()
    gate.set(False)
    unblocking.join()
    listener.close()
    _drain(adapter, control.config.milter.stop_timeout)
    journal_writer.stop()


def _unblock(adapter: Adapter, gate: _Gate, stopped: threading.Event) -> None:
    """libmilter can queue several connections for one thread, and starts another only for a new connection.

    So an empty connection is made for each callback that waits, for DNS or for a costly message.
    """
    while not stopped.wait(UNBLOCK_SECONDS):
        for _ in range(adapter.count_waiting(UNBLOCK_SECONDS)):
            gate.knock()


def _watch_descriptors(gate: _Gate) -> None:
    """Without descriptors libmilter spins on accept(), so leave new connections in the backlog."""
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
            log.fault("descriptors", "out of file descriptors, so no connections are taken for now")


def _drain(adapter: Adapter, timeout: float) -> None:
    began = time.monotonic()
    while adapter.connections and time.monotonic() - began < min(IDLE_GRACE_SECONDS, timeout):
        time.sleep(0.01)
    adapter.finish()
    if not adapter.finished.wait(timeout - (time.monotonic() - began)):
        log.warning(
            f"stopping with {counted(len(adapter.open_messages), 'message')} open, after milter.stop_timeout"
        )
    time.sleep(LAST_REPLY_SECONDS)
