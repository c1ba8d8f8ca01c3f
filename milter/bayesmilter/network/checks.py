"""The table of network checks. The evidence, the model, the metrics, the log and `find` all follow it."""

from collections.abc import Callable, Container, Mapping, Sequence
from enum import IntEnum

from msgspec import Struct

from bayesmilter.config.settings import Config
from bayesmilter.mail.message import Envelope, Message
from bayesmilter.network import blocklists, dkim, dmarc, identity, replies, reverse_dns, sender_domain, spf
from bayesmilter.network.authentication import Published, ask_for_records
from bayesmilter.network.lookups import LookupCache
from bayesmilter.network.query import NetworkResults, Query


class NetworkCheck(Struct, frozen=True):
    """`run` must not wait. It is called after the headers, and again once its answers are in.

    A check without it needs the body or the model, so `scoring.py` supplies its outcome.
    """

    name: str
    node: str  # the part of the score that it adds to
    run: Callable[[Query], int] | None
    outcomes: Sequence[str | bool]  # by number, as they are shown. 0 counts for nothing
    likelihoods: Sequence[tuple[float, float]]  # the default chance of each further outcome in (ham, spam)
    is_dns: bool = True  # its weight is learned, and shares the ceiling of all DNS evidence
    metric: tuple[str, str] | None = None  # a counter's name and description
    is_early: bool = False  # it needs the envelope alone, so it starts at MAIL
    logged: bool = False
    floors: Mapping[int, float] = {}  # the least probability that an outcome leaves
    witnesses: Container[int] = ()  # the outcomes that speak for spam whatever the words


def _names(outcomes: type[IntEnum]) -> list[str]:
    return [outcome.name.lower() for outcome in outcomes]


# The numbers of rows and of outcomes are stored, so new ones go at the end.
CHECKS = (
    NetworkCheck(
        "sender_domain",
        "ip-given-sender",
        sender_domain.check_sender,
        _names(sender_domain.DomainCheck),
        sender_domain.SENDER_LIKELIHOODS,
        metric=("sender_domains_total", "Judged messages, by how the client relates to the sender's domain."),
        is_early=True,
        logged=True,
    ),
    NetworkCheck(
        "from_domain",
        "ip-given-sender",
        sender_domain.check_from,
        _names(sender_domain.DomainCheck),
        sender_domain.FROM_LIKELIHOODS,
    ),
    NetworkCheck(
        "client_name",
        "ip",
        reverse_dns.check,
        _names(reverse_dns.NameCheck),
        reverse_dns.LIKELIHOODS,
        metric=("client_names_total", "Judged messages, by the client's reverse DNS."),
        is_early=True,
    ),
    NetworkCheck(
        "answers_our_mail", "sender", replies.check, (False, True), replies.LIKELIHOODS, is_dns=False
    ),
    *(
        NetworkCheck(
            name,
            "sender",
            run,
            _names(outcomes),
            likelihoods,
            metric=(f"{name}_results_total", f"Judged messages, by their {name.upper()} result."),
            is_early=True,
            logged=True,
        )
        for name, run, outcomes, likelihoods in (
            ("spf", spf.check, spf.SpfResult, spf.LIKELIHOODS),
            ("dkim", None, dkim.DkimResult, dkim.LIKELIHOODS),
            ("dmarc", None, dmarc.DmarcResult, dmarc.LIKELIHOODS),
        )
    ),
    NetworkCheck("claim", "sender", None, _names(identity.Claim), ((1.0, 1.0),) * 2, is_dns=False),
    NetworkCheck(
        "sender_trust",
        "sender",
        None,
        _names(identity.SenderTrust),
        identity.TRUST_LIKELIHOODS,
        is_dns=False,
        metric=("sender_trust_total", "Judged messages, by how far From is believed."),
        floors=identity.TRUST_FLOORS,
        witnesses=(identity.SenderTrust.FORGED,),
    ),
    NetworkCheck(
        "impersonation",
        "sender",
        None,
        _names(identity.Impersonation),
        identity.IMPERSONATION_LIKELIHOODS,
        is_dns=False,
        floors=identity.IMPERSONATION_FLOORS,
    ),
    NetworkCheck(
        "written_to",
        "sender",
        replies.check_written_to,
        (False, True),
        replies.WRITTEN_TO_LIKELIHOODS,
        is_dns=False,
    ),
    *(
        NetworkCheck(
            name,
            node,
            run,
            blocklists.OUTCOMES,
            blocklists.LIKELIHOODS,
            is_dns=False,
            metric=(f"{name}_total", f"Judged messages, by whether {what} on a blocklist."),
            is_early=True,
            witnesses=(1, 2),
        )
        for name, node, run, what in (
            ("ip_blocklist", "ip", blocklists.check_client, "the client is"),
            ("domain_blocklist", "sender", blocklists.check_domains, "a sender's or a link's domain is"),
        )
    ),
)
NUMBERS = {check.name: number for number, check in enumerate(CHECKS)}
MAX_WAITS = 2  # an answer can call for one more look-up

_RUNS = [(check.name, check.run) for check in CHECKS if check.run]
_EARLY_RUNS = [check.run for check in CHECKS if check.run and check.is_early]


class Inquiries:
    """The checks of one message. `results` and `published` are what is known so far."""

    __slots__ = ("_cache", "_config", "_message", "_query", "published", "results")

    def __init__(self, message: Message, config: Config, cache: LookupCache) -> None:
        """Start the look-ups that the checks need. The message's body need not be there yet."""
        self._message, self._config, self._cache = message, config, cache
        self._run()

    def wait(self, latest: float, link_domains: Sequence[str] = ()) -> bool:
        """For answers that matter, until `latest` on the monotonic clock. Says whether it did."""
        if link_domains:
            self._run(link_domains)
        has_waited = False
        for _ in range(MAX_WAITS):
            if not self._query.is_pending:
                break
            has_waited |= self._cache.wait(self._query.awaited, self._config.dns.timeout, latest)
            self._run(link_domains)
        return has_waited

    def _run(self, link_domains: Sequence[str] = ()) -> None:
        self._query = query = Query(self._message, self._config, self._cache, link_domains)
        for name, run in _RUNS:
            if outcome := run(query):
                query.results[name] = int(outcome)
        self.results: NetworkResults = query.results
        self.published: Published | None = ask_for_records(query)


def start_early(envelope: Envelope, config: Config, cache: LookupCache) -> None:
    """Start the look-ups for which the envelope is enough."""
    query = Query(Message([], b"", envelope), config, cache)
    for run in _EARLY_RUNS:
        run(query)
    query.lookup(dmarc.DmarcLookup, spf.checked_domain(envelope))  # From mostly has the same domain


def shown_results(results: NetworkResults) -> dict[str, str | bool]:
    return {check.name: check.outcomes[results.get(check.name, 0)] for check in CHECKS}
