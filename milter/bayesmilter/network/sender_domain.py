"""Does the client belong to the domain that the envelope sender claims, and to From's?"""

from collections.abc import Iterable
from enum import IntEnum
from socket import AF_INET6, inet_pton

from bayesmilter.mail.domains import domain_of, organisation_of, registered_domain
from bayesmilter.network.lookups import Latch, Lookup, host_names, reverse_name
from bayesmilter.network.query import Query
from bayesmilter.network.records import Inquiry, RecordType
from bayesmilter.network.reverse_dns import NameCheck, confirmed_name
from bayesmilter.network.spf import checked_domain

MAX_MX_HOSTS = 10  # as in RFC 7208, 4.6.4
MAX_SERVER_PTRS = 4


class DomainCheck(IntEnum):
    """How the client relates to a domain that the message claims."""

    NO_ANSWER = 0
    OWN_SERVER = 1  # an A, AAAA or MX address of the domain
    OWN_NAME = 2  # its confirmed name is under the domain, or that of its MX hosts or their PTRs
    OWN_NETWORK = 3  # in the /24 or /48 of one of the domain's addresses
    FOREIGN = 4
    NO_SUCH_DOMAIN = 5


SENDER_LIKELIHOODS = ((0.35, 0.13), (0.35, 0.17), (0.06, 0.05), (0.23, 0.57), (0.01, 0.08))
FROM_LIKELIHOODS = ((0.15, 0.09), (0.20, 0.13), (0.04, 0.03), (0.60, 0.71), (0.01, 0.04))


class DomainLookup(Lookup):
    """A domain's own and MX addresses of one family, and the registered domains of their names."""

    __slots__ = ("addresses", "exists", "networks", "owners")

    def __init__(self) -> None:
        super().__init__()
        self.exists = True
        self.addresses: tuple[str, ...] = ()
        self.networks: tuple[str, ...] = ()
        self.owners: tuple[str, ...] = ()
        self.settled = Latch()

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        own, exchangers = yield [(key, kind), (key, "MX")]
        self.exists = not own.outcome == exchangers.outcome == "no_name"
        if self.exists and not (own.failed and exchangers.failed):
            self._learn(own.records, (key, *exchangers.records))
        hosts = yield [(host, kind) for host in host_names(exchangers.records, MAX_MX_HOSTS)]
        self._learn([address for host in hosts for address in host.records], ())
        self._conclude([own, exchangers, *hosts])
        pointers = yield [(reverse_name(address), "PTR") for address in self.addresses[:MAX_SERVER_PTRS]]
        self._learn((), [name for pointer in pointers for name in pointer.records])
        self.settled.set()

    def check(self, address: str, name: str, name_check: NameCheck) -> DomainCheck:
        if address in self.addresses:
            return DomainCheck.OWN_SERVER
        if name and registered_domain(name) in self.owners:
            return DomainCheck.OWN_NAME
        if _network(address) in self.networks:
            return DomainCheck.OWN_NETWORK
        if not self.exists:
            return DomainCheck.NO_SUCH_DOMAIN
        # Any missing answer might have been the one that vouches for the client.
        known = self.complete and name_check is not NameCheck.NO_ANSWER
        return DomainCheck.FOREIGN if known else DomainCheck.NO_ANSWER

    def _learn(self, addresses: Iterable[str], names: Iterable[str]) -> None:
        self.addresses = tuple(dict.fromkeys((*self.addresses, *addresses)))
        self.networks = tuple(set(map(_network, self.addresses)))
        self.owners = tuple({*self.owners, *(registered_domain(name) for name in names if name)})


def check_sender(query: Query) -> DomainCheck:
    client = query.client
    if client is None:
        return DomainCheck.NO_ANSWER
    lookup = query.lookup(DomainLookup, checked_domain(query.message.envelope))
    if lookup is None:
        return DomainCheck.NO_ANSWER
    outcome = lookup.check(client.address, *confirmed_name(query))
    if outcome is not DomainCheck.OWN_SERVER:
        query.awaited += (lookup, lookup.usable), (lookup, lookup.settled)
    return outcome


def check_from(query: Query) -> DomainCheck:
    """No message waits for this answer alone."""
    client, author = query.client, query.message.author
    is_same = organisation_of(author) == organisation_of(query.message.envelope.sender or "")
    if client is None or (is_same and "sender_domain" in query.results):  # the same evidence again
        return DomainCheck.NO_ANSWER
    lookup = query.lookup(DomainLookup, domain_of(author))
    return lookup.check(client.address, *confirmed_name(query)) if lookup else DomainCheck.NO_ANSWER


def _network(address: str) -> str:
    """The /24 or /48 of an address."""
    return inet_pton(AF_INET6, address)[:6].hex() if ":" in address else address.rpartition(".")[0]
