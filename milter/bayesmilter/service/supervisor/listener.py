"""Opens the service's listening sockets, or says why not."""

import errno
import grp
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bayesmilter.config.endpoints import HostPort
from bayesmilter.config.settings import Milter
from bayesmilter.errors import UserError

BACKLOG = 4096
REMEDIES = {
    errno.EADDRINUSE: "stop the program that has it, perhaps another bayesmilter, or change {key}",
    errno.ENOENT: "create its folder, or change {key}",
}


@contextmanager
def milter_listener(settings: Milter) -> Iterator[socket.socket]:
    endpoint = settings.endpoint
    if isinstance(endpoint, HostPort):
        with tcp_listener(endpoint, "milter.listen") as listener:
            # Accepted sockets inherit this. Without it, the reply after a header edit comes 40 ms late.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            listener.setblocking(False)  # or a worker that loses the race for a connection stays in accept()
            yield listener
        return
    with socket.socket(socket.AF_UNIX) as listener:
        with _explained(endpoint, "milter.listen"):
            _bind_unix(listener, endpoint, settings)
        listener.setblocking(False)
        try:
            yield listener
        finally:
            with suppress(OSError):
                os.unlink(endpoint)


def tcp_listener(address: HostPort, key: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    with _explained(address, key):
        return socket.create_server((address.host, address.port), family=family, backlog=BACKLOG)


def _bind_unix(listener: socket.socket, path: str, settings: Milter) -> None:
    try:
        group = grp.getgrnam(settings.socket_group).gr_gid if settings.socket_group else -1
    except KeyError:
        raise UserError(f"milter.socket_group: there is no group named {settings.socket_group}") from None
    if _is_abandoned_socket(path):
        os.unlink(path)
    listener.bind(path)
    try:
        os.chown(path, -1, group)
    except PermissionError:
        raise UserError(
            f"milter.socket_group: add bayesmilter's user to the group {settings.socket_group}"
        ) from None
    os.chmod(path, int(settings.socket_mode, 8))
    listener.listen(BACKLOG)


def _is_abandoned_socket(path: str) -> bool:
    if not os.path.exists(path) or not stat.S_ISSOCK(os.stat(path).st_mode):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(path) == errno.ECONNREFUSED


@contextmanager
def _explained(address: object, key: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        remedy = REMEDIES.get(error.errno or 0, "check {key}").format(key=key)
        raise UserError(f"cannot listen on {address}: {cause}; {remedy}") from None
