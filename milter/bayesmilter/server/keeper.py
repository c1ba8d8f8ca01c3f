"""The keeper process: everything that the service does besides judging mail."""

import socket

from bayesmilter.server.child import Line


def run_keeper(line: Line, metrics_listener: socket.socket | None) -> None:
    """Work that may take long belongs on a thread, as a keeper that stops ticking is replaced."""
    if metrics_listener:
        from bayesmilter.server.exporter import serve_metrics  # no other process needs its memory

        serve_metrics(metrics_listener)
    while line.tick():
        pass
