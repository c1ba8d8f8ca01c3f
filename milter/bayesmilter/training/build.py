"""Builds a model from samples. The model is a pure function of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from math import log

import numpy as np
from msgspec import Struct

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.layout import BLOCK_SHIFT, FACTS_BLOCK
from bayesmilter.model.density import fit_stage2
from bayesmilter.model.findings import finding_weights
from bayesmilter.model.learner import SMOOTHING, Batch, Learner, surprise
from bayesmilter.model.model import Model, Parameters
from bayesmilter.model.stage1 import COLUMNS, SLOT_SHIFT, WEIGHT_UNIT

MAX_BATCH = 64
BATCH_SHARE = 32


class Sample(Struct, frozen=True):
    """A correction is a person's label on one message, and is never doubted."""

    evidence: Evidence
    spam: bool
    correction: bool = False


def build_model(samples: Callable[[], Iterable[Sample]]) -> Model:
    learner = Learner()
    columns, labels = [np.zeros((0, COLUMNS))], [np.zeros(0, bool)]
    findings: tuple[Counter[bytes], Counter[bytes]] = (Counter(), Counter())
    for group in _groups(samples()):
        batch, spam = Batch([s.evidence for s in group]), np.array([s.spam for s in group])
        scores = learner.scores(batch)
        learner.learn(batch, spam, surprise(scores, spam))
        columns.append(scores)
        labels.append(spam)
        for sample in group:
            findings[sample.spam][sample.evidence.findings] += 1
    spam = np.concatenate(labels)
    stage2 = fit_stage2(np.concatenate(columns), spam, np.ones(len(spam)))
    parameters = Parameters(stage2, finding_weights(*findings))
    return Model.of(int((~spam).sum()), int(spam.sum()), learner.weights(), parameters)


def corrected(model: Model, samples: Iterable[Sample]) -> Model:
    weights = model.weights.copy()
    first_sight = 2 * round(log(1 + 1 / SMOOTHING) / WEIGHT_UNIT / 2)
    for sample in samples:
        features = sample.evidence.features
        slots = features[features < FACTS_BLOCK << BLOCK_SHIFT] >> SLOT_SHIFT
        weights[slots[weights[slots] % 2 == 0]] = first_sight if sample.spam else -first_sight
    return Model.of(model.info.ham, model.info.spam, weights, model.parameters)


def _groups(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    group: list[Sample] = []
    for seen, sample in enumerate(samples):
        group.append(sample)
        if len(group) >= min(MAX_BATCH, seen // BATCH_SHARE):
            yield group
            group = []
    if group:
        yield group
