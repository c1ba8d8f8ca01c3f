"""The counts behind stage 1. Each sample counts by how much it surprised the model so far.

That is discriminative frequency estimation: mail like much earlier mail adds almost nothing, so
a busy list or a large campaign can't outweigh the rest.
"""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.layout import (
    ATTRIBUTE_VALUES,
    ATTRIBUTES,
    ATTRIBUTES_BLOCK,
    BLOCK_SHIFT,
    FIELDS,
    TEXT,
)
from bayesmilter.model import stage1
from bayesmilter.model.attributes import attribute_weights
from bayesmilter.model.background import Background
from bayesmilter.model.likelihoods import Floats, multinomial_log_ratios, probabilities_of
from bayesmilter.model.stage1 import SLOT_SHIFT, SLOTS, WEIGHT_UNIT, Weights
from bayesmilter.model.subject import blend_subject

SMOOTHING = 0.23
WEIGHT_SCALE = 0.85
SURPRISE_SCALE = 1.75
LEAST_SURPRISE = 0.03  # or thousands of easy samples would add up
USUAL_LENGTH, SHORTEST_LENGTH, LENGTH_POWER = 350, 50, 0.4  # in features
EMPTY_TOTAL = 0.4
ENOUGH_HOLDERS = 20  # samples of each class that must have a field for it to count in full
RARE_COUNT = 1.0

Labels = NDArray[np.bool_]  # true for spam

_GROUP_STARTS = np.array([*(field.start for field in FIELDS), ATTRIBUTES_BLOCK << BLOCK_SHIFT], np.uint32)
_SLOTS_PER_BLOCK = 1 << (BLOCK_SHIFT - SLOT_SHIFT)
_FIRST_ATTRIBUTE = ATTRIBUTES_BLOCK * _SLOTS_PER_BLOCK
_ATTRIBUTE_SLOTS = slice(_FIRST_ATTRIBUTE, _FIRST_ATTRIBUTE + len(ATTRIBUTES) * ATTRIBUTE_VALUES)


class Batch:
    """The features of some messages, end to end. A group is a field, or all the attributes."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.size = len(evidence)
        self.lengths = np.array([len(each.features) for each in evidence])
        self.features = np.concatenate([each.features for each in evidence])
        self._edges = np.array([each.features.searchsorted(_GROUP_STARTS) for each in evidence])
        self.slots = (self.features >> SLOT_SHIFT).astype(np.intp)

    def columns(self, weights: Weights) -> Floats:
        """Stage 1's scores, from a weight for each feature."""
        return stage1.column_scores(self.features, weights, self.lengths.tolist())

    @cached_property
    def group_sizes(self) -> NDArray[np.intp]:
        return np.diff(self._edges, axis=1, append=self.lengths[:, None])

    def spread(self, by_group: Floats) -> NDArray[np.float32]:
        """From a value for each group to a value for each feature."""
        rows = np.empty(self.group_sizes.shape, np.float32)
        rows[:] = by_group
        return rows.ravel().repeat(self.group_sizes.ravel())

    def count_places(self, spam: Labels) -> NDArray[np.intp]:
        """Where each feature's count for its own class is, in a flat table of (ham, spam) pairs."""
        return 2 * self.slots + spam.repeat(self.lengths)


