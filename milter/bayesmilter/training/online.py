"""Scores each message and then learns it, from an empty model, as a site that labels all its mail would."""

from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from bayesmilter.config.settings import Prior
from bayesmilter.model.density import fit_stage2
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.learner import Batch, Learner, surprise
from bayesmilter.model.model import Parameters, Score
from bayesmilter.model.network import finding_weights
from bayesmilter.model.prior import site_share
from bayesmilter.model.stage1 import COLUMNS
from bayesmilter.model.stage2 import UNFITTED
from bayesmilter.training.build import Sample

REFIT_GROWTH = 1.1  # stage 2 is fitted again whenever the samples have grown by this factor


def online_scores(samples: Sequence[Sample], prior: Prior, unlearned: Container[int] = ()) -> list[Score]:
    """The samples at the `unlearned` positions are only scored."""
    learner = Learner()
    spam, columns = np.zeros(len(samples), bool), np.zeros((len(samples), COLUMNS))
    parameters = Parameters(UNFITTED, finding_weights(Counter(), Counter()))
    scores = []
    seen, spam_seen, next_fit = 0, 0, 1.0
    for position, sample in enumerate(samples):
        if seen >= next_fit:
            stage2 = fit_stage2(columns[:seen], spam[:seen], np.ones(seen))
            parameters, next_fit = Parameters(stage2, parameters.findings), seen * REFIT_GROWTH
        batch, row = Batch([sample.evidence]), slice(seen, seen + 1)
        columns[row], spam[row] = learner.scores(batch), sample.spam
        share = site_share(prior, ModelInfo("", seen - spam_seen, spam_seen))
        scores.append(parameters.score(columns[seen].tolist(), sample.evidence.findings, share))
        if position not in unlearned:
            learner.learn(batch, spam[row], surprise(columns[row], spam[row]))
            seen, spam_seen = seen + 1, spam_seen + sample.spam
    return scores
