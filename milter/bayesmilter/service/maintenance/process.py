"""The keeper process: everything that the service does besides judging mail."""

import socket
import threading
import time

from bayesmilter.service.child import ControlChannel
from bayesmilter.service.maintenance.jobs import Jobs

ROUND_SECONDS = 0.5


def run_maintenance(line: ControlChannel, metrics_listener: socket.socket | None) -> None:
    """Work that may take long belongs on a thread, as a keeper that stops ticking is replaced."""
    if metrics_listener:
        from bayesmilter.service.maintenance.exporter import (
            serve_metrics,
        )  # no other process needs its memory

        serve_metrics(metrics_listener)
    threading.Thread(target=_do_chores, args=(line,), name="chores", daemon=True).start()
    while line.tick():
        pass


def _do_chores(line: ControlChannel) -> None:
    chores = Jobs(line.config)
    while True:
        chores.do_round(line.config)
        time.sleep(ROUND_SECONDS)
