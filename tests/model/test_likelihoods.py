import numpy as np
import pytest
from scipy.stats import norm

from bayesmilter.features import layout
from bayesmilter.model.attributes import attribute_weights
from bayesmilter.model.likelihoods import (
    bernoulli_log_ratios,
    gaussian_log_ratios,
    log_odds_of,
    multinomial_log_ratios,
    probability_of,
)

URGENT, PRIZE = (0.8, 0.1), (0.6, 0.05)


@pytest.mark.parametrize(
    ("prior", "flags", "percent", "digits"),
    [
        (0.15, [URGENT], 58.5, 1),
        (0.15, [URGENT, PRIZE], 94.4, 1),
        (0.01, [URGENT, PRIZE], 49, 0),
    ],
)
def test_the_lectures_phishing_examples(prior, flags, percent, digits):
    present = bernoulli_log_ratios(*np.array(flags).T)[:, 1]
    assert round(100 * probability_of(log_odds_of(prior) + present.sum()), digits) == percent


def test_the_lectures_example_with_a_certain_likelihood():
    [ratio] = multinomial_log_ratios(np.array([1.0]), np.array([5 / 99]), smoothing=0)
    assert round(100 * probability_of(log_odds_of(0.4) + ratio)) == 93


def test_an_absent_flag_is_evidence_too():
    assert bernoulli_log_ratios(np.array(0.8), np.array(0.1))[0] == pytest.approx(np.log(0.2 / 0.9))


def test_the_gaussian_ratio_agrees_with_scipy():
    values = np.arange(5.0)
    expected = norm.logpdf(values, 3, 2) - norm.logpdf(values, 1, 1)
    assert gaussian_log_ratios(values, (3.0, 4.0), (1.0, 1.0)) == pytest.approx(expected)


def test_extreme_log_odds_do_not_overflow():
    assert (probability_of(-1000), probability_of(1000)) == (0, 1)


def test_each_kind_of_fact_gets_its_likelihood():
    flag, choice, number = map(layout.ATTRIBUTES.index, (layout.HOLIDAY, layout.WEEKDAY, layout.CC_COUNT))
    counts = np.zeros((2, len(layout.ATTRIBUTES), layout.ATTRIBUTE_VALUES))
    counts[:, flag, :2] = [[9000, 1000], [200, 800]]
    counts[:, choice, :2] = [[900, 100], [100, 900]]
    counts[0, number, [0, 4]] = counts[1, number, [8, 12]] = 500
    weights = attribute_weights(counts)
    assert weights[flag, :2] == pytest.approx(np.log([0.2 / 0.9, 0.8 / 0.1]), abs=0.02)
    assert weights[choice, 0] < 0 < weights[choice, 1]
    assert weights[choice, 2] == pytest.approx(0, abs=0.01)
    assert weights[number, 2] < 0 < weights[number, 10]  # values that no sample had


def test_a_fact_that_only_one_class_could_have_had_says_nothing():
    counts = np.zeros((2, len(layout.ATTRIBUTES), layout.ATTRIBUTE_VALUES))
    flag = layout.ATTRIBUTES.index(layout.DMARC_FAILED)
    counts[1, flag, :2] = [100, 400]
    assert attribute_weights(counts)[flag] == pytest.approx(0, abs=0.01)
