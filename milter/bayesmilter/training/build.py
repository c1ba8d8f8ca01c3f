"""Builds a model from samples. The model is a pure function of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from msgspec import Struct

from bayesmilter.features.evidence import Evidence
from bayesmilter.model.label_noise import LabelNoise
from bayesmilter.model.learner import Batch, Labels, Learner, surprise, teach_rare_words
from bayesmilter.model.likelihoods import Floats
from bayesmilter.model.model import Model, Parameters
from bayesmilter.model.network import finding_weights
from bayesmilter.model.stage1 import COLUMNS

MAX_BATCH = 64  # larger ones fall out of the processor's cache
BATCH_SHARE = 32  # a batch is at most this fraction of the samples before it
DOUBT_SAMPLES = 4000  # enough to place the classes' medians and to count wrong labels
NOTABLE_SURPRISE = 0.2  # a sample below this is not worth doubting


class Sample(Struct, frozen=True):
    """A correction is a person's label on one message, and is never doubted."""

    evidence: Evidence
    spam: bool
    correction: bool = False


def build_model(samples: Callable[[], Iterable[Sample]]) -> Model:
    """Each call of `samples` streams the same samples in the order of their identities, a fixed shuffle."""
    from bayesmilter.model.density import fit_stage2  # scipy stays out of processes that only correct

    doubt = _doubt(samples())
    learner = Learner()
    columns: list[Floats] = [np.zeros((0, COLUMNS))]
    labels: list[Labels] = [np.zeros(0, bool)]
    trusts: list[Floats] = [np.zeros(0)]
    findings: tuple[Counter[bytes], Counter[bytes]] = (Counter(), Counter())
    for group in _groups(samples()):
        batch, spam = _batch(group)
        scores = learner.scores(batch)
        amounts = surprise(scores, spam)
        trust = _trust(doubt, group, amounts)
        learner.learn(batch, spam, amounts * trust)
        columns.append(scores)
        labels.append(spam)
        trusts.append(trust)
        for sample in group:
            findings[sample.spam][sample.evidence.findings] += 1
    stage2 = fit_stage2(np.concatenate(columns), np.concatenate(labels), np.concatenate(trusts))
    parameters = Parameters(stage2, finding_weights(*findings))
    return Model.of(findings[False].total(), findings[True].total(), learner.weights(), parameters)


def corrected(model: Model, samples: Iterable[Sample]) -> Model:
    """A quick, inexact model that has learned some corrections, to serve until the exact build."""
    weights = model.weights.copy()
    for sample in samples:
        teach_rare_words(weights, sample.evidence, sample.spam)
    return Model.of(model.info.ham, model.info.spam, weights, model.parameters)


def _doubt(samples: Iterable[Sample]) -> LabelNoise:
    plain = Learner()
    first: list[list[Sample]] = []
    seen = 0
    for group in _groups(samples):
        plain.learn(*_batch(group), np.ones(len(group)))
        if seen < DOUBT_SAMPLES:
            first.append(group)
        seen += len(group)
    return LabelNoise(plain, map(_batch, first))


def _trust(doubt: LabelNoise, group: list[Sample], amounts: Floats) -> Floats:
    trust = np.ones(len(group))
    if places := [n for n in np.flatnonzero(amounts > NOTABLE_SURPRISE) if not group[n].correction]:
        trust[places] = doubt.trust(*_batch([group[n] for n in places]))
    return trust


def _batch(group: list[Sample]) -> tuple[Batch, Labels]:
    return Batch([sample.evidence for sample in group]), np.array([sample.spam for sample in group], bool)


def _groups(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    group: list[Sample] = []
    for seen, sample in enumerate(samples):
        group.append(sample)
        if len(group) >= min(MAX_BATCH, seen // BATCH_SHARE):
            yield group
            group = []
    if group:
        yield group
