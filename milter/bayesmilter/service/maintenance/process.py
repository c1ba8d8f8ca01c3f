"""The maintenance process: everything that the service does besides judging mail."""

import socket
import threading
import time

from bayesmilter.service.child import ControlChannel
from bayesmilter.service.maintenance.integrity import watch_training_set
from bayesmilter.service.maintenance.jobs import Jobs

ROUND_SECONDS = 0.5


def run_maintenance(control: ControlChannel, metrics_listener: socket.socket | None) -> None:
    """Work that may take long belongs on a thread, as a process that stops ticking is replaced."""
    if metrics_listener:
        # No other process needs its memory.
        from bayesmilter.service.maintenance.exporter import serve_metrics

        serve_metrics(metrics_listener)
    threading.Thread(target=_run_jobs, args=(control,), name="jobs", daemon=True).start()
    threading.Thread(target=watch_training_set, args=(control.config,), name="integrity", daemon=True).start()
    while control.tick() and not control.is_stopping:
        pass


def _run_jobs(control: ControlChannel) -> None:
    jobs = Jobs(control.config)
    while True:
        jobs.do_round(control.config)
        time.sleep(ROUND_SECONDS)
