from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from exact import dense, optimal_q
from generated import grid_world, table_world, worlds
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from qtui.engine.errors import InputError
from qtui.engine.planning import iteration
from qtui.engine.planning.evaluation import evaluate, greedy_policy
from qtui.engine.planning.solver import score_greedy, solve
from qtui.engine.worlds.load import BUILT_IN, load_world

quick = settings(max_examples=100, deadline=None, derandomize=True)


@pytest.mark.parametrize(
    ("name", "options", "at_99", "at_90"),
    [
        ("lake", {}, 0.54202593, 0.06889090),
        ("lake-8x8", {}, 0.41464036, 0.00641111),
        ("cliff", {}, -12.24789770, -7.45813417),
        ("FrozenLake-v1", {}, 0.54202593, 0.06889090),
        ("FrozenLake8x8-v1", {}, 0.41464036, 0.00641111),
        ("CliffWalking-v1", {}, -12.24789770, -7.45813417),
        ("CliffWalkingSlippery-v1", {}, -46.35267218, -9.93641728),
        ("Taxi-v4", {}, 6.32746431, -1.26332310),
        ("Taxi-v4", {"env_arg": ["is_rainy=True"]}, 2.24762932, -3.76314650),
    ],
)
def test_gymnasium_worlds(name, options, at_99, at_90):
    world = load_world(name, **options)
    assert solve(world, 0.99).start_value == pytest.approx(at_99, abs=5e-9)
    assert solve(world, 0.9).start_value == pytest.approx(at_90, abs=5e-9)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("cliff", -13),
        ("windy", -15),
        ("dyna-maze", 0.95**13),
        ("noisy-grid", 0.36265625),
        ("max-bias", 0),
        ("seminar", 3 + 0.9 * (2 + 0.9 * 4)),
    ],
)
def test_start_value_at_the_worlds_own_discount(name, value):
    assert solve(load_world(name)).start_value == pytest.approx(value, abs=1e-12)


def test_russell_and_norvigs_figure():
    published = [0.8516, 0.9078, 0.9578, 0, 0.8016, 0, 0.7003, 0, 0.7453, 0.6953, 0.6514, 0.4279]
    assert solve(load_world("four-by-three")).values == pytest.approx(published, abs=5e-5)


def test_open_grid():
    rows = ["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"]
    solution = solve(grid_world(rows, slip=0.2), 0.99)
    assert solution.start_value == pytest.approx(-91.296276, abs=5e-7)
    assert solution.error_bound < 1e-9
    assert solution.optimal[0].tolist() == [False, True, True, False]  # a tie, by symmetry


def test_going_left_is_a_mistake_in_the_maximization_bias_world():
    world = load_world("max-bias")
    solution, left = solve(world), world.find_action("left")
    assert solution.q[0, left] == pytest.approx(-0.1)
    assert np.flatnonzero(solution.optimal[0]).tolist() == [world.find_action("right")]
    assert (solution.q[~world.available] == -np.inf).all()


@pytest.mark.parametrize("gamma", [0, 0.9999, 1])
@pytest.mark.parametrize("name", BUILT_IN)
def test_the_optimal_actions_earn_the_optimal_values(name, gamma):
    world = load_world(name)
    solution = solve(world, gamma)
    policy = greedy_policy(world, solution.optimal.astype(float))
    assert solution.error_bound < 1e-8
    assert evaluate(world, policy, gamma) == pytest.approx(solution.values, abs=1e-8)
    assert score_greedy(world, policy, solution).optimal


@pytest.mark.parametrize("gamma", [0, 0.5, 0.9999, 1])
@quick
@given(world=worlds(most_states=4, most_actions=2))
def test_agrees_with_trying_every_policy_to_within_the_error_bound(world, gamma):
    truth = optimal_q(world, gamma)
    if truth is None:
        with pytest.raises(InputError, match="cycle"):
            solve(world, gamma)
        return
    (q, values), solution = truth, solve(world, gamma)
    finite = q > -np.inf
    assert (np.isfinite(solution.q) == finite).all()
    assert solution.q[finite] == pytest.approx(q[finite].astype(float), rel=1e-9, abs=1e-9)
    for found, true in zip(solution.q[finite], q[finite], strict=True):
        assert abs(Fraction(found) - true) <= solution.error_bound
    assert solution.optimal[world.available & (q == values[:, None])].all()
    assert not solution.optimal[q < values[:, None] - 1e-5].any()


@quick
@given(worlds(most_states=12), st.sampled_from([0.9, 0.99, 1]))
def test_agrees_with_a_linear_programme(world, gamma):
    """V* is the least V with V ≥ r + γPV. Costly steps and a way to give up keep it finite."""
    outcomes = world.outcomes.copy()
    outcomes["reward"] -= 3
    outcomes[:, 0] = (0, -50, 0, 0, True, 0)
    outcomes["probability"][:, 0, 0] = 1
    world = replace(world, outcomes=outcomes)
    moves, rewards = dense(world)
    constraints = gamma * moves - np.eye(len(moves))[:, None, :]
    offered = world.available
    least = linprog(
        np.ones(len(moves)), constraints[offered], -rewards[offered], bounds=(None, None)
    )
    solution = solve(world, gamma)
    assert solution.values == pytest.approx(least.x, abs=1e-6)
    assert solution.error_bound < 1e-9


