import math

import pytest

from qtui.engine.experiments.estimates import Estimate
from qtui.tui.reports.estimates import interval


@pytest.mark.parametrize(
    ("mean", "margin", "text"),
    [
        (-50.163, 0.441, "−50.16 ± 0.44"),
        (487.3, 25.4, "487 ± 25"),
        (0.08041, 0.00123, "0.0804 ± 0.0012"),
        (-13, 1e-15, "all −13"),
        (0, 0, "all 0"),
        (4.25, math.nan, "4.25"),
        (3e20, 1e19, "3e20 ± 1e19"),
    ],
)
def test_digits_follow_the_margin(mean, margin, text):
    assert interval(Estimate(mean, mean - margin, mean + margin, 5, 0)) == text


def test_an_uneven_interval_shows_both_sides():
    assert interval(Estimate(2.3, 1.6, 3.9, 5, 0)) == "2.3 +1.6/−0.7"


def test_an_interval_that_leaves_out_zero_looks_so():
    assert interval(Estimate(1, 0.1, 2.1, 5, 0), signed=True) == "+1.0 +1.1/−0.9"
