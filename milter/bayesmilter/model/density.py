"""Fits stage 2: each class's density over (envelope, content), by a Gaussian kernel.

The kernel multiplies a start that stage 1 gives, so it corrects stage 1 where samples show it to
be wrong, and leaves it alone where they are few.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from bayesmilter.model.likelihoods import Floats, probabilities_of
from bayesmilter.model.stage1 import components
from bayesmilter.model.stage2 import GRID_RADIUS, GRID_SIZE, Stage2

BANDWIDTH = 2.0
IMAGINED_SAMPLES = 2.0  # under each kernel, agreeing with stage 1
MIN_SLOPE = 0.1
# The scale to expect grows with the smaller class, since a few samples are easy to separate by chance.
# Each is the envelope's scale, the content's and the offset.
_FEW, _MANY, _WITH_BACKGROUND = np.array([[1.3, 1.3, 0.0], [2.4, 2.4, 0.0], [2.4, 2.4, 0.1]])
HALFWAY_SAMPLES = 130
MIN_CLASS_SIZE = 5
MIN_SCALE = 0.05
# How firmly the fit holds to equal, expected scales and to no offset.
FIRMNESS = np.array([[103.0, -100.0, 0.0], [-100.0, 103.0, 0.0], [0.0, 0.0, 5.0]])
_NEWTON_STEPS = 12
_AXIS = np.arange(-GRID_RADIUS, GRID_RADIUS + 1.0)


def fit_stage2(columns: Floats, spam: NDArray[np.bool_], weights: Floats, background_weight: float) -> Stage2:
    """`columns` are stage 1's scores of each sample from before it was learned."""
    # Early scores say little about the finished model, and nothing while it knew only one class.
    smaller_class = np.minimum(spam.cumsum(), (~spam).cumsum())
    weights = weights * (smaller_class > MIN_CLASS_SIZE) * np.sqrt(np.linspace(0, 1, len(spam)))
    spam_total, ham_total = weights[spam].sum(), weights[~spam].sum()
    first = _FEW + background_weight * (_WITH_BACKGROUND - _FEW)
    if min(spam_total, ham_total) < MIN_CLASS_SIZE:
        envelope_scale, content_scale, offset = first.tolist()
        return Stage2(envelope_scale, content_scale, offset, [])
    sample_odds = np.log(spam_total / ham_total)
    points = np.column_stack(components(list(columns.T)))
    envelope_scale, content_scale, offset = _fit_scales(points, spam, weights, sample_odds, first)
    points = points * (envelope_scale, content_scale) + (0, offset)

    expected = probabilities_of(points.sum(axis=1) + sample_odds)
    spam_factor = _kernel_counts(points, weights * spam) / _kernel_counts(points, weights * expected)
    ham_factor = _kernel_counts(points, weights * ~spam) / _kernel_counts(points, weights * (1 - expected))
    plane = (1 - MIN_SLOPE) * (_AXIS[:, None] + _AXIS)
    table = _monotone(plane + np.log(spam_factor / ham_factor)) - plane
    return Stage2(float(envelope_scale), float(content_scale), float(offset), table.round(4).tolist())


def _fit_scales(
    points: Floats, spam: NDArray[np.bool_], weights: Floats, sample_odds: float, first: Floats
) -> Floats:
    """The scales and offset under which the labels are likeliest, by damped Newton steps."""
    inputs = np.column_stack((points, np.ones(len(points))))
    maturity = 1 - 1 / (1 + (min(spam.sum(), (~spam).sum()) / HALFWAY_SAMPLES) ** 2)
    start = first + maturity * (_MANY - first)
    fitted: Floats = start / 2
    for _ in range(_NEWTON_STEPS):
        chances = probabilities_of(inputs @ fitted + sample_odds)
        slope = inputs.T @ (weights * (chances - spam)) + FIRMNESS @ (fitted - start)
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs + FIRMNESS
        step = np.linalg.solve(curvature, slope)
        fitted -= step / max(1.0, 2 * np.abs(step[:2] / fitted[:2]).max())
        fitted[:2] = fitted[:2].clip(min=MIN_SCALE)
    return fitted


def _kernel_counts(points: Floats, weights: Floats) -> Floats:
    """How many samples lie under a kernel of height 1 at each point of the grid."""
    rows, columns = (np.rint(points).clip(-GRID_RADIUS, GRID_RADIUS) + GRID_RADIUS).astype(np.intp).T
    counts = np.bincount(rows * GRID_SIZE + columns, weights, GRID_SIZE**2).reshape(GRID_SIZE, GRID_SIZE)
    smoothed: Floats = gaussian_filter(counts.astype(float), BANDWIDTH, mode="constant")
    return smoothed * (2 * np.pi * BANDWIDTH**2) + IMAGINED_SAMPLES


def _monotone(table: Floats) -> Floats:
    """Midway between the nearest rising tables above and below."""
    above = np.maximum.accumulate(np.maximum.accumulate(table, axis=0), axis=1)
    below = np.minimum.accumulate(np.minimum.accumulate(table[::-1, ::-1], axis=0), axis=1)[::-1, ::-1]
    midway: Floats = (above + below) / 2
    return midway
