"""Does the client belong to the domain that it claims, and does its own name lead back to it?

Look-ups start early and run in the background. Reading a cached one is pure Python, and wakes no thread.
"""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from ipaddress import ip_address
from socket import AF_INET6, inet_pton
from time import monotonic
from typing import Generic, TypeVar

from bayesmilter.config.settings import Dns
from bayesmilter.mail.domains import registered_domain
from bayesmilter.mail.message import Client
from bayesmilter.monitoring import metrics
from bayesmilter.network.resolver import Answer, Inquiry, RecordType, Resolver
from bayesmilter.network.results import DomainCheck, Findings, NameCheck

CACHED_LOOKUPS = 5000  # of each kind, in each worker
MIN_TTL = 1.0
MAX_TTL = 3600.0
MAX_MX_HOSTS = 10  # as in RFC 7208, 4.6.4
MAX_SERVER_PTRS = 4
MAX_CLIENT_NAMES = 4
# A domain's PTRs take a third round trip and seldom change the outcome, so the wait for them is brief.
BRIEF_WAIT_SECONDS = 0.25
VAIN_WAITS_TO_GIVE_UP = 5  # in a row; then waits are brief too, until a look-up succeeds

_HOST_NAME = re.compile(r"(?=.{1,253}\Z)(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{0,62}")


class _Latch:
    """An event in a twentieth of the memory of `threading.Event`."""

    __slots__ = ("_lock", "is_set")

    def __init__(self) -> None:
        self.is_set = False
        self._lock = threading.Lock()
        self._lock.acquire()

    def set(self) -> None:
        self.is_set = True
        self._lock.release()

    def wait(self, until: float) -> None:
        if not self.is_set and self._lock.acquire(timeout=max(until - monotonic(), 0)):
            self._lock.release()


class Lookup:
    __slots__ = ("complete", "expires", "settled", "started", "usable")

    def __init__(self) -> None:
        self.started = monotonic()
        self.expires = self.started + MAX_TTL
        self.usable = self.settled = _Latch()  # the first two round trips are over; all of them are
        self.complete = False  # every question that matters has had a real answer

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        raise NotImplementedError

    def _conclude(self, answers: list[Answer]) -> None:
        self.complete = not any(answer.failed for answer in answers)
        self.expires = monotonic() + min(max(min(answer.ttl for answer in answers), MIN_TTL), MAX_TTL)
        self.usable.set()


class NameLookup(Lookup):
    """A client's forward-confirmed name (RFC 8601, 3)."""

    __slots__ = ("check", "name")

    def __init__(self) -> None:
        super().__init__()
        self.check = NameCheck.NO_ANSWER
        self.name = ""

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        [pointers] = yield [(_reverse(key), "PTR")]
        names = _host_names(pointers.records, MAX_CLIENT_NAMES)
        forward = yield [(name, kind) for name in names]
        self.name = next(
            (name for name, found in zip(names, forward, strict=True) if key in found.records), ""
        )
        if self.name:
            self.check = NameCheck.CONFIRMED
        elif not any(answer.failed for answer in (pointers, *forward)):
            self.check = NameCheck.UNCONFIRMED if pointers.records else NameCheck.NO_NAME
        self._conclude([pointers, *forward])


class DomainLookup(Lookup):
    """A domain's own and MX addresses of one family, and the registered domains of their names."""

    __slots__ = ("addresses", "exists", "networks", "owners")

    def __init__(self) -> None:
        super().__init__()
        self.exists = True
        self.addresses: tuple[str, ...] = ()
        self.networks: tuple[str, ...] = ()
        self.owners: tuple[str, ...] = ()
        self.settled = _Latch()

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        own, exchangers = yield [(key, kind), (key, "MX")]
        self.exists = not own.outcome == exchangers.outcome == "no_name"
        if self.exists and not (own.failed and exchangers.failed):
            self._learn(own.records, (key, *exchangers.records))
        hosts = yield [(host, kind) for host in _host_names(exchangers.records, MAX_MX_HOSTS)]
        self._learn([address for host in hosts for address in host.records], ())
        self._conclude([own, exchangers, *hosts])
        pointers = yield [(_reverse(address), "PTR") for address in self.addresses[:MAX_SERVER_PTRS]]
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


