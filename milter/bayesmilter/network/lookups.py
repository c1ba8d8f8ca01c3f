"""The cache of DNS look-ups. A look-up is the few rounds of questions that a check needs about one name.

Look-ups run in the background. Reading a cached one is pure Python, and wakes no thread.
"""

import re
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from time import monotonic
from typing import TypeVar, cast

from bayesmilter.monitoring import metrics
from bayesmilter.network.records import Answer, Inquiry, RecordType

CACHED_LOOKUPS = 10_000  # of each kind
MAX_TEXTS, MAX_TEXT_LENGTH = 3, 2000  # of the records that are kept
MIN_TTL = 1.0
MAX_TTL = 3600.0
# A third round trip seldom changes an outcome, so the wait for it is brief.
BRIEF_WAIT_SECONDS = 0.25
TIMEOUTS_TO_GIVE_UP = 5  # in a row; then all waits are brief, until a look-up succeeds

_HOST_NAME = re.compile(r"(?=.{1,253}\Z)(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{0,62}")


class Latch:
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
        self.usable = self.settled = Latch()  # the first two round trips are over; all of them are
        self.complete = False  # every question that matters has had a real answer

    @staticmethod
    def can_ask(key: str) -> bool:
        return bool(_HOST_NAME.fullmatch(key))

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        """`kind` is A or AAAA, by the client's address."""
        raise NotImplementedError

    def _conclude(self, answers: list[Answer]) -> None:
        self.complete = not any(answer.failed for answer in answers)
        self.expires = monotonic() + min(max(min(answer.ttl for answer in answers), MIN_TTL), MAX_TTL)
        self.usable.set()


class TextLookup(Lookup):
    __slots__ = ("records",)

    def __init__(self) -> None:
        super().__init__()
        self.records: tuple[str, ...] = ()

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        [answer] = yield [(key, "TXT")]
        self.records = tuple(text for text in answer.records[:MAX_TEXTS] if len(text) <= MAX_TEXT_LENGTH)
        self._conclude([answer])


L = TypeVar("L", bound=Lookup)
Awaited = tuple[Lookup, Latch]  # with the one of its two latches that a check needs


class LookupCache:
    """Any thread may call it. `start` hands an inquiry to the resolver."""

    def __init__(self, start: Callable[[Inquiry], None]) -> None:
        self._start = start
        self._caches: dict[type, OrderedDict[tuple[str, bool], Lookup]] = defaultdict(OrderedDict)
        self._timeouts = 0

    def get(self, kind: type[L], key: str, ipv6: bool) -> L | None:
        """The look-up of `key`, started if need be. None if DNS cannot be asked about it."""
        cache = self._caches[kind]
        lookup = cache.get((key, ipv6))
        if lookup and lookup.complete:
            self._timeouts = 0
        if lookup is None or lookup.expires < monotonic():
            if not kind.can_ask(key):
                return None
            cache[key, ipv6] = lookup = kind()
            if len(cache) > CACHED_LOOKUPS:
                cache.popitem(last=False)
            self._start(lookup.inquire(key, "AAAA" if ipv6 else "A"))
        return cast(L, lookup)

    def wait(self, awaited: Sequence[Awaited], timeout: float, latest: float) -> bool:
        """Say whether it waited. The time runs from each look-up's own start, and to `latest` at most."""
        missing = [(lookup, latch) for lookup, latch in awaited if not latch.is_set]
        began, waited = monotonic(), False
        for lookup, latch in missing:
            is_brief = latch is not lookup.usable or self._timeouts >= TIMEOUTS_TO_GIVE_UP
            until = lookup.started + (min(timeout, BRIEF_WAIT_SECONDS) if is_brief else timeout)
            until = min(until, latest)
            if until > began:
                waited = True
                latch.wait(until)
        if waited:
            self._timeouts = 0 if any(lookup.complete for lookup, _ in awaited) else self._timeouts + 1
        return waited


def host_names(records: tuple[str, ...], limit: int) -> list[str]:
    names = [name for name in records if _HOST_NAME.fullmatch(name)]
    if len(names) > limit:
        metrics.LIMITS.add("dns_questions")
    return names[:limit]


def reverse_name(address: str) -> str:
    if ":" in address:
        return ip_address(address).reverse_pointer
    return ".".join([*reversed(address.split(".")), "in-addr.arpa"])  # a tenth of the time
