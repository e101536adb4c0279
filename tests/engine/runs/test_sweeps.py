from dataclasses import replace

import numpy as np
import pytest
from generated import grid_world, worlds
from hypothesis import given, settings
from hypothesis import strategies as st

from qtui.engine.learning.settings import PLANNERS, Settings
from qtui.engine.planning.solver import solve
from qtui.engine.runs.planning import Planning
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.world import Outcome

VI, EVALUATION, PI = PLANNERS


def first_sweep(world, algo=VI, start=0.0, **options):
    sweep = Planning(world, Settings(algo=algo, **options)).plan_at(0).sweep
    return replace(sweep, before=sweep.before + start)


def until(condition, sweep):
    while not condition(sweep):
        sweep = sweep.following()
    return sweep


def test_news_of_the_goal_travels_one_cell_a_sweep():
    sweep = first_sweep(grid_world(["S..G"], step_reward=0, goal_reward=100), gamma=0.9)
    seen = [until(lambda s, n=n: s.number == n, sweep).after.tolist() for n in (1, 2, 3)]
    assert seen == [[0, 0, 100, 0], [0, 90, 100, 0], [81, 90, 100, 0]]
    assert until(lambda s: s.is_last, sweep).number == 4


def test_terms_merge_like_outcomes_and_take_nothing_from_an_end():
    world = grid_world(["SG"], slip=0.2, goal_reward=5)
    sweep = first_sweep(world, start=np.array([3.0, 99.0]))
    terms = sweep.terms(0, world.find_action("right"))
    assert terms == [Outcome(0.8, 1, 5, True), Outcome(pytest.approx(0.2), 0, -1, False)]
    assert [sweep.next_value(0, term) for term in terms] == [0, 3]


def test_an_action_that_is_not_offered_has_no_terms_and_no_value():
    sweep = first_sweep(load_world("seminar"))
    assert sweep.terms(0, 5) == []
    assert sweep.q[0, 5] == -np.inf


@settings(max_examples=50, deadline=None, derandomize=True)
@given(worlds(), st.sampled_from(list(PLANNERS)), st.sampled_from(["two-arrays", "in-place"]))
def test_the_terms_add_up_to_the_sweep(world, algo, arrays):
    values = np.linspace(-3, 8, world.shape[0]) * world.acting
    sweep = first_sweep(world, algo, values, gamma=0.9, sweep=arrays)
    for pair in zip(*np.nonzero(world.available), strict=True):
        terms = sweep.terms(*pair)
        total = sum(t.probability * (t.reward + 0.9 * sweep.next_value(pair[0], t)) for t in terms)
        assert sweep.q[pair] == pytest.approx(total)
    for state in world.acting_states:
        q = sweep.q[state][world.available[state]]
        assert sweep.after[state] == pytest.approx(q.max() if algo == VI else q.mean())


# Sutton and Barto's example 4.1.
GRID = grid_world(["GSSS", "SSSS", "SSSS", "SSSG"])
RANDOM_VALUES = [0, -14, -20, -22, -14, -18, -20, -20, -20, -20, -18, -14, -22, -20, -14, 0]
STEPS_TO_END = [0, 1, 2, 3, 1, 2, 3, 2, 2, 3, 2, 1, 3, 2, 1, 0]


def are_optimal(pairs):
    return solve(GRID).optimal[pairs].all()


@pytest.mark.parametrize(("arrays", "sweeps"), [("two-arrays", 173), ("in-place", 114)])
def test_evaluating_the_random_policy(arrays, sweeps):
    last = until(lambda s: s.is_last, first_sweep(GRID, EVALUATION, sweep=arrays))
    assert last.number == sweeps and last.after == pytest.approx(RANDOM_VALUES, abs=0.002)


def test_three_sweeps_of_evaluation_make_every_greedy_action_optimal():
    planning = Planning(GRID, Settings(algo=EVALUATION))
    plans = [planning.plan_at(14 * sweeps) for sweeps in (1, 2, 3)]
    assert [are_optimal(plan.actions) for plan in plans] == [False, False, True]
    assert plans[2].values[:4] == pytest.approx([0, -2.4, -2.9, -3.0], abs=0.05)  # figure 4.1


@pytest.mark.parametrize(("ties", "evaluations"), [("keep", 2), ("first", 3)])
def test_policy_iteration_is_optimal_after_one_improvement(ties, evaluations):
    start = first_sweep(GRID, PI, ties=ties)
    assert until(lambda s: are_optimal(s.policy > 0), start).improvements == 1
    last = until(lambda s: s.is_last, start)
    assert last.improvements + 1 == evaluations and (-last.after).tolist() == STEPS_TO_END


def test_three_sweeps_of_value_iteration_reach_the_optimal_values():
    assert until(lambda s: (-s.after).tolist() == STEPS_TO_END, first_sweep(GRID)).number == 3


@pytest.mark.parametrize("arrays", ["two-arrays", "in-place"])
@pytest.mark.parametrize("algo", [VI, PI])
def test_both_iterations_end_at_russell_and_norvigs_values(algo, arrays):
    last = until(lambda s: s.is_last, first_sweep(load_world("four-by-three"), algo, sweep=arrays))
    assert last.after[8:] == pytest.approx([0.7453, 0.6953, 0.6514, 0.4279], abs=0.001)