class Learner:
    def __init__(self, background: Background | None = None) -> None:
        self._counts = np.zeros((SLOTS, 2), np.float32)
        self._totals = np.full((2, len(_GROUP_STARTS)), EMPTY_TOTAL)
        self._holders = np.zeros_like(self._totals)
        self._background, self.background_weight = background, 0.0
        if background:
            self.weigh_background(1.0)
            # So the fields that it lacks come in gradually, with the site's smaller class.
            self._holders[:, -1] = ENOUGH_HOLDERS
            self._holders[:, :-1][:, background.totals[0, :-1] > 0] = ENOUGH_HOLDERS

    def weigh_background(self, weight: float) -> None:
        if self._background and weight != self.background_weight:
            change, slots = weight - self.background_weight, self._background.slots
            counts = self._counts.take(slots, axis=0) + np.float32(change) * self._background.counts
            self._counts[slots] = counts.clip(min=0)
            self._totals += change * self._background.totals
            self.background_weight = weight

    def as_background(self, slots: NDArray[np.intp]) -> Background:
        return Background(slots, self._counts[slots], self._totals - EMPTY_TOTAL)

    def scores(self, batch: Batch, left_out: Labels | None = None) -> Floats:
        """Stage 1's columns. `left_out` first takes off each message's own words, learned in full."""
        counts = self._counts.take(batch.slots, axis=0)
        if left_out is not None:
            counts[np.arange(len(counts)), left_out.repeat(batch.lengths).astype(np.intp)] -= 1
        ratios = _word_weights(counts, batch.spread(self._spam_scales()))
        if (trust := self._trust()).min() < 1:
            ratios *= batch.spread(trust)
        attributes = (batch.slots >= _FIRST_ATTRIBUTE).nonzero()[0]
        ratios[attributes] = self._attribute_weights()[batch.slots[attributes] - _FIRST_ATTRIBUTE]
        weights = _quantised(ratios, counts)
        if left_out is None:
            blend_subject(batch.features, weights, partial(self._weights_in, FIELDS.index(TEXT)))
        return batch.columns(weights)

    def learn(self, batch: Batch, spam: Labels, amounts: Floats) -> None:
        added = amounts.astype(np.float32).repeat(batch.lengths)
        np.add.at(self._counts.ravel(), batch.count_places(spam), added)
        classes = np.array((~spam, spam), float)
        # Between counting messages (Bernoulli) and counting their words (multinomial).
        self._totals += (classes * amounts) @ np.sqrt(batch.group_sizes)
        self._holders += classes @ (batch.group_sizes > 0)

    def weights(self) -> Weights:
        """The table that scores as `scores` does now."""
        weights = np.zeros(SLOTS, np.int8)
        for group, field in enumerate(FIELDS):
            first, end = field.blocks.start * _SLOTS_PER_BLOCK, field.blocks.stop * _SLOTS_PER_BLOCK
            used = (self._counts[first:end].view(np.uint64).ravel() != 0).nonzero()[0] + first
            weights[used] = self._weights_in(group, used)
        weights[_ATTRIBUTE_SLOTS] = _quantised(self._attribute_weights(), self._counts[_ATTRIBUTE_SLOTS])
        return weights

    def _weights_in(self, group: int, slots: NDArray[np.integer]) -> Weights:
        counts = self._counts.take(slots, axis=0)
        scale, trust = np.float32(self._spam_scales()[group]), np.float32(self._trust()[group])
        return _quantised(_word_weights(counts, scale) * trust, counts)

    def _attribute_weights(self) -> Floats:
        counts = self._counts[_ATTRIBUTE_SLOTS].T.reshape(2, len(ATTRIBUTES), ATTRIBUTE_VALUES)
        return attribute_weights(counts).ravel().astype(np.float32)

    def _spam_scales(self) -> Floats:
        """Spam's counts times these, and ham's divided by them, have equal totals."""
        scales: Floats = np.sqrt(self._totals[0] / self._totals[1])
        return scales

    def _trust(self) -> Floats:
        """A field that one class's samples lack tells where the samples came from, and not their class."""
        needed = np.minimum(self._holders[:, -1:], ENOUGH_HOLDERS)
        trust: Floats = np.minimum((self._holders + 1) / (needed + 1), 1).min(axis=0)
        return trust


def surprise(columns: Floats, spam: Labels, head_start: float = 0.0) -> Floats:
    """Near 0 for a sample that was judged right with ease, and near 1 for one that was misjudged."""
    margins = np.where(spam, 1, -1) * columns.sum(axis=1) + head_start
    return probabilities_of(-margins / SURPRISE_SCALE)


def amounts_to_learn(batch: Batch, surprises: Floats) -> Floats:
    """A long message has more features to move its score, so each of them learns less."""
    lengths = (batch.lengths + SHORTEST_LENGTH) / USUAL_LENGTH
    amounts: Floats = np.maximum(surprises - LEAST_SURPRISE, 0) / lengths**LENGTH_POWER
    return amounts


def teach_rare_words(weights: Weights, evidence: Evidence, spam: bool) -> None:
    """Without the counts: weigh a message's rare words as if only this message had taught them."""
    slots = evidence.features >> SLOT_SHIFT
    rare = slots[(slots < _FIRST_ATTRIBUTE) & (weights[slots] % 2 == 0)]
    counts = np.array([[not spam, spam]], np.float32)
    weights[rare] = _quantised(_word_weights(counts, np.float32(1)), counts)


def _word_weights(counts: Floats, spam_scale: Floats | np.float32) -> Floats:
    """The log ratio to the power 1.25, since many words that lean a little mostly repeat each other."""
    ratios = multinomial_log_ratios(counts[:, 1] * spam_scale, counts[:, 0] / spam_scale, SMOOTHING)
    ratios *= np.float32(WEIGHT_SCALE) * np.sqrt(np.sqrt(np.abs(ratios)))
    return ratios


def _quantised(ratios: Floats, counts: Floats) -> Weights:
    """To int8: even for a rare feature and odd for a common one, so that 0 means unknown."""
    common = counts[:, 0] + counts[:, 1] > RARE_COUNT
    halves = ratios * np.float32(0.5 / WEIGHT_UNIT)
    halves -= common * np.float32(0.5)
    weights: Weights = np.rint(halves, out=halves).clip(-63, 63, out=halves).astype(np.int8)
    weights *= 2
    weights += common
    return weights
