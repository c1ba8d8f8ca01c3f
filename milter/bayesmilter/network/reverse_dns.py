"""Does the client's address have a name that leads back to it?"""

from enum import IntEnum

from bayesmilter.network.lookups import Lookup, host_names, reverse_name
from bayesmilter.network.query import Query
from bayesmilter.network.records import Inquiry, RecordType

MAX_CLIENT_NAMES = 4


class NameCheck(IntEnum):
    """The client's reverse DNS."""

    NO_ANSWER = 0
    CONFIRMED = 1
    UNCONFIRMED = 2  # a PTR whose name does not lead back to the client
    NO_NAME = 3


LIKELIHOODS = ((0.90, 0.75), (0.05, 0.10), (0.05, 0.15))


class NameLookup(Lookup):
    """A client's forward-confirmed name (RFC 8601, 3)."""

    __slots__ = ("check", "name")

    def __init__(self) -> None:
        super().__init__()
        self.check = NameCheck.NO_ANSWER
        self.name = ""

    @staticmethod
    def can_ask(key: str) -> bool:
        return True

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        [pointers] = yield [(reverse_name(key), "PTR")]
        names = host_names(pointers.records, MAX_CLIENT_NAMES)
        forward = yield [(name, kind) for name in names]
        self.name = next(
            (name for name, found in zip(names, forward, strict=True) if key in found.records), ""
        )
        if self.name:
            self.check = NameCheck.CONFIRMED
        elif not any(answer.failed for answer in (pointers, *forward)):
            self.check = NameCheck.UNCONFIRMED if pointers.records else NameCheck.NO_NAME
        self._conclude([pointers, *forward])


def check(query: Query) -> NameCheck:
    if query.client is None:
        return NameCheck.NO_ANSWER
    if query.client.name:  # the mail server has confirmed it
        return NameCheck.CONFIRMED
    lookup = query.wait_for(NameLookup, query.client.address)
    return lookup.check if lookup else NameCheck.NO_ANSWER


def confirmed_name(query: Query) -> tuple[str, NameCheck]:
    """The client's name, or "", as far as it is known by now."""
    assert query.client
    if query.client.name:
        return query.client.name, NameCheck.CONFIRMED
    lookup = query.lookup(NameLookup, query.client.address)
    return (lookup.name, lookup.check) if lookup else ("", NameCheck.NO_ANSWER)
