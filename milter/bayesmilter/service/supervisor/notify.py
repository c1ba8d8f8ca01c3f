"""Tells systemd how the service is doing, as sd_notify(3) describes. Does nothing outside systemd."""

import os
import socket
from contextlib import suppress


def notify(*fields: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.sendto("\n".join(fields).encode(), socket.MSG_DONTWAIT, address)
