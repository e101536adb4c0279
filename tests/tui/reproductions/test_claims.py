import math

import numpy as np
import pytest

from qtui.engine.experiments.estimates import Estimate, point_of
from qtui.tui.reproductions.claims import Claim, claim_of_all


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(2, 4, "held"), (-4, -2, "failed"), (-1, 2, "undecided"), (math.nan, math.nan, "undecided")],
)
def test_a_verdict_needs_the_whole_interval(low, high, verdict):
    assert Claim("", "", "", Estimate((low + high) / 2, low, high, 10, 0)).verdict == verdict


@pytest.mark.parametrize(("mean", "verdict"), [(3, "held"), (-3, "undecided"), (-5, "failed")])
def test_one_case_of_twenty_must_fail_by_more_than_chance(mean, verdict):
    """With ten seeds at ±3, the margin is 2.4 for one case and 4.2 for twenty at once."""
    spread = np.array([3.0, -3] * 5)
    cases = {f"case {n}": point_of(spread + 50) for n in range(19)}
    claim = claim_of_all("", "", "", cases | {"the odd one": point_of(spread + mean)})
    assert claim.verdict == verdict and "the odd one" in claim.measure
