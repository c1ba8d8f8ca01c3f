"""The keeper process: everything that the service does besides judging mail."""

import socket
import threading
import time

from bayesmilter.server.child import Line
from bayesmilter.server.chores import Chores

ROUND_SECONDS = 0.5


def run_keeper(line: Line, metrics_listener: socket.socket | None) -> None:
    """Work that may take long belongs on a thread, as a keeper that stops ticking is replaced."""
    if metrics_listener:
        from bayesmilter.server.exporter import serve_metrics  # no other process needs its memory

        serve_metrics(metrics_listener)
    threading.Thread(target=_do_chores, args=(line,), name="chores", daemon=True).start()
    while line.tick():
        pass


def _do_chores(line: Line) -> None:
    chores = Chores(line.config)
    while True:
        chores.do_round(line.config)
        time.sleep(ROUND_SECONDS)
