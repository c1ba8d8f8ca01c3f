"""The mail server's side of the milter protocol (version 6).

It negotiates as Postfix does, leaves out the events that the milter declines and waits only for
the replies that the milter promised.
"""

import contextlib
import re
import struct
import time
from dataclasses import dataclass, field

from rigs.waiting import connect

CHUNK = 65535
EVERY_ACTION = 0x1FF
EVERY_OPTION = 0x1FFFFF
SKIP_EVENT = {b"C": 1, b"H": 2, b"M": 4, b"R": 8, b"B": 0x10, b"L": 0x20, b"N": 0x40, b"T": 0x200}
NO_REPLY = {b"L": 0x80, b"C": 0x1000, b"H": 0x2000, b"M": 0x4000, b"R": 0x8000, b"T": 0x10000,
            b"N": 0x40000, b"B": 0x80000}  # fmt: skip
LEADING_SPACE = 0x100000
VERDICTS = {b"a": "accept", b"c": "accept", b"r": "reject", b"t": "tempfail", b"d": "discard"}


@dataclass
class Wire:
    """A message split the way a mail server hands it over."""

    headers: list[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def of(cls, raw):
        head, _, body = raw.replace(b"\r\n", b"\n").replace(b"\0", b"").partition(b"\n\n")
        fields = re.findall(rb"^([!-9;-~]+):(.*(?:\n[ \t].*)*)", head, re.MULTILINE)
        return cls([(name, value[:60000]) for name, value in fields], body.replace(b"\n", b"\r\n"))


@dataclass
class Outcome:
    verdict: str = "accept"
    reply: str = ""
    added: list[tuple[str, str]] = field(default_factory=list)
    changed: list[tuple[str, int, str]] = field(default_factory=list)  # an empty value deletes
    quarantined: bool = False

    def header(self, name):
        """The value that the milter wrote under `name`, if any."""
        written = self.added + [(key, value) for key, _, value in self.changed if value]
        return next((value.strip() for key, value in written if key.lower() == name.lower()), None)


class Connection:
    """One SMTP client's connection to the milter at `unix:PATH` or `inet:HOST:PORT`.

    `host` is the client's confirmed name, or `[ADDRESS]` if it has none. `pause` is the seconds to
    wait after each command: past a millisecond, libmilter moves the connection to another thread.
    """

    def __init__(self, address, ip="203.0.113.7", host="mx.example.net", *, helo=None, macros=None,
                 pause=0.0, offer=EVERY_OPTION):  # fmt: skip
        self.socket = connect(address)
        self._reader = self.socket.makefile("rb")
        self._pause = pause
        self._pending = []
        self._put(b"O", struct.pack("!III", 6, EVERY_ACTION, offer))
        wishes = self._get()[1]
        self.options = struct.unpack("!III", wishes[:12])[2]
        name = "unknown" if host.startswith("[") else host
        on_request = {
            "{client_addr}": f"IPv6:{ip}" if ":" in ip else ip,
            "{client_name}": name,
            "{client_ptr}": name,
            "{client_resolve}": "FAIL" if name == "unknown" else "OK",
        }
        requested = {key: value for key, value in on_request.items() if key.encode() in wishes}
        defaults = {"j": "mx.example.org", "{daemon_name}": "smtpd", "v": "Postfix 3.7"}
        self._define(b"C", defaults | requested | (macros or {}))
        family = b"6" if ":" in ip else b"4"
        self._early = self._event(b"C", b"%s\0%s\x9c\x40%s\0" % (host.encode(), family, ip.encode()))
        self._early = self._early or self._event(b"H", _encode(helo or host) + b"\0")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def send(self, message, sender="news@example.net", recipients=("user@example.org",), *, login=None,
             queue_id="4F2A91C0DE"):  # fmt: skip
        """Hand over one message (bytes or a Wire) and return what the milter did with it."""
        return self.begin(sender, recipients, login=login) or self.finish(message, queue_id=queue_id)

    def begin(self, sender="news@example.net", recipients=("user@example.org",), *, login=None):
        """MAIL and RCPT. Returns an Outcome only if the milter has already decided."""
        if self._early:
            return self._early
        self._define(b"M", {"j": "mx.example.org"} | ({"{auth_authen}": login} if login else {}))
        events = [(b"M", b"<%s>\0" % _encode(sender))]
        events += [(b"R", b"<%s>\0" % _encode(recipient)) for recipient in recipients]
        outcome = self._events(events)
        if outcome:
            self.abort()
        return outcome

    def finish(self, message, *, queue_id="4F2A91C0DE", chunk=CHUNK):
        """DATA up to the verdict."""
        wire = Wire.of(message) if isinstance(message, bytes) else message
        events = [(b"T", b"")]
        for name, value in wire.headers:
            sent = value if self.options & LEADING_SPACE else value.removeprefix(b" ")
            events.append((b"L", b"%s\0%s\0" % (name, sent)))
        events.append((b"N", b""))
        events += [(b"B", wire.body[start : start + chunk]) for start in range(0, len(wire.body), chunk)]
        outcome = self._events(events)
        if not outcome or outcome.verdict == "skip":
            self._define(b"E", {"i": queue_id})
            self._put(b"E")
            outcome = self._final() or Outcome()
        self._put(b"A")
        return outcome

    def abort(self):
        self._put(b"A")
        self._flush()

    def close(self):
        with self.socket, self._reader, contextlib.suppress(OSError):
            self._put(b"Q")
            self._flush()

    def _events(self, events):
        for command, data in events:
            if outcome := self._event(command, data):
                return outcome
        self._flush()
        return None

    def _event(self, command, data):
        if self.options & SKIP_EVENT[command]:
            return None
        self._put(command, data)
        return None if self.options & NO_REPLY[command] else self._final()

    def _final(self):
        """Read up to a verdict. None stands for a bare 'continue'."""
        outcome = Outcome()
        while True:
            code, data = self._get()
            if code in (b"h", b"i", b"m"):
                name, value = data[0 if code == b"h" else 4 :].decode("latin-1").split("\0")[:2]
                if code == b"m":
                    outcome.changed.append((name, int.from_bytes(data[:4], "big"), value))
                else:
                    outcome.added.append((name, value))
            elif code == b"q":
                outcome.quarantined = True
            elif code == b"y":
                outcome.reply = data.rstrip(b"\0").decode("latin-1")
                outcome.verdict = "reject" if outcome.reply[0] == "5" else "tempfail"
                return outcome
            elif code == b"s":
                return Outcome("skip")
            elif code in VERDICTS:
                outcome.verdict = VERDICTS[code]
                return None if code == b"c" and outcome == Outcome() else outcome

    def _define(self, stage, macros):
        self._put(b"D", stage + b"".join(_encode(f"{key}\0{value}\0") for key, value in macros.items()))

    def _put(self, command, data=b""):
        self._pending.append(struct.pack("!I", len(data) + 1) + command + data)
        if self._pause:
            self._flush()
            time.sleep(self._pause)

    def _flush(self):
        if self._pending:
            self.socket.sendall(b"".join(self._pending))
            self._pending.clear()

    def _get(self):
        self._flush()
        packet = self._reader.read(int.from_bytes(self._reader.read(4), "big"))
        if not packet:
            raise ConnectionError("the milter closed the connection")
        return packet[:1], packet[1:]


def _encode(text):
    """Surrogate escapes let a test send bytes that are not UTF-8."""
    return text.encode(errors="surrogateescape")
