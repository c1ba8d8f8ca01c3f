"""Builds the background from labelled corpora."""

import random
from collections.abc import Sequence

import numpy as np

from bayesmilter.model.background import FIELDS, Background
from bayesmilter.model.learner import Learner, amounts_to_learn, surprise
from bayesmilter.model.stage1 import SLOT_SHIFT, SLOTS
from bayesmilter.training.build import Sample, batch_of, groups_of

ORDERS = 4  # the counts are the mean of this many shuffles, so that no sample weighs much by its place
FEWEST_SPAM = 2  # a feature of one spam alone is left out. Wanted mail is scarce, so one ham is enough
LEAST_COUNT = 0.05
STEP = 1 / 32  # counts are rounded to it, so that they pack well


def build_background(samples: Sequence[Sample]) -> Background:
    samples = [sample.with_only(FIELDS) for sample in samples]
    holders = np.zeros(SLOTS, np.int32)
    for sample in samples:
        holders[sample.evidence.features >> SLOT_SHIFT] += 1 if sample.spam else FEWEST_SPAM
    slots = np.flatnonzero(holders >= FEWEST_SPAM)
    learned = []
    for seed in range(ORDERS):
        learner = Learner()
        for batch, spam in map(batch_of, groups_of(random.Random(seed).sample(samples, len(samples)))):
            learner.learn(batch, spam, amounts_to_learn(batch, surprise(learner.scores(batch), spam)))
        learned.append(learner.as_background(slots))
    counts = np.mean([each.counts for each in learned], axis=0)
    kept = counts.sum(axis=1) >= LEAST_COUNT
    totals = np.mean([each.totals for each in learned], axis=0)
    stored = (np.rint(counts[kept] / STEP) * STEP).astype(np.float16)
    return Background(slots[kept], stored.astype(np.float32), totals)
