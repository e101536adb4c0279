import pytest

from qtui import Run
from qtui.engine.runs.jobs import finish
from qtui.tui.reproductions.seminar import max_bias


def test_the_share_that_goes_left_matches_the_reference_figures():
    """Percentages of 100,000 simulated runs, with the tolerance for 10,000."""
    result = finish(max_bias(10_000, threads=1))
    q_learning, _, double_q = (learned.left.means for learned in result.rules)
    for measured, expected in (
        (q_learning, {1: (50, 2), 20: (93.9, 1), 100: (46.0, 2), 300: (11.9, 1.5)}),
        (double_q, {1: (50, 2), 20: (28.5, 2), 100: (9.2, 1.5), 300: (6.8, 1)}),
    ):
        for episode, (percent, slack) in expected.items():
            assert measured[episode - 1] == pytest.approx(percent, abs=slack)
    assert result.true_value == pytest.approx(-0.1)
    assert {claim.verdict for claim in result.claims} == {"held"}


def test_the_value_of_left_is_the_one_in_each_runs_table():
    for learned in finish(max_bias(1)).rules:
        run = Run("max-bias", algo=learned.variant.settings.algo, seed=0)
        run.train(episodes=60)
        assert learned.value.means[59] == pytest.approx(run.q[0, 0]) != 0
