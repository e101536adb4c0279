"""The classic exercises' exact answers, by plain value iteration and linear solves."""

from itertools import product

import numpy as np
import pytest
from generated import table_world
from world_facts import dynamics, fewest_steps, optimal_q, policy_values, start_value

from qtui.engine.worlds.load import BUILT_IN, load_world

WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)


def best_actions(world, q, state):
    return [world.action_names[a] for a in np.flatnonzero(q[state] > q[state].max() - 1e-9)]


def test_the_random_walk_is_worth_a_sixth_more_at_each_state():
    world = load_world("random-walk")
    values = optimal_q(world)[[world.find_state(name) for name in "ABCDE"], 0]
    assert values == pytest.approx(np.arange(1, 6) / 6)
    assert world.starts[world.find_state("C")] == 1 and world.defaults["init"] == 0.5


@pytest.mark.parametrize("actions", [None, "kings,stay"])
@pytest.mark.parametrize(("gusts", "steps"), [(None, 7), (1, 10.964609)])
def test_kings_moves_in_the_wind(actions, gusts, steps):
    world = load_world("windy-kings", actions=actions, gusts=gusts)
    assert world.shape == (70, 9 if actions else 8)
    assert start_value(world) == pytest.approx(-steps, abs=5e-7)


@pytest.mark.parametrize("actions", [None, "kings,stay"])
def test_calm_columns_can_be_gusty_too(load_text, actions):
    text = BUILT_IN["windy-kings"].read_text().replace("wind =", f"gusts = {[1] * 10}\nwind =")
    world = load_text(text, "w.toml", actions=actions)
    assert start_value(world) == pytest.approx(-11.660791, abs=5e-7)


@pytest.mark.parametrize("actions", [None, "kings,stay"])
def test_clipping_before_the_wind_too_would_be_another_world(actions):
    moves, lists = load_world("windy-kings", actions=actions).moves, {}
    for (row, column), (action, (down, right)) in product(np.ndindex(7, 10), enumerate(moves)):
        winds = [WIND[column] + gust for gust in ((-1, 0, 1) if WIND[column] else (0,))]
        rows = np.clip(np.clip(row + down, 0, 6) - winds, 0, 6)
        cells = rows * 10 + np.clip(column + right, 0, 9)
        lists[row * 10 + column, action] = [(1 / len(cells), to, -1, to == 37) for to in cells]
    assert optimal_q(table_world(lists), 1)[30].max() == pytest.approx(-11.819808, abs=5e-7)


def test_move_and_wind_are_added_and_then_clipped_once():
    world = load_world("windy-kings", actions="kings,stay", gusts=1)
    for state, (action, (down, right)) in product(world.acting_states, enumerate(world.moves)):
        row, column = divmod(state, 10)
        winds = [WIND[column] + gust for gust in ((-1, 0, 1) if WIND[column] else (0,))]
        cells = [np.clip(row + down - w, 0, 6) * 10 + np.clip(column + right, 0, 9) for w in winds]
        expected = {(cell, -1, cell == 37): cells.count(cell) / len(cells) for cell in cells}
        assert dynamics(world, state, action) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "last", "before", "after"),
    [("blocking-maze", 1000, 10, 16), ("shortcut-maze", 3000, 16, 10)],
)
def test_the_mazes_change_after_their_step(name, last, before, after):
    world = load_world(name)
    assert [fewest_steps(world.at(n)) for n in (0, last - 1, last)] == [before, before, after]
    assert np.array_equal(world.available, world.at(last).available)


def test_the_gamblers_values_and_stakes():
    world = load_world("gambler")
    q, capitals = optimal_q(world), [1, 25, 50, 75, 99]
    expected = [0.00206562, 0.16, 0.4, 0.64, 0.96433297]
    assert q[capitals].max(axis=1) == pytest.approx(expected, abs=5e-9)
    assert [best_actions(world, q, c) for c in capitals] == [["1"], ["25"], ["50"], ["25"], ["1"]]
    assert best_actions(world, q, 51) == ["1", "49"]
    assert sum(len(best_actions(world, q, c)) > 1 for c in range(1, 100)) == 72


