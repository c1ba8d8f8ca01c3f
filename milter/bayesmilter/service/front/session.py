"""What one connection from the mail server has told us. Pure Python, since libmilter's threads run it."""

from io import BytesIO
from time import time

from msgspec import Struct, field
from msgspec.structs import astuple

from bayesmilter.mail.domains import envelope_address
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_RECIPIENTS
from bayesmilter.mail.message import Client, Envelope, HeaderList, Message, header_values
from bayesmilter.mail.received import Hop, first_untrusted_hop
from bayesmilter.mail.site import Site

PROBABILITY_HEADER = "X-Spam-Probability"
VERDICT_HEADER = "X-Spam-Verdict"
FLAG_HEADER = "X-Spam-Flag"
HOLD_HEADER = "X-Spam-Hold"  # marks a queue file as ours to release
OWN_HEADERS = {name.lower(): name for name in (PROBABILITY_HEADER, VERDICT_HEADER, FLAG_HEADER, HOLD_HEADER)}


class Transaction(Struct):
    """One message, collected from MAIL to its end."""

    sender: str
    authenticated: bool
    recipients: list[str] = []
    headers: HeaderList = field(default_factory=HeaderList)
    body: BytesIO = field(default_factory=BytesIO)  # hands its bytes over without a copy
    own_headers: dict[str, int] = {}  # how many copies of each came with it
    limits_hit: set[str] = set()

    def add_recipient(self, raw: bytes) -> None:
        if len(self.recipients) < MAX_RECIPIENTS:
            self.recipients.append(envelope_address(raw))
        else:
            self.limits_hit.add("recipients")

    def add_header(self, name: str, value: bytes) -> None:
        name = name.lower()
        if own := OWN_HEADERS.get(name):
            self.own_headers[own] = self.own_headers.get(own, 0) + 1
        self.headers.add(name, value)

    def add_chunk(self, chunk: bytes) -> None:
        if self.body.tell() <= MAX_BODY_BYTES:  # a little more shows the Message that it was cut
            self.body.write(chunk)


class Session:
    __slots__ = ("address", "helo", "name", "no_reply", "transaction")

    def __init__(self, no_reply: int) -> None:
        self.no_reply = no_reply  # what libmilter wants back from an event that needs no answer
        self.address = ""  # stays empty for mail that came over no network
        self.name = ""
        self.helo = ""
        self.transaction: Transaction | None = None

    def is_relay(self, site: Site) -> bool:
        return not self.address or site.trusts(self.address)

    def announced(self, sender: str, site: Site) -> Message:
        """What is known at MAIL, for starting the look-ups. A relay's own name is not worth one."""
        name = self.name or (self.address if self.is_relay(site) else "")
        client = Client(self.address, name, self.helo) if self.address else None
        return Message([], b"", Envelope(sender, (), client, None))

    def message(self, transaction: Transaction, site: Site) -> tuple[Message, str]:
        """With the address to judge, which lies behind any trusted relays and may be unknown."""
        hop: Hop | None = Hop(Client(self.address, self.name, self.helo), time())
        if self.is_relay(site):
            hop = first_untrusted_hop(header_values(transaction.headers.kept, "received"), site)
        client, arrival, own_lines = astuple(hop) if hop else (None, None, 0)
        envelope = Envelope(transaction.sender, tuple(transaction.recipients), client, arrival, own_lines)
        with transaction.body:
            message = Message(transaction.headers.kept, transaction.body.getvalue(), envelope)
        message.limits_hit |= transaction.limits_hit
        if transaction.headers.is_cut:
            message.limits_hit.add("headers")
        return message, client.address if client else "" if hop else self.address
