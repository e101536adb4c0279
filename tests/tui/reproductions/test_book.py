"""Sutton and Barto's simulated figures.

Expected values are the means of an independent simulation with thousands of runs. Each tolerance is
about four standard errors for the runs made here.
"""

import numpy as np
import pytest

from qtui import compare
from qtui.engine.runs.jobs import finish
from qtui.tui.reproductions import book


def verdicts(reproduction):
    return [claim.verdict for claim in reproduction.claims]


def assert_near(scores, expected):
    for each, (mean, tolerance) in zip(scores, expected, strict=True):
        assert each.mean() == pytest.approx(mean, abs=tolerance)


@pytest.mark.parametrize(
    ("options", "errors"),
    [
        (book.TD, [(0.0353, 0.007), (0.0555, 0.010), (0.0703, 0.012)]),
        (
            book.MONTE_CARLO,
            [(0.0971, 0.010), (0.0820, 0.016), (0.0933, 0.020), (0.1072, 0.022)],
        ),
        (
            book.MONTE_CARLO | {"visits": "first"},
            [(0.1286, 0.004), (0.0783, 0.007), (0.0605, 0.010), (0.0596, 0.012)],
        ),
    ],
)
def test_random_walk_errors_after_100_episodes(options, errors):
    results = compare("random-walk", seeds=100, episodes=100, **options).results
    assert_near([result.final["error"] for result in results], errors)


def test_td_beats_every_visit_monte_carlo():
    assert verdicts(finish(book.random_walk())) == ["held", "held"]


@pytest.mark.parametrize(
    ("algo", "returns"),
    [
        ("sarsa", [(-139.4, 2.5), (-71.3, 3), (-68.9, 4), (-72.3, 4)]),
        ("expected-sarsa", [(-134.1, 2.5), (-56.2, 1.5), (-45.5, 1.2), (-44.2, 1.2)]),
        ("q", [(-150.0, 3.5), (-80.6, 3), (-73.2, 3), (-74.8, 3)]),
    ],
)
def test_cliff_returns_by_step_size(algo, returns):
    results = compare("cliff", algo=algo, alpha=[0.1, 0.5, 0.9, 1], seeds=100, episodes=100).results
    assert_near([result.overall["return"] for result in results], returns)


@pytest.mark.exhaustive
def test_expected_sarsa_is_the_best_at_every_step_size():
    assert verdicts(finish(book.step_size())) == ["held"] * 4


@pytest.mark.parametrize(
    ("reproducing", "change", "at_the_change", "at_the_end"),
    [
        (book.blocking_maze, 1000, [(44.2, 18), (60.5, 8)], [(73.6, 29), (134.6, 11)]),
        (book.shortcut_maze, 3000, [(123.4, 22), (136.1, 3)], [(287.8, 22), (364.3, 6)]),
    ],
)
def test_rewards_in_the_changing_mazes(reproducing, change, at_the_change, at_the_end):
    results = finish(reproducing(30)).comparisons["comparison"].results
    curves = [result.curves["cumulative"] for result in results]
    assert_near([np.interp([change], curve.x, curve.means) for curve in curves], at_the_change)
    assert_near([result.final["cumulative"] for result in results], at_the_end)


def test_dyna_q_stays_blocked_in_most_seeds_and_dyna_q_plus_in_none():
    """In the simulation, Dyna-Q scored at most once more in 60 % of runs."""
    plain, curious = finish(book.blocking_maze(200)).claims[2:]
    assert plain.measured.mean == pytest.approx(100 - 60, abs=14)
    assert curious.verdict == "held"


def test_only_dyna_q_plus_takes_the_shortcut():
    """In the simulation, Dyna-Q entered it in 2 % of runs, and Dyna-Q+ in all."""
    plain, curious = finish(book.shortcut_maze(60)).claims[2:]
    assert plain.measured.mean >= 100 - 2 - 7 and curious.measured.mean == 100
    assert plain.verdict == curious.verdict == "held"