L = TypeVar("L", bound=Lookup)


class _Cache(Generic[L]):
    def __init__(self, new: Callable[[], L], resolver: Resolver) -> None:
        self._new = new
        self._resolver = resolver
        self.lookups: OrderedDict[tuple[str, bool], L] = OrderedDict()

    def get(self, key: str, address: str) -> L | None:
        """The look-up of `key` in the family of `address`, started if need be. None for no host name."""
        ipv6 = ":" in address
        lookup = self.lookups.get((key, ipv6))
        if lookup is None or lookup.expires < monotonic():
            if key != address and not _HOST_NAME.fullmatch(key):
                return None
            self.lookups[key, ipv6] = lookup = self._new()
            if len(self.lookups) > CACHED_LOOKUPS:
                self.lookups.popitem(last=False)
            self._resolver.start(lookup.inquire(key, "AAAA" if ipv6 else "A"))
        return lookup


class DnsChecks:
    """One worker's look-ups. Any thread may call it."""

    def __init__(self, settings: Dns) -> None:
        self._settings = settings
        self._resolver = Resolver(settings.nameservers)
        self._names = _Cache(NameLookup, self._resolver)
        self._domains = _Cache(DomainLookup, self._resolver)
        self._vain_waits = 0

    def reconfigure(self, settings: Dns) -> None:
        if settings.nameservers != self._settings.nameservers:
            self._resolver.use(settings.nameservers)
            self._names = _Cache(NameLookup, self._resolver)
            self._domains = _Cache(DomainLookup, self._resolver)
        self._settings = settings

    def name(self, client: Client) -> NameLookup | None:
        """None if the mail server has confirmed a name already."""
        if client.name or not self._settings.enabled:
            return None
        return self._names.get(client.address, client.address)

    def domain(self, domain: str, address: str) -> DomainLookup | None:
        return self._domains.get(domain, address) if self._settings.enabled and domain != address else None

    def wait(self, client: Client, name: NameLookup | None, sender: DomainLookup | None) -> None:
        """Wait for the answers that could change a message's findings.

        The time runs from a look-up's start, since libmilter may run several waiting callbacks in a row.
        """
        began = monotonic()
        brief = min(self._settings.timeout, BRIEF_WAIT_SECONDS)
        patience = brief if self._vain_waits >= VAIN_WAITS_TO_GIVE_UP else self._settings.timeout
        if sender and client.address in sender.addresses:
            sender = None
        lookups = [lookup for lookup in (name, sender) if lookup]
        waits = [(lookup.usable, lookup.started + patience) for lookup in lookups]
        if sender and (client.name or name):
            waits.append((sender.settled, sender.started + brief))
        pending = [(latch, until) for latch, until in waits if not latch.is_set and until > began]
        if pending:
            metrics.DNS_WAITS.add()
        for latch, until in pending:
            latch.wait(until)
        if any(lookup.complete for lookup in lookups):
            self._vain_waits = 0
        elif pending:
            self._vain_waits += 1


def findings_from(
    client: Client, name: NameLookup | None, sender: DomainLookup | None, author: DomainLookup | None
) -> Findings:
    """What the look-ups know by now."""
    if name:
        confirmed, name_check = name.name, name.check
    else:
        confirmed, name_check = client.name, NameCheck.CONFIRMED if client.name else NameCheck.NO_ANSWER
    by_sender = sender.check(client.address, confirmed, name_check) if sender else DomainCheck.NO_ANSWER
    if author is sender:
        return Findings(by_sender, by_sender, name_check)
    by_author = author.check(client.address, confirmed, name_check) if author else DomainCheck.NO_ANSWER
    return Findings(by_sender, by_author, name_check)


def _host_names(records: tuple[str, ...], limit: int) -> list[str]:
    names = [name for name in records if _HOST_NAME.fullmatch(name)]
    if len(names) > limit:
        metrics.LIMITS.add("dns_questions")
    return names[:limit]


def _reverse(address: str) -> str:
    return ip_address(address).reverse_pointer


def _network(address: str) -> str:
    """The /24 or /48 of an address."""
    return inet_pton(AF_INET6, address)[:6].hex() if ":" in address else address.rpartition(".")[0]
