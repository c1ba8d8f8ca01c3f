"""Frames of bytes over a socket between two of the program's processes."""

import socket
from struct import Struct
from time import monotonic

_LENGTHS = Struct("<II")
_FIRST_READ = 1 << 16


def send_frame(channel: socket.socket, head: bytes, body: bytes = b"", until: float = float("inf")) -> None:
    """`body` is not copied. Raises OSError; after `until`, on the monotonic clock, TimeoutError."""
    pieces: list[bytes | memoryview] = [_LENGTHS.pack(len(head), len(body)) + head, body]
    while pieces:
        sent = 0
        try:
            sent = channel.sendmsg(pieces)
        except BlockingIOError:
            _check_time(until)
        while pieces and sent >= len(pieces[0]):
            sent -= len(pieces.pop(0))
        if sent:
            pieces[0] = memoryview(pieces[0])[sent:]


def receive_frame(channel: socket.socket, until: float = float("inf")) -> tuple[bytes, bytes]:
    """The peer sends nothing more until it is answered. Raises EOFError, and as `send_frame` does."""
    data = _receive(channel, _FIRST_READ, 0, until)
    data = _complete(channel, data, _LENGTHS.size, until)
    head_size, body_size = _LENGTHS.unpack_from(data)
    start = _LENGTHS.size + head_size
    data = _complete(channel, data, start, until)
    return data[_LENGTHS.size : start], _complete(channel, data[start : start + body_size], body_size, until)


def wake_every(channel: socket.socket, seconds: float) -> None:
    """Make a blocked call look at its `until` this often. Python's own timeout costs more system calls."""
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        channel.setsockopt(socket.SOL_SOCKET, option, Struct("ll").pack(0, int(seconds * 1e6)))


def _complete(channel: socket.socket, data: bytes, size: int, until: float) -> bytes:
    while len(data) < size:
        data += _receive(channel, size - len(data), socket.MSG_WAITALL, until)
    return data


def _receive(channel: socket.socket, size: int, flags: int, until: float) -> bytes:
    while True:
        try:
            data = channel.recv(size, flags)
        except BlockingIOError:
            _check_time(until)
        else:
            if not data:
                raise EOFError
            return data


def _check_time(until: float) -> None:
    if monotonic() >= until:
        raise TimeoutError
