import numpy as np
import pytest
from generated import grid_world, worlds
from hypothesis import given, settings

from qtui.engine.planning.sweeps import Term, backup_terms, state_values, sweep
from qtui.engine.worlds.load import load_world


def test_news_of_the_goal_travels_one_cell_a_sweep():
    world, values, seen = grid_world(["S..G"], step_reward=0, goal_reward=100), np.zeros(4), []
    for _ in range(3):
        values = state_values(world, sweep(world, values, 0.9))
        seen.append(values.tolist())
    assert seen == [[0, 0, 100, 0], [0, 90, 100, 0], [81, 90, 100, 0]]


def test_terms_merge_like_outcomes_and_take_nothing_from_an_end():
    world = grid_world(["SG"], slip=0.2, goal_reward=5)
    terms = backup_terms(world, np.array([3.0, 99.0]), 0, world.find_action("right"))
    assert terms == [Term(0.8, 5, 1, 0, True), Term(pytest.approx(0.2), -1, 0, 3, False)]


def test_an_action_that_is_not_offered_has_no_terms_and_no_value():
    world = load_world("seminar")
    assert backup_terms(world, np.zeros(4), 0, 5) == []
    assert sweep(world, np.zeros(4), 0.9)[0, 5] == -np.inf


@settings(max_examples=50, deadline=None, derandomize=True)
@given(worlds())
def test_the_terms_add_up_to_the_sweep(world):
    values = np.linspace(-3, 8, world.shape[0])
    q = sweep(world, values, 0.9)
    for pair in zip(*np.nonzero(world.available), strict=True):
        terms = backup_terms(world, values, *pair)
        total = sum(term.probability * (term.reward + 0.9 * term.next_value) for term in terms)
        assert q[pair] == pytest.approx(total)
