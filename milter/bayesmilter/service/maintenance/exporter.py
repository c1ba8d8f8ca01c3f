"""Serves the shared metrics to Prometheus, from a thread, on a socket that is already listening."""

import socket
import threading
from collections.abc import Iterator
from http.server import ThreadingHTTPServer

from prometheus_client import CollectorRegistry, Metric, MetricsHandler
from prometheus_client.registry import Collector

from bayesmilter.monitoring.shared_metrics import DECLARED

IDLE_SECONDS = 10


class SharedCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        for declared in DECLARED:
            family = Metric(declared.name.removesuffix("_total"), declared.description, declared.kind)
            for suffix, labels, value in declared.samples():
                family.add_sample(declared.name + suffix, labels, value)
            yield family


class _Handler(MetricsHandler):
    registry = CollectorRegistry()
    registry.register(SharedCollector())
    timeout = IDLE_SECONDS


class _Server(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """A scraper that hangs up early is not worth a traceback."""


def serve_metrics(listener: socket.socket) -> None:
    server = _Server(("", 0), _Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
