"""The weights of the network checks' outcomes.

Stored mail has none of these, so each outcome starts with a default likelihood. They are added
after stage 2, whose samples mostly lack them too.
"""

from collections import Counter
from math import log, tanh

import numpy as np

from bayesmilter.features.layout import NODES
from bayesmilter.network.checks import CHECKS, NUMBERS
from bayesmilter.network.query import NetworkResults

ENOUGH_SAMPLES = 50  # of each class with an outcome, for the site's own counts to replace a default
DEFAULT_STRENGTH = 10  # the defaults then count as this many samples, so that no outcome has none
DNS_CEILING = 2.0  # a resolver that lies about every name must not condemn all mail

OutcomeCounts = Counter[tuple[str, int]]  # by check and outcome

_NODES = [NODES.index(check.node) for check in CHECKS]
_FLOORS = [(check.name, check.floors) for check in CHECKS if check.floors]
_WITNESSES = [(check.name, check.witnesses) for check in CHECKS if check.witnesses]


def network_weights(ham: OutcomeCounts, spam: OutcomeCounts) -> list[list[float]]:
    """The log ratio of each outcome of each check."""
    tables = []
    for check in CHECKS:
        chances = np.array(check.likelihoods)
        counts = np.array([(ham[check.name, n], spam[check.name, n]) for n in range(1, len(check.outcomes))])
        totals = counts.sum(axis=0)
        if check.is_dns and totals.min() >= ENOUGH_SAMPLES:
            chances = (counts + DEFAULT_STRENGTH * chances) / (totals + DEFAULT_STRENGTH)
        tables.append([0.0, *(log(in_spam / in_ham) for in_ham, in_spam in chances.tolist())])
    return tables


DEFAULT_WEIGHTS = network_weights(Counter(), Counter())


def add_results(nodes: list[float], results: NetworkResults, weights: list[list[float]]) -> None:
    """Add the results to their nodes' scores. A model that is older than a check has no weights for it."""
    found = []
    for name, outcome in results.items():
        number = NUMBERS[name]
        is_known = number < len(weights) and outcome < len(weights[number])
        found.append((number, (weights if is_known else DEFAULT_WEIGHTS)[number][outcome]))
    dns = sum([weight for number, weight in found if CHECKS[number].is_dns])
    damping = DNS_CEILING * tanh(dns / DNS_CEILING) / dns if dns else 1.0
    for number, weight in found:
        nodes[_NODES[number]] += weight * damping if CHECKS[number].is_dns else weight


def floor_of(results: NetworkResults) -> float:
    """The least probability that they leave a message, or 0."""
    return max([floors.get(results.get(name, 0), 0.0) for name, floors in _FLOORS])


def has_witness(results: NetworkResults) -> bool:
    """Whether something besides its words speaks against a message."""
    return any(results.get(name) in outcomes for name, outcomes in _WITNESSES)
