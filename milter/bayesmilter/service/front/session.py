"""What one connection from the mail server has told us. Pure Python, since libmilter's threads run it."""

from io import BytesIO
from time import time

from msgspec import Struct, field
from msgspec.structs import astuple

from bayesmilter.mail.authentication import is_from
from bayesmilter.mail.domains import envelope_address
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_RECIPIENTS
from bayesmilter.mail.message import Client, Envelope, HeaderList, Message, header_values
from bayesmilter.mail.received import Hop, first_untrusted_hop
from bayesmilter.mail.site import Site
from bayesmilter.network.authentication import AUTHSERV_ID
from bayesmilter.network.checks import Inquiries

PROBABILITY_HEADER = "X-Spam-Probability"
VERDICT_HEADER = "X-Spam-Verdict"
FLAG_HEADER = "X-Spam-Flag"
HOLD_HEADER = "X-Spam-Hold"  # marks a queue file as ours to release
RESULTS_HEADER = "Authentication-Results"

_WATCHED_HEADERS = {
    name.lower(): name
    for name in (PROBABILITY_HEADER, VERDICT_HEADER, FLAG_HEADER, HOLD_HEADER, RESULTS_HEADER)
}


class Transaction(Struct):
    """One message, collected from MAIL to its end."""

    sender: str
    authenticated: bool
    recipients: list[str] = []
    headers: HeaderList = field(default_factory=HeaderList)
    body: BytesIO = field(default_factory=BytesIO)  # hands its bytes over without a copy
    copies: dict[str, int] = {}  # how many headers it has of each name that bayesmilter writes
    forged: list[tuple[str, int]] = []  # those to delete, each with its number among the headers of its name
    message: Message | None = None  # from the end of its headers
    client: str = ""  # the address to judge, which lies behind any trusted relays and may be unknown
    inquiries: Inquiries | None = None
    limits_hit: set[str] = set()

    def add_recipient(self, raw: bytes) -> None:
        if len(self.recipients) < MAX_RECIPIENTS:
            self.recipients.append(envelope_address(raw))
        else:
            self.limits_hit.add("recipients")

    def add_header(self, name: str, value: bytes) -> None:
        if own := _WATCHED_HEADERS.get(name.lower()):
            self.copies[own] = index = self.copies.get(own, 0) + 1
            if own != RESULTS_HEADER or is_from(value, AUTHSERV_ID):
                self.forged.append((own, index))
        self.headers.add(name, value)

    def add_chunk(self, chunk: bytes) -> None:
        if self.body.tell() <= MAX_BODY_BYTES:  # a little more shows the Message that it was cut
            self.body.write(chunk)


class Session:
    __slots__ = ("address", "has_leading_space", "helo", "name", "no_reply", "transaction")

    def __init__(self, no_reply: int, has_leading_space: bool) -> None:
        self.has_leading_space = has_leading_space  # header values keep the space after the colon, both ways
        self.no_reply = no_reply  # what libmilter wants back from an event that needs no answer
        self.address = ""  # stays empty for mail that came over no network
        self.name = ""
        self.helo = ""
        self.transaction: Transaction | None = None

    def is_relay(self, site: Site) -> bool:
        return not self.address or site.trusts(self.address)

    def announced(self, sender: str, site: Site) -> Envelope | None:
        """What is known at MAIL. Behind a relay that does not include the client."""
        return (
            None
            if self.is_relay(site)
            else Envelope(sender, (), Client(self.address, self.name, self.helo), None)
        )

    def end_headers(self, transaction: Transaction, site: Site) -> Message:
        hop: Hop | None = Hop(Client(self.address, self.name, self.helo), time())
        if self.is_relay(site):
            hop = first_untrusted_hop(header_values(transaction.headers.kept, "received"), site)
        client, arrival, own_lines = astuple(hop) if hop else (None, None, 0)
        envelope = Envelope(transaction.sender, tuple(transaction.recipients), client, arrival, own_lines)
        transaction.message = message = Message(transaction.headers.kept, b"", envelope)
        transaction.client = client.address if client else "" if hop else self.address
        message.limits_hit |= transaction.limits_hit
        if transaction.headers.is_cut:
            message.limits_hit.add("headers")
        return message
