"""Sends mail to a milter or to Postfix, one connection a message, and measures what it costs the filter."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bayesmilter.mail.message import stored_message
from bayesmilter.mail.received import first_untrusted_hop
from bayesmilter.mail.site import Site
from benchmarks.meters import cpu_seconds, family, pss_mib, timed
from benchmarks.resolver import SELECTOR
from rigs.mail_server import Smtp
from rigs.milter_client import Connection, Wire
from rigs.signing import key

SETTLE_SECONDS = 1.0  # what a filter does after its answer, such as writing its journal, counts too
CLIENT = "203.0.113.7"
_ADDED_AT_DELIVERY = (b"return-path", b"delivered-to", b"x-original-to")
_SIGNING_HEADERS = (b"dkim-", b"arc-", b"authentication-results")
_SIGNED = [b"from", b"to", b"subject", b"date", b"message-id", b"content-type"]
_PLAIN_ADDRESS = re.compile(r"\w[\w.+=-]*@[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+", re.ASCII)


class Filter(NamedTuple):
    address: str
    pids: list[int]
    header: str  # which shows that a message was judged


class Delivery(NamedTuple):
    """A stored message as it once arrived."""

    address: str
    host: str
    sender: str
    wire: Wire

    @classmethod
    def of(cls, raw):
        envelope, wire = stored_message(raw, Site()).envelope, Wire.of(raw)
        kept = [field for field in wire.headers if field[0].lower() not in _ADDED_AT_DELIVERY]
        for hop in [field for field in kept if field[0].lower() == b"received"] if envelope.client else ():
            kept.remove(hop)
            if first_untrusted_hop([hop[1]], Site()):
                break
        address, name = (envelope.client.address, envelope.client.name) if envelope.client else (CLIENT, "")
        sender = envelope.sender if _PLAIN_ADDRESS.fullmatch(envelope.sender or "") else "news@example.net"
        return cls(address, name or f"[{address}]", sender, Wire(kept, wire.body))

    def from_stranger(self, number):
        """From a domain and an address that no other number has."""
        address, sender = "198.18.{}.{}".format(*number.to_bytes(2)), f"news@stranger{number}.com"
        host = f"[{address}]" if self.host.startswith("[") else f"mx.stranger{number}.com"
        headers = [(n, f" <{sender}>".encode() if n.lower() == b"from" else v) for n, v in self.wire.headers]
        return Delivery(address, host, sender, Wire(headers, self.wire.body))

    def signed(self):
        """By its sender's domain, in place of any signatures that it had."""
        headers = [each for each in self.wire.headers if not each[0].lower().startswith(_SIGNING_HEADERS)]
        raw = self._replace(wire=Wire(headers, self.wire.body)).raw
        domain = self.sender.partition("@")[2]
        return self._replace(wire=Wire.of(key(SELECTOR).sign(raw, domain, include_headers=_SIGNED)))

    @property
    def raw(self):
        return b"".join(b"%b:%b\n" % field for field in self.wire.headers) + b"\n" + self.wire.body

    def to_milter(self, milter, pause=0):
        with Connection(milter.address, self.address, self.host) as connection:
            assert not connection.begin(self.sender)
            if pause:
                time.sleep(pause)
            outcome = connection.finish(self.wire)
        assert outcome.header(milter.header), outcome
        return outcome

    def to_postfix(self, postfix):
        """From CLIENT, since XCLIENT would open a second connection to the milter."""
        with Smtp("127.0.0.1", postfix.port, "mx.example.net", source_address=(CLIENT, 0)) as session:
            session.ehlo()
            reply = session.submit(self.raw, self.sender)
        assert reply.code == 250, reply


def latencies(send, deliveries, connections):
    with ThreadPoolExecutor(connections) as pool:
        return list(pool.map(lambda delivery: timed(send, delivery), deliveries))


def cost(send, deliveries, connections, pids):
    cpu, began = cpu_seconds(pids), time.perf_counter()
    seconds = sorted(latencies(send, deliveries, connections))
    wall = time.perf_counter() - began
    time.sleep(SETTLE_SECONDS)
    return {
        "rate": len(seconds) / wall,
        "cpu": 1000 * (cpu_seconds(pids) - cpu) / len(seconds),
        "p99": 1000 * seconds[len(seconds) * 99 // 100],
        "pss": pss_mib(family(pids)),
    }
