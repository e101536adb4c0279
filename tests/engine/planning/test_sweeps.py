import numpy as np
import pytest
from generated import grid_world, worlds
from hypothesis import given, settings
from hypothesis import strategies as st

from qtui.engine.planning.solver import solve
from qtui.engine.planning.sweeps import Method, Planner, Term
from qtui.engine.worlds.load import load_world


def test_news_of_the_goal_travels_one_cell_a_sweep():
    sweeps, seen = Planner(grid_world(["S..G"], step_reward=0, goal_reward=100), 0.9), []
    while not sweeps.has_settled:
        sweeps = sweeps.stepped()
        seen.append(sweeps.values.tolist())
    assert seen.pop() == seen[-1]
    assert seen == [[0, 0, 100, 0], [0, 90, 100, 0], [81, 90, 100, 0]]


def test_terms_merge_like_outcomes_and_take_nothing_from_an_end():
    world = grid_world(["SG"], slip=0.2, goal_reward=5)
    terms = Planner(world, 1, sweeps=1, read=np.array([3.0, 99.0])).terms(
        0, world.find_action("right")
    )
    assert terms == [Term(0.8, 5, 1, 0, True), Term(pytest.approx(0.2), -1, 0, 3, False)]


def test_an_action_that_is_not_offered_has_no_terms_and_no_value():
    sweeps = Planner(load_world("seminar"), 0.9).stepped()
    assert sweeps.terms(0, 5) == []
    assert sweeps.q[0, 5] == -np.inf


@settings(max_examples=50, deadline=None, derandomize=True)
@given(worlds(), st.sampled_from(Method), st.booleans())
def test_the_terms_add_up_to_the_sweep(world, method, in_place):
    values = np.linspace(-3, 8, world.shape[0]) * world.acting
    sweeps = Planner(world, 0.9, method, in_place, sweeps=1, read=values)
    for pair in zip(*np.nonzero(world.available), strict=True):
        terms = sweeps.terms(*pair)
        total = sum(term.probability * (term.reward + 0.9 * term.next_value) for term in terms)
        assert sweeps.q[pair] == pytest.approx(total)
    for state in world.acting_states:
        q = sweeps.q[state][world.available[state]]
        combined = q.max() if method is Method.VALUE_ITERATION else q.mean()
        assert sweeps.values[state] == pytest.approx(combined)


# Sutton and Barto's example 4.1.
GRID = grid_world(["GSSS", "SSSS", "SSSS", "SSSG"])
RANDOM_VALUES = [0, -14, -20, -22, -14, -18, -20, -20, -20, -20, -18, -14, -22, -20, -14, 0]
STEPS_TO_END = [0, 1, 2, 3, 1, 2, 3, 2, 2, 3, 2, 1, 3, 2, 1, 0]


def until(condition, planner):
    while not condition(planner):
        planner = planner.stepped()
    return planner


def are_optimal(pairs):
    return solve(GRID).optimal[pairs].all()


@pytest.mark.parametrize(("in_place", "sweeps"), [(False, 173), (True, 114)])
def test_evaluating_the_random_policy(in_place, sweeps):
    done = until(lambda p: p.is_done, Planner(GRID, 1, Method.POLICY_EVALUATION, in_place))
    assert done.sweeps == sweeps and done.values == pytest.approx(RANDOM_VALUES, abs=0.002)


def test_three_sweeps_of_evaluation_make_every_greedy_action_optimal():
    found = until(lambda p: are_optimal(p.greedy), Planner(GRID, 1, Method.POLICY_EVALUATION))
    assert found.sweeps == 3
    assert found.values[:4] == pytest.approx([0, -2.4, -2.9, -3.0], abs=0.05)  # figure 4.1


@pytest.mark.parametrize(("keeps_ties", "evaluations"), [(True, 2), (False, 3)])
def test_policy_iteration_is_optimal_after_one_improvement(keeps_ties, evaluations):
    start = Planner(GRID, 1, Method.POLICY_ITERATION, keeps_ties=keeps_ties)
    assert until(lambda p: are_optimal(p.policy > 0), start).improvements == 1
    done = until(lambda p: p.is_done, start)
    assert done.improvements == evaluations and (-done.values).tolist() == STEPS_TO_END


def test_three_sweeps_of_value_iteration_reach_the_optimal_values():
    assert until(lambda p: (-p.values).tolist() == STEPS_TO_END, Planner(GRID, 1)).sweeps == 3


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("method", [Method.VALUE_ITERATION, Method.POLICY_ITERATION])
def test_both_iterations_end_at_russell_and_norvigs_values(method, in_place):
    done = until(lambda p: p.is_done, Planner(load_world("four-by-three"), 1, method, in_place))
    assert done.values[8:] == pytest.approx([0.7453, 0.6953, 0.6514, 0.4279], abs=0.001)
