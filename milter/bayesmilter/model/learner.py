"""The counts behind stage 1. Each sample counts by how much it surprised the model so far.

That is discriminative frequency estimation: mail like much earlier mail adds almost nothing, so
a busy list or a large campaign can't outweigh the rest.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.layout import BLOCK_SHIFT, FACT_VALUES, FACTS, FACTS_BLOCK, FIELDS
from bayesmilter.model import stage1
from bayesmilter.model.facts import fact_weights
from bayesmilter.model.likelihoods import Floats, multinomial_log_ratios
from bayesmilter.model.stage1 import CELLS, SLOT_SHIFT, SLOTS, WEIGHT_UNIT, Weights

SMOOTHING = 0.3
SURPRISE_SCALE = 2.5
LENGTH_EXPONENT = 0.5
LN = 0.15
EMPTY_TOTAL = 0.3
ENOUGH_SAMPLES = 20
RARE_COUNT = 1.0

_SLOTS_PER_BLOCK = 1 << (BLOCK_SHIFT - SLOT_SHIFT)
_FACT_SLOTS = slice(FACTS_BLOCK * _SLOTS_PER_BLOCK, FACTS_BLOCK * _SLOTS_PER_BLOCK + len(FACTS) * FACT_VALUES)
_FIELD_STARTS = np.array([field.start for field in FIELDS] + [FACTS_BLOCK << BLOCK_SHIFT], np.uint32)
_GROUPS = len(FIELDS) + 1  # the facts come last


class Batch:
    """The features of some messages, end to end."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.size = len(evidence)
        features = np.concatenate([each.features for each in evidence])
        self.lengths = np.array([len(each.features) for each in evidence])
        self.slots = (features >> SLOT_SHIFT).astype(np.intp)
        self.cells = stage1.cells_of(features)
        self.cells += np.arange(0, self.size * CELLS, CELLS).repeat(self.lengths)
        starts = np.array([each.features.searchsorted(_FIELD_STARTS) for each in evidence])
        self.group_sizes = np.column_stack((starts[:, 1:], self.lengths)) - starts

    def spread(self, by_group: Floats) -> NDArray[np.float32]:
        """From a value for each (message, group) to a value for each feature."""
        return by_group.astype(np.float32).ravel().repeat(self.group_sizes.ravel())


class Learner:
    def __init__(self) -> None:
        self._counts = np.zeros((SLOTS, 2), np.float32)
        self._totals = np.full((2, _GROUPS), EMPTY_TOTAL)
        self._holders = np.zeros((2, _GROUPS))
        self._fact_weights = np.zeros(len(FACTS) * FACT_VALUES)

    def scores(self, batch: Batch) -> Floats:
        counts = self._counts.take(batch.slots, axis=0)
        scale = batch.spread(np.tile(self._spam_scales(), (batch.size, 1)))
        ratios = multinomial_log_ratios(counts[:, 1] * scale, counts[:, 0] / scale, SMOOTHING)
        ratios *= batch.spread(np.tile(self._trust(), (batch.size, 1)))
        facts = (batch.slots >= _FACT_SLOTS.start).nonzero()[0]
        ratios[facts] = self._fact_weights[batch.slots[facts] - _FACT_SLOTS.start]
        return stage1.column_scores(batch.cells, quantised(ratios, counts), batch.size)

    def learn(self, batch: Batch, spam: NDArray[np.bool_], amounts: Floats) -> None:
        present = batch.group_sizes > 0
        by_group = amounts[:, None] * (100 / (batch.group_sizes + 20)) ** LN
        by_group[:, -1] = amounts
        np.add.at(self._counts.ravel(), 2 * batch.slots + spam.repeat(batch.lengths), batch.spread(by_group))
        classes = np.array((~spam, spam), float)
        self._totals += classes @ (by_group * (batch.group_sizes / 100) ** LENGTH_EXPONENT)
        self._holders += classes @ present
        counts = self._counts[_FACT_SLOTS].T.reshape(2, len(FACTS), FACT_VALUES)
        self._fact_weights = fact_weights(counts).ravel()

    def weights(self) -> Weights:
        """The table that scores as `scores` does now."""
        weights = np.zeros(SLOTS, np.int8)
        for field, scale, trust in zip(FIELDS, self._spam_scales(), self._trust(), strict=False):
            slots = slice(field.blocks.start * _SLOTS_PER_BLOCK, field.blocks.stop * _SLOTS_PER_BLOCK)
            used = self._counts[slots].view(np.uint64).ravel().nonzero()[0] + slots.start
            counts = self._counts.take(used, axis=0)
            ratios = multinomial_log_ratios(
                counts[:, 1] * np.float32(scale), counts[:, 0] / np.float32(scale), SMOOTHING
            )
            weights[used] = quantised(ratios * np.float32(trust), counts)
        weights[_FACT_SLOTS] = quantised(self._fact_weights.astype(np.float32), self._counts[_FACT_SLOTS])
        return weights

    def _spam_scales(self) -> Floats:
        return np.sqrt(self._totals[0] / self._totals[1])

    def _trust(self) -> Floats:
        needed = np.minimum(self._holders[:, -1:], ENOUGH_SAMPLES)
        return np.minimum((self._holders + 1) / (needed + 1), 1).min(axis=0)


def surprise(scores: Floats, spam: NDArray[np.bool_]) -> Floats:
    margins = np.where(spam, 1, -1) * scores.sum(axis=1)
    return 0.5 - 0.5 * np.tanh(margins / (2 * SURPRISE_SCALE))


def quantised(ratios: Floats, counts: Floats) -> Weights:
    common = counts[:, 0] + counts[:, 1] > RARE_COUNT
    halves = np.rint((ratios * (1 / WEIGHT_UNIT) - common) * 0.5).clip(-63, 63).astype(np.int8)
    return halves * 2 + common
