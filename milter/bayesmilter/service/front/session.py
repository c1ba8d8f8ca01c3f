"""What one connection from the mail server has told us. Pure Python, since libmilter's threads run it."""

from io import BytesIO
from time import time

from msgspec import Struct, field

from bayesmilter.config.settings import Config
from bayesmilter.mail.addresses import first_address
from bayesmilter.mail.domains import canonical_domain, domain_of, envelope_address
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES, MAX_HEADERS, MAX_RECIPIENTS
from bayesmilter.mail.message import Client, Envelope, Header, header_values
from bayesmilter.mail.received import first_untrusted_hop
from bayesmilter.network.lookups import DnsChecks, DomainLookup, NameLookup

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
    headers: list[Header] = []
    header_bytes: int = 0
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
        self.header_bytes += len(name) + len(value)
        if self.header_bytes <= MAX_HEADER_BYTES and len(self.headers) < MAX_HEADERS:
            self.headers.append((name, value))
        else:
            self.limits_hit.add("headers")

    def add_chunk(self, chunk: bytes) -> None:
        if self.body.tell() <= MAX_BODY_BYTES:  # a little more shows the Message that it was cut
            self.body.write(chunk)

    def take_body(self) -> bytes:
        with self.body:
            return self.body.getvalue()

    def values(self, name: str) -> list[bytes]:
        return header_values(self.headers, name)


class Arrival(Struct, frozen=True):
    """How a message reached the site, and the look-ups about that."""

    envelope: Envelope
    address: str  # the client's that is judged, or else the one that connected
    relayed: bool
    client_name: NameLookup | None = None
    sender_domain: DomainLookup | None = None


class Session:
    __slots__ = ("_dns", "address", "helo", "name", "no_reply", "transaction")

    def __init__(self, dns: DnsChecks, no_reply: int) -> None:
        self._dns = dns
        self.no_reply = no_reply  # what libmilter wants back from an event that needs no answer
        self.address = ""  # stays empty for mail that came over no network
        self.name = ""
        self.helo = ""
        self.transaction: Transaction | None = None

    def look_ahead(self, sender: str, config: Config) -> None:
        """Start the look-ups that the message's end will need."""
        if self.address:
            client = Client(self.address, self.name, self.helo)
            self._dns.domain(_sender_domain(sender, client), client.address)
            if not client.name and not config.site.trusts(client.address):
                self._dns.name(client)

    def arrival(self, transaction: Transaction, config: Config) -> Arrival:
        """Find the client to judge, which lies behind any trusted relays, and wait for DNS if need be."""
        sender, recipients = transaction.sender, tuple(transaction.recipients)
        relayed = not self.address or config.site.trusts(self.address)
        if not relayed:
            client = Client(self.address, self.name, self.helo)
            envelope = Envelope(sender, recipients, client, time())
        elif hop := first_untrusted_hop(transaction.values("received"), config.site):
            client = hop.client
            envelope = Envelope(sender, recipients, client, hop.arrival)
        else:
            return Arrival(Envelope(sender, recipients, None, None), self.address, relayed)
        name = self._dns.name(client)
        domain = self._dns.domain(_sender_domain(sender, client), client.address)
        if (name and not name.settled.is_set) or (domain and not domain.settled.is_set):
            # Nobody waits for From's domain, but its answer may come meanwhile.
            for author in transaction.values("from")[:1]:
                self._dns.domain(domain_of(first_address(author)), client.address)
            self._dns.wait(client, name, domain)
        return Arrival(envelope, client.address, relayed, name, domain)


def _sender_domain(sender: str, client: Client) -> str:
    """The null sender answers for its HELO name (RFC 7208, 2.4)."""
    return domain_of(sender) if sender else canonical_domain(client.helo)
