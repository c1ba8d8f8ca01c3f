"""The measures of a filter, from its scores of labelled messages. One that the labels can't give is NaN."""

from math import inf, nan

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.special import betaincinv

from bayesmilter.model.likelihoods import Floats

CONFIDENCE = 0.95
COSTS = (1, 9, 999)  # λ: how many missed spam one lost ham is worth
THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.99, 0.999, 0.9999, 0.99999)
HAM_PER_FALSE_POSITIVE = 1000


class Scored(Struct, frozen=True, eq=False):
    """Ranking goes by log odds, since probabilities near 0 and 1 round to ties."""

    is_spam: NDArray[np.bool_]
    probability: Floats
    log_odds: Floats

    @property
    def ham(self) -> int:
        return len(self.is_spam) - self.spam

    @property
    def spam(self) -> int:
        return int(self.is_spam.sum())

    def caught(self, threshold: float) -> int:
        """The spam at or above the threshold."""
        return int((self.probability[self.is_spam] >= threshold).sum())

    def lost(self, threshold: float) -> int:
        """The ham at or above the threshold."""
        return int((self.probability[~self.is_spam] >= threshold).sum())

    def wrong_share(self) -> float:
        """The share of all mail that is on the wrong side of 0.5."""
        return float(np.mean((self.probability > 0.5) != self.is_spam))

    def ranking_error(self) -> float:
        """1 - ROCA: the chance that a ham scores above a spam. A tie counts half."""
        ham, spam = self._ranked()
        if not (len(ham) and len(spam)):
            return nan
        ham_below = (ham.searchsorted(spam, "left") + ham.searchsorted(spam, "right")) / 2
        return float(1 - ham_below.mean() / len(ham))

    def missed_at_few_false_positives(self) -> float:
        """The share of spam missed by the lowest threshold that loses at most one ham in a thousand."""
        ham, spam = self._ranked()
        if not (len(ham) and len(spam)):
            return nan
        return float(np.mean(spam <= ham[-1 - len(ham) // HAM_PER_FALSE_POSITIVE]))

    def brier(self) -> float:
        return float(np.mean((self.probability - self.is_spam) ** 2))

    def weighted_accuracy(self, cost: int) -> float:
        return 1 - self._total_cost(cost) / (cost * self.ham + self.spam)

    def total_cost_ratio(self, cost: int) -> float:
        """The cost of having no filter, over the cost of this one's mistakes."""
        if not self.spam:
            return nan
        return self.spam / total if (total := self._total_cost(cost)) else inf

    def roc(self) -> tuple[Floats, Floats]:
        """The shares of ham lost and of spam missed, with the threshold just above each ham in turn."""
        ham, spam = self._ranked()
        cuts = np.unique(ham)
        return 1 - ham.searchsorted(cuts, "right") / len(ham), spam.searchsorted(cuts, "right") / len(spam)

    def _total_cost(self, cost: int) -> int:
        threshold = threshold_for(cost)
        return cost * self.lost(threshold) + self.spam - self.caught(threshold)

    def _ranked(self) -> tuple[Floats, Floats]:
        return np.sort(self.log_odds[~self.is_spam]), np.sort(self.log_odds[self.is_spam])


def threshold_for(cost: int) -> float:
    return cost / (1 + cost)


def upper_bound(count: int, total: int) -> float:
    """The true rate is below this with 95% confidence (Clopper-Pearson, one-sided)."""
    return 1.0 if count >= total else float(betaincinv(count + 1, total - count, CONFIDENCE))


def lower_bound(count: int, total: int) -> float:
    return 1 - upper_bound(total - count, total)
