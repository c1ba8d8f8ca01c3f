"""Sends the GTUBE test message through the running milter, as a mail server on loopback would."""

import socket
import struct
from collections.abc import Iterator

from bayesmilter.checks.result import CheckResult, failure, ok, warning
from bayesmilter.config.settings import Config
from bayesmilter.mail.message import GTUBE
from bayesmilter.mta.config_lines import answer_seconds, reachable_endpoint

PROTOCOL_VERSION = 6
EVERY_ACTION = 0x1FF
NO_OPTIONS = 0  # so the milter takes every event, and answers each
MAX_PACKET_BYTES = 65536
FINAL_REPLIES = (b"O", b"a", b"c", b"d", b"r", b"t", b"y")
ADDED_HEADER = b"h"
CONVERSATION = (
    b"O" + struct.pack("!III", PROTOCOL_VERSION, EVERY_ACTION, NO_OPTIONS),
    b"Clocalhost\x004\x00\x00127.0.0.1\x00",
    b"Hlocalhost\x00",
    b"M<>\x00",
    b"R<postmaster@localhost>\x00",
    b"T",
    b"LSubject\x00A test message from bayesmilter check\x00",
    b"N",
    b"B" + GTUBE.encode() + b"\r\n",
    b"E",
)
READ_THE_LOG = "its log says why: journalctl -u bayesmilter"


def check_milter(config: Config, *, is_called: bool, sends_mail: bool = True) -> Iterator[CheckResult]:
    """`is_called`: a mail server on this machine relies on the milter."""
    address = config.milter.listen
    try:
        if not sends_mail:
            _converse(config, CONVERSATION[:1])
            yield ok(f"the milter at {address} answers")
            return
        verdict = _converse(config, CONVERSATION).get(b"X-Spam-Verdict", b"none").decode(errors="replace")
    except (ConnectionRefusedError, FileNotFoundError):
        report = failure if is_called else warning
        yield report(f"the milter is not running at {address}", "start it: systemctl start bayesmilter")
    except PermissionError:
        yield warning(f"this user may not open {address}, so the milter was not tested", "run this as root")
    except OSError as error:
        yield failure(f"no milter answers at {address}: {error.strerror or error}", READ_THE_LOG)
    else:
        if verdict == "spam":
            yield ok(f"the milter at {address} marked the test message as spam")
        elif verdict in ("skipped", "ham"):
            yield ok(f"the milter at {address} answers, and its config exempts the test message ({verdict})")
        else:
            yield failure(
                f"the milter at {address} gave the test message the verdict {verdict}", READ_THE_LOG
            )


def _converse(config: Config, packets: tuple[bytes, ...]) -> dict[bytes, bytes]:
    """The headers that the milter adds."""
    headers = {}
    with _connect(config) as stream, stream.makefile("rb") as replies:
        for packet in packets:
            stream.sendall(len(packet).to_bytes(4) + packet)
            reply = b""
            while reply[:1] not in FINAL_REPLIES:
                length = int.from_bytes(replies.read(4))
                if not 0 < length <= MAX_PACKET_BYTES:
                    raise OSError("it hung up, or speaks another protocol")
                reply = replies.read(length)
                if reply[:1] == ADDED_HEADER:
                    name, _, value = reply[1:].partition(b"\0")
                    headers[name] = value.strip(b" \0")
    return headers


def _connect(config: Config) -> socket.socket:
    endpoint, seconds = reachable_endpoint(config.milter.endpoint), answer_seconds(config)
    if not isinstance(endpoint, str):
        return socket.create_connection((endpoint.host, endpoint.port), seconds)
    with socket.socket(socket.AF_UNIX) as stream:
        stream.settimeout(seconds)
        stream.connect(endpoint)
        return stream.dup()
