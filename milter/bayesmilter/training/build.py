"""Builds a model from samples. The model is a pure function of them."""

import random
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.config.settings import Prior
from bayesmilter.features.evidence import Evidence
from bayesmilter.features.layout import BLOCK_SHIFT, FIELDS, PAIRING, ROUTE, SENDER, Field
from bayesmilter.model import signs
from bayesmilter.model.background import Background
from bayesmilter.model.background_fit import BackgroundFit
from bayesmilter.model.coverage import Coverage
from bayesmilter.model.history import History, HistoryCounter
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.kinds import kind_of
from bayesmilter.model.label_noise import LabelNoise
from bayesmilter.model.learner import Batch, Labels, Learner, amounts_to_learn, surprise, teach_rare_words
from bayesmilter.model.likelihoods import Floats
from bayesmilter.model.model import Model, Parameters, Score
from bayesmilter.model.network import OutcomeCounts, network_weights
from bayesmilter.model.prior import site_share
from bayesmilter.model.stage1 import COLUMNS
from bayesmilter.network.identity import Claim

MAX_BATCH = 64  # larger ones fall out of the processor's cache
BATCH_SHARE = 32  # a batch is at most this fraction of the samples before it
NOISE_SAMPLES = 4000  # enough to place the classes' medians and to count wrong labels
NOTABLE_SURPRISE = 0.2  # a sample below this is not worth doubting
# One user may contradict the model only so often. Their further such corrections fade quickly.
CONTRARY_SURPRISE, FEWEST_CONTRARY, SAMPLES_PER_CONTRARY = 0.7, 4, 1000
# While samples arrive one by one, stage 2 and the label noise are fitted again after this much growth.
REFIT_GROWTH, REMEASURE_GROWTH = 1.1, 1.5
# They are all learned again when the background's weight has changed by this factor, until it is negligible.
RELEARN_FACTOR, NEGLIGIBLE_WEIGHT = 2.0, 0.01


class Sample(Struct, frozen=True):
    """A correction is a person's label on one message, and is not doubted as a folder's is."""

    evidence: Evidence
    spam: bool
    correction: bool = False
    user: str = ""  # if one user alone has given the correction

    def with_only(self, fields: Iterable[Field]) -> "Sample":
        features = self.evidence.features
        blocks = [block for each in fields for block in range(each.blocks.start, each.blocks.stop)]
        kept = features[np.isin(features >> BLOCK_SHIFT, blocks)]
        return replace(self, evidence=replace(self.evidence, features=kept))


class Trainer:
    """The one way from samples to a model. Each is counted first, so that its label can be judged."""

    def __init__(self, background: Background | None) -> None:
        self.counts = Counter[bool]()  # of the samples learned, by whether they are spam
        self.learner = Learner(background)
        self._fit = BackgroundFit(self.learner.weights() if background else None)
        self._kinds = Counter[str](), Counter[str]()
        self._ham_with_sign = np.zeros(len(signs.RATES), int)
        self.history = HistoryCounter()
        self._known = History()
        self._contrary = Counter[str]()
        self._counted = 0
        self._plain = Learner()
        self._first: list[Sample] = []
        self._noise = LabelNoise(self._plain, [])
        self._columns: list[Floats] = [np.zeros((0, COLUMNS))]
        self._labels: list[Labels] = [np.zeros(0, bool)]
        self._trusts: list[Floats] = [np.zeros(0)]
        self._outcomes: tuple[OutcomeCounts, OutcomeCounts] = (Counter(), Counter())

    def count(self, group: list[Sample]) -> None:
        self._counted += len(group)
        for sample in group:
            if not _is_forgery(sample):
                self.history.add(sample.evidence.keys, sample.spam)
                self._kinds[sample.spam][kind_of(sample.evidence.features)] += 1
        group = list(map(self._learnable, group))
        batch, spam = batch_of(group)
        self._plain.learn(batch, spam, np.ones(len(group)))
        if len(self._first) < NOISE_SAMPLES:
            self._fit.add(batch, spam)
        self._first += group[: NOISE_SAMPLES - len(self._first)]

    def measure_label_noise(self) -> None:
        self._known = self.history.history()
        groups = (self._first[start : start + MAX_BATCH] for start in range(0, len(self._first), MAX_BATCH))
        self._noise = LabelNoise(self._plain, map(batch_of, groups))

    def weigh_background(self) -> None:
        """By the samples counted so far."""
        self.learner.weigh_background(self._coverage().counts_weight * self._fit.weight)

    def _coverage(self) -> Coverage:
        return Coverage(*(dict(sorted(counts.items())) for counts in self._kinds))

    def learn(self, group: list[Sample]) -> Floats:
        """Returns stage 1's scores of the samples from before they were learned."""
        group = list(map(self._learnable, group))
        batch, spam = batch_of(group)
        scores = self.learner.scores(batch)
        surprises = surprise(scores, spam)
        trust = np.ones(len(group))
        if places := [n for n in np.flatnonzero(surprises > NOTABLE_SURPRISE) if not group[n].correction]:
            trust[places] = self._noise.trust(*batch_of([group[n] for n in places]))
        for place in np.flatnonzero(surprises > CONTRARY_SURPRISE):
            if user := group[place].user:
                self._contrary[user] += 1
                allowance = max(FEWEST_CONTRARY, self._counted / SAMPLES_PER_CONTRARY)
                trust[place] = min(allowance / self._contrary[user], 1) ** 3
        self.learner.learn(batch, spam, amounts_to_learn(batch, surprises) * trust)
        self._columns.append(scores)
        self._labels.append(spam)
        self._trusts.append(trust)
        for sample in group:
            self.counts[sample.spam] += 1
            if not sample.spam:
                self._ham_with_sign += signs.signs_in(sample.evidence.features)
            if sample.evidence.results:
                self._outcomes[sample.spam].update(sample.evidence.results.items())
        return scores

    def _learnable(self, sample: Sample) -> Sample:
        """A forgery must not harm its victim. It teaches its route and, if that is a stranger, its words."""
        if not _is_forgery(sample):
            return sample
        is_known = not sample.evidence.keys or self._known.has_ham(sample.evidence.keys[:1])
        fields = (ROUTE,) if is_known else [each for each in FIELDS if each not in (SENDER, PAIRING)]
        return sample.with_only(fields)

    def parameters(self) -> Parameters:
        from bayesmilter.model.density import fit_stage2  # scipy stays out of processes that only correct

        columns, labels = np.concatenate(self._columns), np.concatenate(self._labels)
        coverage = self._coverage()
        weight = coverage.background_weight if self.learner.background_weight else 0.0
        return Parameters(
            fit_stage2(columns, labels, np.concatenate(self._trusts), weight * self._fit.weight),
            network_weights(*self._outcomes),
            coverage,
            signs.sign_weights(self.counts[False], self._ham_with_sign.tolist()) if weight else [],
            weight * coverage.doubt,
        )


