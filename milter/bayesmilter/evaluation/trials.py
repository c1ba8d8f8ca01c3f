"""The ways to score labelled mail with a model that has not learned it. Cases come in arrival order."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
from msgspec import Struct

from bayesmilter.config.settings import Prior
from bayesmilter.errors import UserError
from bayesmilter.evaluation.cases import Case
from bayesmilter.evaluation.measures import Scored
from bayesmilter.model.background import Background
from bayesmilter.model.model import Model, Score
from bayesmilter.model.prior import site_share
from bayesmilter.training.build import build_model, online_scores

MAX_FOLDS = 100

Judged = list[tuple[Case, Score]]


class Setup(Struct, frozen=True):
    prior: Prior
    background: Background | None


class Trial(Struct, frozen=True):
    method: str
    judged: Judged


def in_arrival_order(cases: Sequence[Case], setup: Setup) -> Trial:
    unlearned = {place for place, case in enumerate(cases) if not case.counts}
    scores = online_scores([case.sample for case in cases], setup.prior, setup.background, unlearned)
    start = "the background" if setup.background else "an empty model"
    method = f"Each message was scored and then learned, in arrival order, from {start}."
    return Trial(method, list(zip(cases, scores, strict=True)))


def older_to_newer(cases: Sequence[Case], setup: Setup, newest_percent: int) -> Trial:
    cut = len(cases) - ceil(len(cases) * newest_percent / 100)
    model = _model_of_both(cases[:cut], setup, f"the oldest {100 - newest_percent}% of the mail")
    method = (
        f"A model of the older mail ({model.info.ham:,} ham and {model.info.spam:,} spam) "
        f"scored the newest {newest_percent}%."
    )
    return Trial(method, judge(model, cases[cut:], setup))


def in_folds(cases: Sequence[Case], setup: Setup, count: int) -> Trial:
    method = f"The mail was dealt into {count} folds, and each was scored by a model of the others."
    return Trial(method, _cross_validate(dealt(cases, count), setup))


def in_folder_folds(cases: Sequence[Case], setup: Setup) -> Trial:
    folders = defaultdict(list)
    for case in cases:
        folders[os.path.dirname(case.message.name)].append(case)
    if not 2 <= len(folders) <= MAX_FOLDS:
        raise UserError(f"the mail must be in 2 to {MAX_FOLDS} folders to be folds, not in {len(folders)}")
    method = f"Each of {len(folders)} folders was scored by a model of the others."
    return Trial(method, _cross_validate(list(folders.values()), setup))


def dealt(cases: Sequence[Case], count: int) -> list[list[Case]]:
    """Folds with equal shares of each class. The copies of a message stay together."""
    deck = sorted((case.message.spam, case.message.identity) for case in cases if case.counts)
    fold_of = {identity: place % count for place, (_, identity) in enumerate(deck)}
    folds: list[list[Case]] = [[] for _ in range(count)]
    for case in cases:
        folds[fold_of.get(case.message.identity, 0)].append(case)
    return folds


def model_of(cases: Iterable[Case], setup: Setup) -> Model:
    """The model that `train` would write."""
    ordered = sorted((case for case in cases if case.counts), key=lambda case: case.message.identity)
    return build_model(lambda: (case.sample for case in ordered), setup.background)


def judge(model: Model, cases: Iterable[Case], setup: Setup) -> Judged:
    share = site_share(setup.prior, model.info)
    return [(case, model.score(case.message.evidence, share)) for case in cases]


def scored(judged: Judged) -> Scored:
    """Of the cases that count."""
    rows = [(case.message.spam, score.probability, score.log_odds) for case, score in judged if case.counts]
    is_spam, probability, log_odds = np.array(rows, float).reshape(-1, 3).T
    return Scored(is_spam.astype(bool), probability, log_odds)


def _cross_validate(folds: list[list[Case]], setup: Setup) -> Judged:
    judged = []
    for fold in filter(None, folds):
        others = [case for other in folds if other is not fold for case in other]
        judged += judge(_model_of_both(others, setup, "the mail outside one of the folds"), fold, setup)
    return judged


def _model_of_both(cases: Sequence[Case], setup: Setup, what: str) -> Model:
    model = model_of(cases, setup)
    if not (model.info.ham and model.info.spam):
        raise UserError(
            f"{what} has no {'spam' if model.info.ham else 'ham'} to learn from: "
            "give more mail of both classes, or divide it another way"
        )
    return model
