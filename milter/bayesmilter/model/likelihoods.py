"""The likelihoods of naive Bayes, as log ratios of spam to ham, and Bayes' rule."""

from math import exp, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def bernoulli_log_ratios(in_spam: Floats, in_ham: Floats) -> Floats:
    """For flags with these chances in each class: the last axis is (absent, present)."""
    return np.log(np.stack(((1 - in_spam) / (1 - in_ham), in_spam / in_ham), axis=-1))


def multinomial_log_ratios(spam_counts: Floats, ham_counts: Floats, smoothing: float) -> Floats:
    """For outcomes with these counts, already scaled to equal class totals."""
    return np.log((spam_counts + smoothing) / (ham_counts + smoothing))


def gaussian_log_ratios(values: Floats, spam: tuple[Floats, Floats], ham: tuple[Floats, Floats]) -> Floats:
    """For a number with this (mean, variance) in each class."""
    spam_density, ham_density = (
        -0.5 * ((values - mean) ** 2 / variance + np.log(variance)) for mean, variance in (spam, ham)
    )
    ratios: Floats = spam_density - ham_density
    return ratios


def probabilities_of(log_odds: Floats) -> Floats:
    """`probability_of` for an array, where the last digits don't matter."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def log_odds_of(probability: float) -> float:
    return log(probability / (1 - probability))


def probability_of(log_odds: float) -> float:
    """Bayes' rule, given the prior's log odds plus the log ratios of all the evidence."""
    odds = exp(-abs(log_odds))
    return 1 / (1 + odds) if log_odds > 0 else odds / (1 + odds)
