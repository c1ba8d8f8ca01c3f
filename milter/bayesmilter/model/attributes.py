"""The weights of the attributes: Bernoulli for flags, multinomial for choices and Gaussian for numbers.

Each is estimated only from the samples that had the attribute at all.
"""

import numpy as np

from bayesmilter.features.layout import ATTRIBUTE_VALUES, ATTRIBUTES, Likelihood
from bayesmilter.model.likelihoods import (
    Floats,
    bernoulli_log_ratios,
    gaussian_log_ratios,
    multinomial_log_ratios,
)

POOLED_SAMPLES = 5.0  # each class starts with this many imagined samples that are like both classes
MAX_NUMBER_WEIGHT = 1.5  # real tails are heavier than a Gaussian's
_MIN_VARIANCE = 1.0
_UNSEEN = 0.1

_FLAGS, _CHOICES, _NUMBERS = (
    np.flatnonzero([attribute.kind is kind for attribute in ATTRIBUTES])
    for kind in (Likelihood.FLAG, Likelihood.CHOICE, Likelihood.NUMBER)
)
_POSSIBLE = np.arange(ATTRIBUTE_VALUES) < np.array([[len(attribute.features)] for attribute in ATTRIBUTES])
_STEPS = np.arange(ATTRIBUTE_VALUES, dtype=float)


def attribute_weights(counts: Floats) -> Floats:
    """From counts by (class, attribute, value), with ham first, to log ratios by (attribute, value)."""
    totals = counts.sum(axis=2, keepdims=True)
    pooled = counts.sum(axis=0) + _UNSEEN * _POSSIBLE
    pooled /= pooled.sum(axis=1, keepdims=True)
    shares = (counts + POOLED_SAMPLES * pooled) / (totals + POOLED_SAMPLES)
    ham, spam = shares

    weights = np.zeros((len(ATTRIBUTES), ATTRIBUTE_VALUES))
    weights[_FLAGS, :2] = bernoulli_log_ratios(spam[_FLAGS, 1], ham[_FLAGS, 1])
    weights[_CHOICES] = multinomial_log_ratios(spam[_CHOICES], ham[_CHOICES], 1 / ATTRIBUTE_VALUES)
    numbers = shares[:, _NUMBERS]
    means = (numbers @ _STEPS)[..., None]
    variances = (numbers @ _STEPS**2)[..., None] - means**2 + _MIN_VARIANCE
    ratios = gaussian_log_ratios(_STEPS, (means[1], variances[1]), (means[0], variances[0]))
    weights[_NUMBERS] = ratios.clip(-MAX_NUMBER_WEIGHT, MAX_NUMBER_WEIGHT)
    return weights
