"""The weights of what only the live server finds out: DNS outcomes, and replies to the site's own mail.

Stored mail has none of these, so each outcome starts with a default likelihood. They are added
after stage 2, whose samples mostly lack them too.
"""

from collections import Counter
from math import log, tanh

from bayesmilter.features.layout import NODES
from bayesmilter.network.results import DomainCheck, NameCheck

ENOUGH_SAMPLES = 50  # of each class with an outcome, for the site's own counts to replace a default
DEFAULT_STRENGTH = 10  # the defaults then count as this many samples, so that no outcome has none
DNS_CEILING = 2.0  # a resolver that lies about every name must not condemn all mail
REPLY_WEIGHT = -8.0

# The chance of each outcome in (ham, spam), in the order of the bytes in `Evidence.findings`.
DEFAULT_LIKELIHOODS: tuple[dict[int, tuple[float, float]], ...] = (
    {
        DomainCheck.OWN_SERVER: (0.35, 0.13),
        DomainCheck.OWN_NAME: (0.35, 0.17),
        DomainCheck.OWN_NETWORK: (0.06, 0.05),
        DomainCheck.FOREIGN: (0.23, 0.57),
        DomainCheck.NO_SUCH_DOMAIN: (0.01, 0.08),
    },
    {
        DomainCheck.OWN_SERVER: (0.15, 0.09),
        DomainCheck.OWN_NAME: (0.20, 0.13),
        DomainCheck.OWN_NETWORK: (0.04, 0.03),
        DomainCheck.FOREIGN: (0.60, 0.71),
        DomainCheck.NO_SUCH_DOMAIN: (0.01, 0.04),
    },
    {
        NameCheck.CONFIRMED: (0.90, 0.75),
        NameCheck.UNCONFIRMED: (0.05, 0.10),
        NameCheck.NO_NAME: (0.05, 0.15),
    },
)
_IP, _PAIRING, _SENDER = (NODES.index(node) for node in ("ip", "ip-given-sender", "sender"))


def finding_weights(ham: Counter[bytes], spam: Counter[bytes]) -> list[list[float]]:
    """The log ratio of each outcome of each DNS check, from how often each class had each findings."""
    tables = []
    for check, defaults in enumerate(DEFAULT_LIKELIHOODS):
        counts = [
            {outcome: sum(n for found, n in seen.items() if found[check] == outcome) for outcome in defaults}
            for seen in (ham, spam)
        ]
        totals = [sum(by_outcome.values()) for by_outcome in counts]
        table = [0.0]  # no answer counts for nothing
        for outcome, default in defaults.items():
            chances = list(default)
            if min(totals) >= ENOUGH_SAMPLES:
                chances = [
                    (counts[label][outcome] + DEFAULT_STRENGTH * default[label]) / (total + DEFAULT_STRENGTH)
                    for label, total in enumerate(totals)
                ]
            table.append(log(chances[1] / chances[0]))
        tables.append(table)
    return tables


def add_findings(nodes: list[float], findings: bytes, weights: list[list[float]]) -> float:
    """Add the findings to their nodes' scores, and return their sum."""
    domains = weights[0][findings[0]] + weights[1][findings[1]]
    name = weights[2][findings[2]]
    dns = domains + name
    damping = DNS_CEILING * tanh(dns / DNS_CEILING) / dns if dns else 1.0
    reply = REPLY_WEIGHT * findings[3]
    nodes[_PAIRING] += domains * damping
    nodes[_IP] += name * damping
    nodes[_SENDER] += reply
    return dns * damping + reply
