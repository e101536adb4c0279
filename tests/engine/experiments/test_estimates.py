import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qtui.engine.experiments.claims import Claim
from qtui.engine.experiments.estimates import Estimate, curve_of, difference, estimate, student_t


@pytest.mark.parametrize("freedom", [1, 2, 5, 9, 29, 33, 100, 999, 10**6])
@pytest.mark.parametrize("confidence", [0.95, 0.9975])
def test_students_t_agrees_with_scipy(freedom, confidence):
    expected = stats.t.ppf((1 + confidence) / 2, freedom)
    assert student_t(freedom, confidence) == pytest.approx(expected, rel=1e-5)


def test_an_interval_by_hand():
    # The standard deviation of 1, 2, 3 is 1, and the tables give t = 4.303 for two degrees.
    assert estimate(np.array([1.0, 2, 3])) == pytest.approx((2, 4.303 / math.sqrt(3), 3, 0), 1e-3)


def test_one_sample_has_no_interval():
    mean, margin, *_ = estimate(np.array([5.0]))
    assert mean == 5 and math.isnan(margin)


def test_samples_that_are_not_finite_are_counted_and_not_averaged():
    found = estimate(np.array([1, -np.inf, 3, np.nan]))
    assert (found.mean, found.count, found.left_out) == (2, 2, 2)
    assert math.isnan(estimate(np.array([-np.inf])).mean)


def test_a_difference_is_paired_by_seed():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 12))
    found = difference(ours, theirs)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_rel(ours, theirs).confidence_interval(), 1e-5
    )


@given(st.lists(st.floats(-1e6, 1e6) | st.just(-math.inf), min_size=2, max_size=20), st.data())
def test_adding_curves_is_the_same_as_pooling_their_seeds(values, data):
    samples, x = np.array(values)[:, None], np.zeros(1)
    cut = data.draw(st.integers(1, len(values) - 1))
    added = curve_of(x, samples[:cut]) + curve_of(x, samples[cut:])
    assert added.at(0) == pytest.approx(curve_of(x, samples).at(0), abs=1e-6, nan_ok=True)


@pytest.mark.parametrize(
    ("mean", "margin", "verdict"),
    [(3, 1, "held"), (-3, 1, "failed"), (0.5, 1, "undecided"), (3, math.nan, "undecided")],
)
def test_a_verdict_needs_the_whole_interval(mean, margin, verdict):
    assert Claim("", "", "", Estimate(mean, margin, 10, 0)).verdict == verdict
