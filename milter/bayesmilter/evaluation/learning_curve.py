"""Models of more and more of the mail, all tried on one part that none of them has learned."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from bayesmilter.evaluation.cases import Case
from bayesmilter.evaluation.measures import Scored
from bayesmilter.evaluation.trials import Setup, dealt, judge, model_of, scored
from bayesmilter.model.likelihoods import Floats, log_odds_of
from bayesmilter.model.prior import site_share
from bayesmilter.model.stage1 import components
from bayesmilter.model.stage2 import Stage2

PARTS = 3  # one is held out
MAX_HELD_OUT = 5000
SMALLEST_SIZE = 50
SIZES = 8


class Plane(Struct, frozen=True, eq=False):
    """Where the largest model puts each held-out message, as (envelope and headers, content)."""

    ham: Floats
    spam: Floats
    stage2: Stage2
    prior_log_odds: float


class LearningCurve(Struct, frozen=True):
    results: dict[int, Scored]  # by the size of the training set
    plane: Plane


def learning_curve(cases: Sequence[Case], setup: Setup) -> LearningCurve | None:
    """None if a class has too few messages to hold some out."""
    counted = [case for case in cases if case.counts]
    spam = sum(case.message.spam for case in counted)
    if min(spam, len(counted) - spam) < PARTS:
        return None
    held_out, *others = dealt(counted, max(PARTS, len(counted) // MAX_HELD_OUT))
    # Identities are digests, so in their order each prefix is a random draw.
    pool = sorted((case for fold in others for case in fold), key=lambda case: case.message.identity)
    results = {}
    for size in sorted({round(n) for n in np.geomspace(min(SMALLEST_SIZE, len(pool)), len(pool), SIZES)}):
        model = model_of(pool[:size], setup)
        results[size] = scored(judge(model, held_out, setup))
    points = np.array([components(model.columns(case.message.evidence)) for case in held_out])
    is_spam = np.array([case.message.spam for case in held_out])
    prior_log_odds = log_odds_of(site_share(setup.prior, model.info))
    plane = Plane(points[~is_spam], points[is_spam], model.parameters.stage2, prior_log_odds)
    return LearningCurve(results, plane)
