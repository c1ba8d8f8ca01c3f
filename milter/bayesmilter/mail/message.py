"""One `Message` for live and for stored mail, so that both give the same identity and evidence."""

import re
from hashlib import sha256

from msgspec import Struct

from bayesmilter.mail.addresses import first_address
from bayesmilter.mail.decoding import decode_header_value
from bayesmilter.mail.domains import envelope_address
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES, MAX_HEADERS
from bayesmilter.mail.mime import Content, read_content
from bayesmilter.mail.received import Client as Client
from bayesmilter.mail.received import first_untrusted_hop
from bayesmilter.mail.site import Site

Header = tuple[str, bytes]

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_IDENTITY_HEADERS = ("from", "to", "cc", "subject", "date", "message-id")
_NAME = rb"[!-9;-~]++"
# As in Postfix, the first line that is no header begins the body.
_HEADER_BLOCK = re.compile(rb"(?:%s[ \t]*+:.*+(?:\n[ \t].*+)*+(?:\n|\Z))*+" % _NAME)
_HEADER_END = re.compile(rb"\n(?![ \t])")
_MBOX_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:).*\n)?")
_QUOTED_FROM = re.compile(rb"^>+From ", re.MULTILINE)


class Envelope(Struct, frozen=True):
    sender: str | None  # "" is the null sender, and None is unknown
    recipients: tuple[str, ...]
    client: Client | None
    arrival: float | None


class Message:
    """`fields` holds the first raw value under each lower-case header name. `body` has LF line ends."""

    __slots__ = ("_content", "author", "body", "envelope", "fields", "headers", "limits_hit")

    def __init__(self, headers: list[Header], body: bytes, envelope: Envelope) -> None:
        self.headers = headers
        self.fields = {name.lower(): value for name, value in reversed(headers)}
        self.author = first_address(self.fields.get("from", b""))
        self.envelope = envelope
        self.limits_hit: set[str] = set()
        if len(body) > MAX_BODY_BYTES:
            self.limits_hit.add("bytes")
        self.body = _normalised(body[:MAX_BODY_BYTES])
        self._content: Content | None = None

    def header(self, name: str) -> str:
        """The decoded text of the first header with this lower-case name, or ""."""
        return decode_header_value(self.fields.get(name, b""))

    def values(self, name: str) -> list[bytes]:
        """The raw values of all headers with this lower-case name, from the top."""
        return [value for written, value in self.headers if written.lower() == name]

    @property
    def content(self) -> Content:
        if self._content is None:
            self._content = read_content(self.fields, self.body, self.limits_hit)
        return self._content

    @property
    def identity(self) -> bytes:
        """A digest of what the sender wrote, the same in every mailbox."""
        fields = self.fields
        written = b"\0".join([fields.get(name, b"") for name in _IDENTITY_HEADERS])
        digest = sha256(written.translate(None, b" \t\r\n") + b"\n")
        digest.update(self.body)
        return digest.digest()[:16]

    @property
    def is_gtube(self) -> bool:
        return GTUBE in self.content.text or GTUBE.encode() in self.fields.get("subject", b"")


def live_message(headers: list[Header], body: bytes, envelope: Envelope) -> Message:
    """A message as libmilter hands it over."""
    return Message(headers, body, envelope)


def stored_message(raw: bytes, site: Site) -> Message:
    """A message from a mailbox, with the envelope that its delivery headers record."""
    separator = _MBOX_SEPARATOR.match(raw)
    assert separator  # it matches the empty string
    start = separator.end()
    block = _HEADER_BLOCK.match(raw, start)
    assert block
    end = block.end()
    head = raw[start : min(end, start + MAX_HEADER_BYTES)].replace(b"\r\n", b"\n")
    lines = _HEADER_END.split(head, MAX_HEADERS)
    split = [line.partition(b":") for line in lines[:MAX_HEADERS] if line]
    headers = [(name.rstrip().decode(), value) for name, _, value in split]
    blank_line = 2 if raw.startswith(b"\r\n", end) else raw.startswith(b"\n", end)
    body = raw[end + blank_line : end + blank_line + MAX_BODY_BYTES + 1]
    message = Message(headers, body, Envelope(None, (), None, None))
    if end - start > MAX_HEADER_BYTES or any(lines[MAX_HEADERS:]):
        message.limits_hit.add("headers")
    message.envelope = _recorded_envelope(message, site)
    return message


def _recorded_envelope(message: Message, site: Site) -> Envelope:
    fields = message.fields
    sender = envelope_address(fields["return-path"]) if "return-path" in fields else None
    recipient = envelope_address(fields.get("x-original-to") or fields.get("delivered-to", b""))
    recipients = (recipient,) if recipient else ()
    if hop := first_untrusted_hop(message.values("received"), site):
        return Envelope(sender, recipients, hop.client, hop.arrival)
    return Envelope(sender, recipients, None, None)


def _normalised(body: bytes) -> bytes:
    """Undo what transport and mailboxes do: line ends, mbox quoting and final blank lines."""
    if b"\r" in body:
        body = body.translate(None, b"\r")
    if b">From " in body:
        body = _QUOTED_FROM.sub(b"From ", body)
    return body.rstrip()
