import math

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binom

from bayesmilter.evaluation.advice import suggestions
from bayesmilter.evaluation.measures import Scored, lower_bound, upper_bound
from bayesmilter.training.dates import date_mismatch

DAY = 86400


def scored(ham, spam):
    probability = np.array([*ham, *spam])
    return Scored(np.arange(len(probability)) >= len(ham), probability, logit(probability))


def test_ranking_error_agrees_with_counting_pairs():
    chance = np.random.default_rng(1)
    ham, spam = chance.integers(1, 12, 70) / 20, chance.integers(8, 20, 40) / 20
    wrong = sum((h > s) + (h == s) / 2 for h in ham for s in spam)
    assert scored(ham, spam).ranking_error() == pytest.approx(wrong / (70 * 40))


def test_spam_is_missed_up_to_the_highest_ham_that_must_be_kept():
    results = scored([0.01] * 1997 + [0.6, 0.8, 0.95], [0.5, 0.6, 0.7, 0.99])
    assert results.missed_at_few_false_positives() == 0.5
    lost, missed = results.roc()
    assert lost == pytest.approx([0.0015, 0.001, 0.0005, 0]) and missed.tolist() == [0, 0.5, 0.75, 0.75]


def test_costs_by_hand():
    results = scored([0.01] * 8 + [0.6, 0.95], [0.2, 0.7, 0.99, 0.9999])
    assert [results.weighted_accuracy(cost) for cost in (1, 9, 999)] == pytest.approx(
        [(8 + 3) / 14, (9 * 9 + 2) / 94, (9990 + 1) / 9994]
    )
    assert [results.total_cost_ratio(cost) for cost in (1, 9, 999)] == [4 / 3, 4 / 11, 4 / 3]
    assert results.wrong_share() == 3 / 14
    assert scored([0.1], [0.7]).brier() == pytest.approx(0.05)
    assert scored([0.1], [0.7]).total_cost_ratio(1) == math.inf


def test_bounds_leave_one_chance_in_twenty():
    assert upper_bound(0, 1000) == pytest.approx(0.003, rel=0.01)
    assert binom.cdf(7, 200, upper_bound(7, 200)) == pytest.approx(0.05)
    assert binom.sf(6, 200, lower_bound(7, 200)) == pytest.approx(0.05)
    assert (lower_bound(0, 9), upper_bound(9, 9), upper_bound(0, 0)) == (0, 1, 1)


@pytest.mark.parametrize(
    ("ham", "spam", "expected"),
    [
        ([0.01] * 500, [0.99999] * 20, [None, None, None]),
        ([0.01] * 1000, [0.99999] * 500, [0.5, 0.9, None]),
        ([0.01] * 3000, [0.99999] * 500 + [0.35] * 20, [0.3, 0.9, 0.999]),
        ([0.01] * 9000 + [0.96] * 50 + [0.9995], [0.99999] * 500, [0.5, 0.99, 0.9999]),
        ([0.01] * 9000 + [0.999999], [0.99999] * 500, [0.5, 0.9, None]),
    ],
)
def test_a_threshold_is_suggested_only_on_enough_evidence(ham, spam, expected):
    assert [each.value for each in suggestions(scored(ham, spam))] == expected


def test_dates():
    year = [day * DAY for day in range(365)]
    assert date_mismatch(year, [*year[::5], None, -1e12, 1e12]) is None
    assert date_mismatch(year, [None] * 50) is None
    assert "most spam from 1970-12-03 to 1970-12-30" in date_mismatch(year, year[-30:])
    assert "9999-12-31" in date_mismatch(year, [1e13] * 50)
