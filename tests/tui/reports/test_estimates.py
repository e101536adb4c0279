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
        (-13, 1e-15, "−13 ± 0"),
        (0, 0, "0 ± 0"),
        (4.25, math.nan, "4.25"),
        (3e20, 1e19, "3e20 ± 1e19"),
    ],
)
def test_digits_follow_the_margin(mean, margin, text):
    assert interval(Estimate(mean, margin, 5, 0)) == text
