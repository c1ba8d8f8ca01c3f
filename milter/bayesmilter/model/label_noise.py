"""Finds the labels that are probably wrong, which weighting by surprise would trust most.

Plain naive Bayes, which a few wrong labels hardly move, judges each sample with itself left out.
"""

from collections.abc import Iterable

import numpy as np

from bayesmilter.model.learner import Batch, Labels, Learner
from bayesmilter.model.likelihoods import Floats

MIN_CLASS_SIZE = 20
# Doubt grows between these places, on the way from the classes' midpoint to the other class's median.
DISCOUNT_BEGINS, DISCOUNT_ENDS = 0.2, 0.5
FULL_NOISE = 0.005  # with a smaller share of wrong labels than this, it shrinks in proportion


class LabelNoise:
    def __init__(self, plain: Learner, learned: Iterable[tuple[Batch, Labels]]) -> None:
        """`plain` has learned every sample in full, and `learned` is a fair selection of them."""
        self._plain = plain
        judged = [(plain.scores(batch, spam).sum(axis=1), spam) for batch, spam in learned]
        self._strength = np.zeros(2)
        self._midpoint, self._reach = 0.0, 1.0
        if not judged:
            return
        scores, spam = map(np.concatenate, zip(*judged, strict=True))
        if min(spam.sum(), (~spam).sum()) < MIN_CLASS_SIZE:
            return
        ham_median, spam_median = np.median(scores[~spam]), np.median(scores[spam])
        if spam_median > ham_median:
            self._midpoint, self._reach = (spam_median + ham_median) / 2, (spam_median - ham_median) / 2
            # Wrong labels are spread like the other class, so half of them lie past its median.
            strays = self._astray(scores, spam) > 1
            noise = np.array([2 * strays[spam == label].sum() / len(spam) for label in (False, True)])
            self._strength = np.minimum(noise / FULL_NOISE, 1)

    def trust(self, batch: Batch, spam: Labels) -> Floats:
        """From 1 for a believable label down to 0."""
        astray = self._astray(self._plain.scores(batch, spam).sum(axis=1), spam)
        discount = ((astray - DISCOUNT_BEGINS) / (DISCOUNT_ENDS - DISCOUNT_BEGINS)).clip(0, 1)
        trust: Floats = 1 - discount * self._strength[spam.astype(np.intp)]
        return trust

    def _astray(self, scores: Floats, spam: Labels) -> Floats:
        astray: Floats = np.where(spam, -1, 1) * (scores - self._midpoint) / self._reach
        return astray
