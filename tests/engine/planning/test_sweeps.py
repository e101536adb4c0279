import numpy as np
import pytest
from generated import grid_world, worlds
from hypothesis import given, settings

from qtui.engine.planning.sweeps import Term, ValueIteration
from qtui.engine.worlds.load import load_world


def test_news_of_the_goal_travels_one_cell_a_sweep():
    sweeps, seen = ValueIteration(grid_world(["S..G"], step_reward=0, goal_reward=100), 0.9), []
    while not sweeps.has_settled:
        sweeps = sweeps.swept()
        seen.append(sweeps.values.tolist())
    assert seen.pop() == seen[-1]
    assert seen == [[0, 0, 100, 0], [0, 90, 100, 0], [81, 90, 100, 0]]


def test_terms_merge_like_outcomes_and_take_nothing_from_an_end():
    world = grid_world(["SG"], slip=0.2, goal_reward=5)
    terms = ValueIteration(world, 1, 1, np.array([3.0, 99.0])).terms(0, world.find_action("right"))
    assert terms == [Term(0.8, 5, 1, 0, True), Term(pytest.approx(0.2), -1, 0, 3, False)]


def test_an_action_that_is_not_offered_has_no_terms_and_no_value():
    sweeps = ValueIteration(load_world("seminar"), 0.9).swept()
    assert sweeps.terms(0, 5) == []
    assert sweeps.q[0, 5] == -np.inf


@settings(max_examples=50, deadline=None, derandomize=True)
@given(worlds())
def test_the_terms_add_up_to_the_sweep(world):
    sweeps = ValueIteration(world, 0.9, 1, np.linspace(-3, 8, world.shape[0]))
    for pair in zip(*np.nonzero(world.available), strict=True):
        terms = sweeps.terms(*pair)
        total = sum(term.probability * (term.reward + 0.9 * term.next_value) for term in terms)
        assert sweeps.q[pair] == pytest.approx(total)
