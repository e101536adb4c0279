import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qtui import compare
from qtui.engine.experiments.estimates import curve_of, difference, estimate, percentage, student_t


@pytest.mark.parametrize("freedom", [1, 2, 5, 9, 29, 33, 100, 999, 10**6])
@pytest.mark.parametrize("confidence", [0.95, 0.9975])
def test_students_t_agrees_with_scipy(freedom, confidence):
    expected = stats.t.ppf((1 + confidence) / 2, freedom)
    assert student_t(freedom, confidence) == pytest.approx(expected, rel=1e-5)


def student(samples):
    return stats.ttest_1samp(samples, 0).confidence_interval()


def test_each_end_is_students_with_one_more_extreme_seed():
    """The mean is 3. The upper tail is 2 longer than the lower, so its added seed is at 7 + 2."""
    found = estimate(np.array([1.0, 2, 2, 7]))
    assert found.mean == 3
    assert found.low == pytest.approx(student([1, 2, 2, 7, 1]).low, 1e-5)
    assert found.high == pytest.approx(student([1, 2, 2, 7, 9]).high, 1e-5)
    assert found.margin == found.high - 3


def test_one_sample_has_no_interval():
    found = estimate(np.array([5.0]))
    assert found.mean == 5 and math.isnan(found.margin)


def test_a_few_seeds_that_agree_prove_nothing():
    assert math.isnan(estimate(np.ones(5)).low) and estimate(np.ones(6)).low == 1


def test_what_never_happened_may_still_happen_three_times_in_a_hundred():
    found = percentage(np.zeros(100, bool))
    assert (found.low, found.high) == pytest.approx((0, 3), abs=0.1)


@pytest.mark.parametrize("measure", ["return", "steps"])
def test_intervals_hold_on_lopsided_scores_where_students_do_not(measure):
    """SARSA now and then walks in circles on the cliff. The seeds of a large run are resampled."""
    scores = compare("cliff", algo="sarsa", seeds=2000).results[0].final[measure]
    samples, truth = np.random.default_rng(0).choice(scores, (30, 4000)), scores.mean()
    lows, highs = curve_of(np.zeros(4000), samples).intervals()
    students = np.mean(stats.ttest_1samp(samples, truth).pvalue > 0.05)
    assert students < 0.93 and np.mean((lows <= truth) & (truth <= highs)) >= 0.95


def test_samples_that_are_not_finite_are_counted_and_not_averaged():
    found = estimate(np.array([1, -np.inf, 3, np.nan]))
    assert (found.mean, found.count, found.left_out) == (2, 2, 2)
    assert math.isnan(estimate(np.array([-np.inf])).mean)


def test_a_difference_is_paired_by_seed():
    luck = np.random.default_rng(0).normal(0, 100, 12)
    found = difference(luck + 1, luck)
    assert (found.low, found.high) == pytest.approx((1, 1))


@given(st.lists(st.floats(-1e6, 1e6) | st.just(-math.inf), min_size=2, max_size=20), st.data())
def test_adding_curves_is_the_same_as_pooling_their_seeds(values, data):
    samples, x = np.array(values)[:, None], np.zeros(1)
    cut = data.draw(st.integers(1, len(values) - 1))
    added = curve_of(x, samples[:cut]) + curve_of(x, samples[cut:])
    assert added.at(0) == pytest.approx(curve_of(x, samples).at(0), rel=1e-6, abs=1e-6, nan_ok=True)