def test_a_trap_dooms_whatever_cannot_avoid_it():
    world = table_world(
        {
            (0, 0): [(1, 1, -1)],
            (0, 1): [(1, 3, -9, True)],
            (1, 0): [(0.99, 3, 5, True), (0.01, 2, 0)],
            (2, 0): [(1, 2, -1)],
        }
    )
    solution = solve(world, 1)
    assert solution.values.tolist() == [-9, -np.inf, -np.inf, 0]
    assert solution.endless.tolist() == [False, False, True, False]
    assert solution.optimal[0].tolist() == [False, True]
    assert solution.start_value == -9
    assert solve(world, 0.5).values[2] == pytest.approx(-2)


def test_a_walled_off_room_leaves_the_rest_alone():
    solution = solve(grid_world(["S.G#.."]), 1)
    assert solution.values.tolist() == [-2, -1, 0, 0, -np.inf, -np.inf]
    assert np.flatnonzero(solution.endless).tolist() == [4, 5]
    assert solution.error_bound < 1e-12


def test_staying_for_nothing_beats_a_costly_end():
    world = grid_world(["S.H"], step_reward=0)
    assert solve(world, 1).values.tolist() == [0, 0, 0]


def test_a_long_corridor_is_walked_away_from_its_nearest_end():
    solution = solve(grid_world(["HS" + "." * 2000 + "G"], step_reward=0, goal_reward=1), 1)
    assert solution.start_value == 1
    assert solution.error_bound < 1e-11


def test_undiscounted_lake_is_crossed_14_times_in_17():
    assert solve(load_world("lake"), 1).start_value == pytest.approx(14 / 17, abs=1e-13)


def test_a_cycle_that_gains_is_refused_by_name():
    lists = {
        (0, 0): [(1, 1, 0)],
        (1, 0): [(1, 2, 3)],
        (2, 0): [(1, 1, -2)],
        (2, 1): [(1, 3, 9, True)],
    }
    world = table_world(lists, state_names=("porch", "mint", "bank", "out"))
    with pytest.raises(InputError, match="cycle through mint, bank has a positive reward"):
        solve(world, 1)
    with pytest.raises(InputError, match="negative cost"):
        solve(replace(world, costs=True), 1)
    assert solve(world, 0.5).values[2] == 9


def test_a_cycle_that_cancels_is_not_taken_for_one_that_gains():
    assert 0.1 + 0.2 - 0.3 > 0
    lists = {(0, 0): [(1, 1, 0.1)], (1, 0): [(1, 2, 0.2)], (2, 0): [(1, 0, -0.3)]}
    world = table_world(lists | {(2, 1): [(1, 3, 1, True)]})
    assert solve(world, 1).values == pytest.approx([1.3, 1.2, 1, 0])


def test_tiny_values_still_tell_actions_apart():
    solution = solve(grid_world(["S" + "." * 99 + "G"], step_reward=0, goal_reward=1), 0.5)
    assert solution.start_value == 0.5**99
    assert solution.optimal[0].tolist() == [False, True, False, False]


def test_repeated_outcomes_count_as_their_sum():
    world = load_world("paper-2")
    outcomes = np.tile(world.outcomes, 5)
    outcomes["probability"] /= 5
    assert solve(replace(world, outcomes=outcomes)).values == pytest.approx(solve(world).values)


@pytest.mark.parametrize("gamma", [-0.1, 1.5, np.nan])
def test_a_discount_out_of_range_is_refused(gamma):
    with pytest.raises(InputError, match="at least 0 and at most 1"):
        solve(load_world("cliff"), gamma)


@pytest.mark.parametrize("gamma", [1 - 1e-12, 1])
def test_values_past_floating_point_are_refused(gamma):
    world = table_world({(0, 0): [(1 - 1e-12, 0, -1e300), (1e-12, 1, 0, True)]})
    with pytest.raises(InputError, match="too large"):
        solve(world, gamma)


def test_a_policy_is_judged_only_where_it_goes():
    world = grid_world(["S.G", "..."])
    solution, always = solve(world, 1), np.eye(4)[:, None, :].repeat(6, axis=1)
    assert score_greedy(world, always[world.find_action("right")], solution).optimal
    assert not score_greedy(world, always[world.find_action("down")], solution).optimal


def test_optimal_actions_that_never_arrive_are_no_optimal_policy():
    world = load_world("dyna-maze")
    solution = solve(world, 1)
    always_up = greedy_policy(world, np.tile([1.0, 0, 0, 0], (world.shape[0], 1)))
    assert solution.optimal[always_up > 0].all()
    assert not score_greedy(world, always_up, solution).optimal


def test_a_worlds_own_gamma_must_be_a_number(tmp_path):
    (path := tmp_path / "mine.toml").write_text('[grid]\nrows = ["SG"]\n[settings]\ngamma = "high"')
    with pytest.raises(InputError, match=r"mine.toml, \[settings\]: gamma: must be a number"):
        solve(load_world(path))


@pytest.mark.parametrize("width", [1, 2])
def test_a_tempting_hole_in_a_long_corridor_takes_few_evaluations(width, monkeypatch):
    """Sweeps outward from the nearest end would move the watershed a few cells in each round."""
    rounds, evaluated = [], iteration.chain_values
    monkeypatch.setattr(iteration, "chain_values", lambda *a: rounds.append(1) or evaluated(*a))
    rows = ["HS" + "." * 600 + "G", *["#" + "." * 601 + "#"] * (width - 1)]
    best = solve(grid_world(rows, slip=0.2, hole_reward=-600), 1).optimal[:603]
    # Each cell costs about 1.25, so the two ends are equal near column 61.
    assert best[30].tolist() == [0, 0, 0, 1] and best[100].tolist() == [0, 1, 0, 0]
    assert len(rounds) <= 4