def test_a_gamblers_capital_and_stake_are_their_own_numbers():
    world = load_world("gambler")
    assert world.offered(97) == [1, 2, 3]
    assert dynamics(world, 97, 3) == {(100, 1, True): 0.4, (94, 0, False): 0.6}
    assert (world.find_state("97"), world.find_action("3")) == (97, 3)


def stick_on_20(world):
    return [int(name.split()[1:2] not in ([], ["20"], ["21"])) for name in world.state_names]


@pytest.mark.parametrize(
    ("naturals", "optimal", "sticking"),
    [("true", -0.04311311, -0.35011115), ("false", -0.04655598, -0.35355402)],
)
def test_blackjack_from_the_deal(load_text, naturals, optimal, sticking):
    world = load_text(BUILT_IN["blackjack"].read_text().replace("true", naturals), "w.toml")
    values = policy_values(world, np.eye(2)[stick_on_20(world)])
    assert start_value(world) == pytest.approx(optimal, abs=5e-9)
    assert world.starts @ values == pytest.approx(sticking, abs=5e-9)
    assert values[world.find_state("soft 13 vs 2")] == pytest.approx(-0.277204, abs=5e-7)


def test_blackjacks_policy_as_two_tables():
    world = load_world("blackjack")
    q = optimal_q(world)[:200].reshape(*world.picture.shape, 2)
    sticks = q.argmax(axis=3) == world.find_action("stick")
    lowest = [[17, 13, 13, 12, 12, 12, 17, 17, 17, 17], [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]]
    sums = np.array(world.picture.rows.labels, int)
    assert np.array_equal(sticks, sums[:, None] >= np.array(lowest)[:, None])
    assert abs(np.subtract(*q[0, 0, 3])) == pytest.approx(0.0025, abs=5e-5)


def test_the_four_by_four_grid_under_the_random_policy():
    world = load_world("four-by-four")
    assert policy_values(world, world.available / 4).reshape(4, 4) == pytest.approx(
        -np.array([[0, 14, 20, 22], [14, 18, 20, 20], [20, 20, 18, 14], [22, 20, 14, 0]])
    )


@pytest.mark.parametrize(
    ("name", "gamma", "noise", "living", "value", "moves"),
    [
        ("bridge", None, None, None, -17.28, "left"),
        ("bridge", 0.9, 0.02, 0, -0.918, "left"),
        ("bridge", 0.9, 0.01, 0, 1.99527273, "right"),
        ("bridge", 0.9, 0, 0, 5.9049, "right"),
        ("discount-grid", 0.3, 0, 0, 0.027, "right"),
        ("discount-grid", 0.3, 0.2, 0, 0.00037662, "up"),
        ("discount-grid", 0.9, 0, 0, 5.9049, "right"),
        ("discount-grid", None, None, None, 2.92891023, "up"),
        ("discount-grid", 0.9, 0, 2, 20, "up right left"),
    ],
)
def test_the_cs188_grids(name, gamma, noise, living, value, moves):
    world = load_world(name, slip=noise, step_reward=living)
    q, start = optimal_q(world, gamma), world.starts.argmax()
    assert q[start].max() == pytest.approx(value, abs=5e-9)
    assert best_actions(world, q, start) == moves.split()


@pytest.mark.parametrize(("noise", "move"), [(0.01694, "right"), (0.01696, "left")])
def test_the_noise_below_which_the_bridge_is_crossed(noise, move):
    world = load_world("bridge", slip=noise)
    assert best_actions(world, optimal_q(world), world.starts.argmax()) == [move]


def test_an_exits_only_action_pays_its_number_alone():
    world = load_world("bridge", slip=0, step_reward=-2)
    assert dynamics(world, 8, world.find_action("left")) == {(7, -2, False): 1}
    assert world.offered(7) == [world.find_action("exit")]
    assert dynamics(world, 7, 4) == {(7, 1, True): 1}
    assert [world.layout.pays(state) for state in (1, 7, 8, 13)] == [-100, 1, None, 10]
