"""Ports, and waiting for servers without fixed sleeps."""

import socket
import time
import urllib.request

PATIENCE_SECONDS = 30


def wait_until(condition, what="the condition", timeout=PATIENCE_SECONDS):
    """Poll `condition` and return its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def connect(address, timeout=PATIENCE_SECONDS):
    """A stream to `unix:PATH` or `inet:HOST:PORT`."""
    kind, _, where = address.partition(":")
    if kind == "inet":
        host, _, port = where.rpartition(":")
        stream = socket.create_connection((host.strip("[]"), int(port)), timeout)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return stream
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.connect(where)
    except OSError:
        stream.close()
        raise
    stream.settimeout(timeout)
    return stream


def fetch(url):
    """The text of a page on loopback, whatever proxy the environment names."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url, timeout=PATIENCE_SECONDS
    ) as page:
        return page.read().decode()


def is_listening(address):
    try:
        connect(address).close()
    except OSError:
        return False
    return True
