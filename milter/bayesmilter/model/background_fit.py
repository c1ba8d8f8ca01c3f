"""How well the background alone judges a site's samples. Where it is often wrong, it gives way to them."""

import numpy as np

from bayesmilter.model.learner import Batch, Labels
from bayesmilter.model.stage1 import Weights
from bayesmilter.model.subject import look_up

HALFWAY_ERROR = 0.15  # the share of misjudged samples at which it keeps half of its weight
STEEPNESS = 3
IMAGINED_RIGHT = 2  # samples of each class, so that one mistake does not undo it
MIDPOINT = 0.3  # of stage 1's score, between its errors on ham and on spam


class BackgroundFit:
    def __init__(self, weights: Weights | None) -> None:
        """`weights` are of a model that has learned nothing else."""
        self._weights = weights
        self._judged = np.full(2, IMAGINED_RIGHT)
        self._wrong = np.zeros(2)

    def add(self, batch: Batch, spam: Labels) -> None:
        if self._weights is not None:
            scores = batch.columns(look_up(self._weights, batch.features)).sum(axis=1)
            self._judged += np.bincount(spam, None, 2)
            self._wrong += np.bincount(spam, (scores > MIDPOINT) != spam, 2)

    @property
    def weight(self) -> float:
        error = float((self._wrong / self._judged).mean())
        return 1 / (1 + (error / HALFWAY_ERROR) ** STEEPNESS)
