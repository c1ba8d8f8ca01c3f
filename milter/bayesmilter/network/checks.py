"""The table of network checks. The evidence, the model, the metrics, the log and `find` all follow it."""

from collections.abc import Callable, Sequence
from enum import IntEnum

from msgspec import Struct

from bayesmilter.config.settings import Config
from bayesmilter.mail.message import Message
from bayesmilter.network import replies, reverse_dns, sender_domain
from bayesmilter.network.lookups import LookupCache
from bayesmilter.network.query import NetworkResults, Query


class NetworkCheck(Struct, frozen=True):
    """`run` must not wait. It is called at MAIL, at the message's end, and again once its answers are in."""

    name: str
    node: str  # the part of the score that it adds to
    run: Callable[[Query], int]
    outcomes: Sequence[str | bool]  # by number, as they are shown. 0 counts for nothing
    likelihoods: Sequence[tuple[float, float]]  # the default chance of each further outcome in (ham, spam)
    is_dns: bool = True  # its weight is learned, and shares the ceiling of all DNS evidence
    metric: tuple[str, str] | None = None  # a counter's name and description
    logged: bool = False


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
    ),
    NetworkCheck(
        "answers_our_mail", "sender", replies.check, (False, True), replies.LIKELIHOODS, is_dns=False
    ),
)
NUMBERS = {check.name: number for number, check in enumerate(CHECKS)}


def run_checks(message: Message, config: Config, cache: LookupCache) -> Query:
    """Start the look-ups that the checks need, and take what is known already."""
    query = Query(message, config, cache)
    for check in CHECKS:
        if outcome := check.run(query):
            query.results[check.name] = int(outcome)
    return query


def await_checks(message: Message, config: Config, cache: LookupCache) -> NetworkResults:
    """As `run_checks`, but wait up to `dns.timeout` for answers that could change a result."""
    query = run_checks(message, config, cache)
    if query.is_pending:
        cache.wait(query.awaited, config.dns.timeout)
        query = run_checks(message, config, cache)
    return query.results


def shown_results(results: NetworkResults) -> dict[str, str | bool]:
    return {check.name: check.outcomes[results.get(check.name, 0)] for check in CHECKS}
