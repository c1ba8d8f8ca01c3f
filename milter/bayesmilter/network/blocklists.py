"""DNS blocklists (RFC 5782). A list counts only while its test entries answer as they should."""

from collections.abc import Iterable
from functools import lru_cache
from math import exp

from bayesmilter.config.blocklists import Blocklist
from bayesmilter.config.rules import networks_of
from bayesmilter.mail.domains import organisation_of, registered_domain
from bayesmilter.network.lookups import Lookup, reverse_name
from bayesmilter.network.query import Query
from bayesmilter.network.records import Answer, Inquiry, RecordType
from bayesmilter.network.spf import checked_domain

MAX_LINK_DOMAINS = 8
OUTCOMES = ("not_listed", "listed", "listed_twice")
LIKELIHOODS = ((1.0, exp(3.0)), (1.0, exp(4.5)))  # only the ratios count


class AddressLookup(Lookup):
    __slots__ = ("answer",)

    def __init__(self) -> None:
        super().__init__()
        self.answer = Answer("timeout")

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        [self.answer] = yield [(key, "A")]
        self._conclude([self.answer])


def check_client(query: Query) -> int:
    if (
        not query.config.blocklists
        or query.client is None
        or query.config.site.is_inside(query.client.address)
    ):
        return 0
    return _count_listings(query, "ip", [query.client.address])


def check_domains(query: Query) -> int:
    if not query.config.blocklists:
        return 0
    envelope = query.message.envelope
    domains = {
        registered_domain(checked_domain(envelope)),
        organisation_of(query.message.author),
        *query.link_domains,
    }
    return _count_listings(
        query, "domain", filter(Lookup.can_ask, domains - query.config.site.own_domains(envelope.recipients))
    )


def probe_names(written: Blocklist) -> tuple[str, str]:
    """The name that must be listed, and the one that must not."""
    blocklist = _completed(written)
    absent = "127.0.0.1" if blocklist.kind == "ip" else "invalid"
    return _name(blocklist, blocklist.test_entry), _name(blocklist, absent)


def problem_of(written: Blocklist, present: Answer, absent: Answer) -> str:
    """Why the list is not to be used, by the answers for its `probe_names`; or ""."""
    if present.failed or absent.failed:
        return "it does not answer"
    if absent.records:
        return "it lists everything, or refuses this resolver"
    return (
        ""
        if _says_listed(_completed(written), present)
        else "it lacks its test entry, so it is dead or refuses this resolver"
    )


def _count_listings(query: Query, kind: str, entries: Iterable[str]) -> int:
    entries, count = list(entries), 0
    for written in query.config.blocklists:
        blocklist = _completed(written)
        if blocklist.kind == kind:
            present, absent = (_answer(query, name) for name in probe_names(written))
            answers = [_answer(query, _name(blocklist, entry)) for entry in entries]
            count += any(_says_listed(blocklist, each) for each in answers) and not problem_of(
                written, present, absent
            )
    return min(count, len(OUTCOMES) - 1)


def _answer(query: Query, name: str) -> Answer:
    lookup = query.wait_for(AddressLookup, name)
    return lookup.answer if lookup else Answer("failure")


def _says_listed(blocklist: Blocklist, answer: Answer) -> bool:
    is_refusal = any(
        code.startswith("127.255.255.") or not code.startswith("127.") for code in answer.records
    )
    return not is_refusal and any(code in networks_of(blocklist.codes) for code in answer.records)


def _name(blocklist: Blocklist, entry: str) -> str:
    prefix = reverse_name(entry).rsplit(".", 2)[0] if blocklist.kind == "ip" else entry
    return f"{prefix}.{blocklist.zone}"


_completed = lru_cache(maxsize=64)(Blocklist.completed)