def build_model(samples: Callable[[], Iterable[Sample]], background: Background | None) -> Model:
    """Each call of `samples` streams the same samples in the order of their identities, a fixed shuffle."""
    trainer = _trained(samples, background)
    return Model.of(
        trainer.counts[False],
        trainer.counts[True],
        trainer.learner.weights(),
        trainer.parameters(),
        trainer.history.history(),
    )


def _trained(samples: Callable[[], Iterable[Sample]], background: Background | None) -> Trainer:
    trainer = Trainer(background)
    for group in groups_of(samples()):
        trainer.count(group)
    trainer.measure_label_noise()
    trainer.weigh_background()
    for group in groups_of(samples()):
        trainer.learn(group)
    return trainer


def online_scores(
    samples: Sequence[Sample], prior: Prior, background: Background | None, unlearned: Container[int] = ()
) -> list[Score]:
    """Score each sample and then learn it, from no samples. Those at `unlearned` are only scored."""
    trainer = Trainer(background)
    parameters = trainer.parameters()
    scores = []
    learned: list[Sample] = []
    built_with = trainer.learner.background_weight
    next_fit = next_measurement = 1.0
    for position, sample in enumerate(samples):
        seen = len(learned)
        if seen >= next_fit:
            trainer.weigh_background()
            weight = trainer.learner.background_weight
            if (
                built_with > NEGLIGIBLE_WEIGHT
                and not 1 / RELEARN_FACTOR < weight / built_with < RELEARN_FACTOR
            ):
                # As a site's builds do. What the background knew was not learned, and would fade with it.
                trainer = _trained(random.Random(0).sample(learned, seen).copy, background)
                built_with = weight
            parameters, next_fit = trainer.parameters(), seen * REFIT_GROWTH
        if seen >= next_measurement:
            trainer.measure_label_noise()
            next_measurement = seen * REMEASURE_GROWTH
        share = site_share(prior, ModelInfo("", trainer.counts[False], trainer.counts[True]))
        if position in unlearned:
            columns = trainer.learner.scores(Batch([sample.evidence]))
        else:
            learned.append(sample)
            trainer.count([sample])
            columns = trainer.learn([sample])
        scores.append(parameters.score(columns[0].tolist(), sample.evidence, share))
    return scores


def corrected(model: Model, samples: Iterable[Sample]) -> Model:
    """A quick, inexact model that has learned some corrections, to serve until the exact build."""
    weights = model.weights.copy()
    history = HistoryCounter(model.history)
    for sample in samples:
        if not _is_forgery(sample):
            teach_rare_words(weights, sample.evidence, sample.spam)
            history.add(sample.evidence.keys, sample.spam)
    return Model.of(model.info.ham, model.info.spam, weights, model.parameters, history.history())


def _is_forgery(sample: Sample) -> bool:
    return sample.spam and sample.evidence.results.get("claim") == Claim.CONTRADICTED


def batch_of(group: list[Sample]) -> tuple[Batch, Labels]:
    return Batch([sample.evidence for sample in group]), np.array([sample.spam for sample in group], bool)


def groups_of(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    group: list[Sample] = []
    for seen, sample in enumerate(samples):
        group.append(sample)
        if len(group) >= min(MAX_BATCH, seen // BATCH_SHARE):
            yield group
            group = []
    if group:
        yield group
