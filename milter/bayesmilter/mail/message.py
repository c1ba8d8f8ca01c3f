"""One `Message` for live and for stored mail, so that both give the same identity and evidence."""

import re
from hashlib import sha256

from msgspec import Struct

from bayesmilter.mail.addresses import first_address
from bayesmilter.mail.charsets import MAX_DECODED_HEADER, as_written, decode_header_value
from bayesmilter.mail.content import Content, plain_content, read_content
from bayesmilter.mail.domains import envelope_address
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES, MAX_HEADERS
from bayesmilter.mail.mime import MIME_FIELDS
from bayesmilter.mail.received import Client as Client
from bayesmilter.mail.received import first_untrusted_hop
from bayesmilter.mail.site import Site
from bayesmilter.mail.structured import MAX_STRUCTURED_BYTES
from bayesmilter.processes.limits import Fault

Header = tuple[str, bytes]  # a lower-case name and a raw value

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_GTUBE_BYTES = GTUBE.encode()
_IDENTITY_HEADERS = ("from", "to", "cc", "subject", "date", "message-id")
_IDENTITY_START, _IDENTITY_END = 16 << 10, 1 << 10  # how much of a body is digested
_MBOX_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:).*\n)?")
_HEADER = re.compile(rb"([!-9;-~]++)[ \t]*+:(.*+(?:\n[ \t].*+)*+)\n?")


class Envelope(Struct, frozen=True):
    sender: str | None  # "" is the null sender, and None is unknown
    recipients: tuple[str, ...]
    client: Client | None
    arrival: float | None
    own_lines: int = 0  # how many Received lines, from the top, the site has written


_UNKNOWN_ENVELOPE = Envelope(None, (), None, None)


class HeaderList:
    """A message's headers, within the limits. Past those, the few that say how to read it are still kept."""

    __slots__ = ("_bytes", "_missing", "is_cut", "kept", "names")

    def __init__(self) -> None:
        self.kept: list[Header] = []
        self.names: list[str] = []  # as they were written, which a signature may cover
        self.is_cut = False
        self._bytes = 0
        self._missing: set[str] = set()

    def add(self, written: str, value: bytes) -> None:
        name = written.lower()
        self._bytes += len(name) + len(value)
        if self._bytes <= MAX_HEADER_BYTES and len(self.kept) < MAX_HEADERS:
            self.kept.append((name, value))
            self.names.append(written)
            return
        if not self.is_cut:
            self.is_cut, self._missing = True, {*MIME_FIELDS, "from", "subject"} - dict(self.kept).keys()
        if name in self._missing:
            self._missing.remove(name)
            self.kept.append((name, value[:MAX_STRUCTURED_BYTES]))
            self.names.append(written)


class Message:
    """`fields` holds the first value of each header. `body` may have either kind of line end."""

    __slots__ = ("_content", "author", "body", "envelope", "fault", "fields", "headers", "limits_hit")

    def __init__(self, headers: list[Header], body: bytes, envelope: Envelope) -> None:
        self.headers = headers
        self.fields = dict(reversed(headers))
        self.author = first_address(self.fields.get("from", b""))
        self.envelope = envelope
        self.limits_hit: set[str] = set()
        self.set_body(body)
        self.fault: Fault | None = None
        self._content: Content | None = None

    def set_body(self, body: bytes) -> None:
        self.body = body
        if len(body) > MAX_BODY_BYTES:
            self.limits_hit.add("bytes")

    def fall_back(self, fault: Fault) -> None:
        """Reading it in full has failed, so read only its headers' beginnings and its body's plain text."""
        self.fault = fault
        self.fields = {name: value[:MAX_DECODED_HEADER] for name, value in self.fields.items()}
        self._content = plain_content(self.fields, self.body)
        if fault != "error":
            self.limits_hit.add(fault)

    def header(self, name: str) -> str:
        """The decoded text of the first header with this name, or ""."""
        return decode_header_value(self.fields.get(name, b""), self.raw_charset(name))

    def raw_charset(self, name: str) -> str:
        """Clients read a header's raw 8-bit bytes in the charset of the body."""
        return "" if self.fields.get(name, b"").isascii() else self.content.charset

    def values(self, name: str) -> list[bytes]:
        return header_values(self.headers, name)

    @property
    def content(self) -> Content:
        if self._content is None:
            self._content = read_content(self.fields, self.body, self.limits_hit)
        return self._content

    @property
    def identity(self) -> bytes:
        """A digest of what the sender wrote, the same in every mailbox."""
        fields, body = dict(reversed(self.headers)) if self.fault else self.fields, self.body
        written = b"\0".join([fields.get(name, b"") for name in _IDENTITY_HEADERS])
        # Twice the length is read, since half of it may be carriage returns.
        start = end = as_written(body[: 2 * _IDENTITY_START].decode("latin-1"))
        if len(body) > 2 * _IDENTITY_START:
            end = (
                "" if "bytes" in self.limits_hit else as_written(body[-4 * _IDENTITY_END :].decode("latin-1"))
            )
        text = f"\n{start[:_IDENTITY_START]}{end[-_IDENTITY_END:]}"
        return sha256(written.translate(None, b" \t\r\n") + text.encode("latin-1")).digest()[:16]

    @property
    def is_gtube(self) -> bool:
        return GTUBE in self.content.text or _GTUBE_BYTES in self.fields.get("subject", b"")

    @property
    def is_empty(self) -> bool:
        return not self.headers and not self.body.strip()


def header_values(headers: list[Header], name: str) -> list[bytes]:
    """The raw values of all headers with this name, from the top."""
    return [value for written, value in headers if written == name]


def stored_message(raw: bytes, site: Site, fault: Fault | None = None) -> Message:
    """A message from a mailbox, with the envelope that its delivery headers record."""
    separator = _MBOX_SEPARATOR.match(raw)
    assert separator  # it matches the empty string
    end = separator.end()
    headers = HeaderList()
    # As in Postfix, the first line that is no header begins the body.
    while found := _HEADER.match(raw, end):
        end = found.end()
        headers.add(found[1].decode(), found[2])
    end += 2 if raw.startswith(b"\r\n", end) else raw.startswith(b"\n", end)
    message = Message(headers.kept, raw[end : end + MAX_BODY_BYTES + 1], _UNKNOWN_ENVELOPE)
    message.envelope = _recorded_envelope(message, site)
    if headers.is_cut:
        message.limits_hit.add("headers")
    if fault:
        message.fall_back(fault)
    return message


def _recorded_envelope(message: Message, site: Site) -> Envelope:
    fields = message.fields
    sender = envelope_address(fields["return-path"]) if "return-path" in fields else None
    recipient = envelope_address(fields.get("x-original-to") or fields.get("delivered-to", b""))
    recipients = (recipient,) if recipient else ()
    if hop := first_untrusted_hop(message.values("received"), site):
        return Envelope(sender, recipients, hop.client, hop.arrival, hop.own_lines)
    return Envelope(sender, recipients, None, None)
