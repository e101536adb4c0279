"""Worlds in which floating point alone gives a wrong answer, against exact fractions."""

import math
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from exact import optimal_q
from generated import REWARD_MIXES, grid_world, table_world

from qtui.engine.errors import InputError
from qtui.engine.planning.solver import score_greedy, solve
from qtui.engine.worlds.load import load_world

KINDS = {  # factors on rewards, factors on chances, and potentials that make cycles cancel
    "plain": ([1], [1], [0]),
    "shaped": ([1], [1], [0, 1, 2, 5, -3]),
    "extreme": ([1, 1, 1, 1e-3, 1e6, 1e12], [1, 1, 1e-6, 1e-12], [0]),
}


def random_world(kind, seed):
    (sizes, rarities, heights), pick = KINDS[kind], random.Random(seed).choice
    end, mix = pick([1, 2, 3, 4]), pick([*REWARD_MIXES, (-1, 0, 1), (-0.3, -0.2, 0.1, 0.2)])
    height, lists = [*(pick(heights) for _ in range(end)), 0], {}

    def paid(state, to):
        reward = pick(range(-5, 6) if to == end else mix) * pick(sizes)
        return float(f"{reward + height[to] - height[state]:.6g}")

    for state in range(end):
        for action in range(pick([1, 2, 3 if end < 4 else 2])):
            weights = [pick([1, 2, 3, 4]) * pick(rarities) for _ in range(pick([1, 2, 3]))]
            ways = [(weight / sum(weights), pick(range(end + 1))) for weight in weights]
            lists[state, action] = [(p, to, paid(state, to), to == end) for p, to in ways]
    return table_world(lists)


def check_against_fractions(world, gamma):
    if (truth := optimal_q(world, gamma)) is None:
        outcomes = world.outcomes.copy()
        outcomes["reward"] -= 1e-13 * np.abs(outcomes["reward"])
        if optimal_q(replace(world, outcomes=outcomes), gamma) is None:  # more than rounding
            with pytest.raises(InputError, match="cycle"):
                solve(world, gamma)
        return
    (q, values), solution = truth, solve(world, gamma)
    finite = q > -np.inf
    assert (np.isfinite(solution.q) == finite).all() and math.isfinite(solution.error_bound)
    for found, true in zip(solution.q[finite], q[finite], strict=True):
        assert abs(Fraction(found) - true) <= solution.error_bound
    assert solution.optimal[world.available & (q == values[:, None])].all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "seeds", [range(100), pytest.param(range(100, 4000), marks=pytest.mark.exhaustive)], ids=len
)
def test_the_bound_is_finite_and_true_and_no_gaining_cycle_is_missed(kind, seeds):
    for seed in seeds:
        check_against_fractions(random_world(kind, seed), [1, 1, 1, 0.999, 1 - 2**-40][seed % 5])


@pytest.mark.parametrize(
    ("kind", "seed"), [("plain", 1960), ("shaped", 422), ("extreme", 187), ("extreme", 3747)]
)
def test_a_free_loop_on_a_cancelling_cycle_and_a_gain_too_small_for_sweeps(kind, seed):
    check_against_fractions(random_world(kind, seed), 1)


@pytest.mark.parametrize("gamma", [0.999, 1])
@pytest.mark.parametrize("huge", [-1e9, -1e15, 1e15])
def test_a_huge_value_elsewhere_changes_no_other_states_best_actions(gamma, huge):
    for seed in range(30):
        world = random_world("plain", seed)
        if (truth := optimal_q(world, gamma)) is None:
            continue
        states, fields = world.shape[0], ["probability", "next_state", "reward", "terminated"]
        lists = {
            pair: world.outcomes[pair][fields].tolist()
            for pair in zip(*world.available.nonzero(), strict=True)
        }
        lists[states, 0] = [(0.999, states, huge), (0.001, states + 1, 0, True)]
        best = world.available & (truth[0] == truth[1][:, None])
        assert (solve(table_world(lists), gamma).optimal[:states] == best).all()


@pytest.mark.parametrize("to", [1, 2])
def test_a_tenth_still_counts_beside_a_far_pit_or_on_the_way_into_it(to):
    lists = {(0, 0): [(1, to, 1)], (0, 1): [(1, to, 0.9)], (1, 0): [(1, 1, -1e9)]}
    world = table_world(lists)
    score = score_greedy(world, np.eye(2)[[1, 0, 0]][: world.shape[0]], solve(world, 0.999))
    assert not score.optimal and score.wrong[0]


def test_tiny_values_tell_actions_apart_where_rewards_have_both_signs():
    world = grid_world(["S" + "." * 99 + "G", "#" * 100 + "H"], step_reward=0, goal_reward=1)
    assert solve(world, 0.5).optimal[0].tolist() == [False, True, False, False]


def test_a_small_cost_of_waiting_shows_beside_a_huge_one_of_leaving():
    solution = solve(table_world({(0, 0): [(1, 0, -1e-3)], (0, 1): [(1, 1, -1e12, True)]}), 1)
    assert solution.start_value == -1e12 and solution.error_bound < 0.1
    assert solution.optimal[0].tolist() == [False, True]


def test_an_optimal_action_on_a_cycle_that_cancels_leaves_the_bound_tight():
    lists = {(0, 0): [(1, 1, -1)], (1, 0): [(1, 0, 1)], (1, 1): [(1, 2, -2, True)]}
    solution = solve(table_world(lists), 1)
    assert solution.values.tolist() == [-3, -2, 0] and solution.error_bound < 1e-12


def test_shaping_a_whole_lake_moves_each_value_by_its_potential():
    """Ng, Harada and Russell (1999). Every cycle of the shaped lake cancels."""
    lake = load_world("lake-8x8")
    height = np.random.default_rng(0).integers(-9, 9, 64) * lake.acting / 10
    shaped = load_world("lake-8x8")
    shaped.outcomes["reward"] += height[lake.outcomes["next_state"]] - height[:, None, None]
    plain, solution = solve(lake, 1), solve(shaped, 1)
    assert solution.values == pytest.approx(plain.values - height, abs=1e-9)
    assert solution.error_bound < 1e-7 and (solution.optimal == plain.optimal).all()


@pytest.mark.parametrize(
    "cycle",
    [
        {(0, 0): [(1, 1, 1e-3)], (1, 0): [(1, 0, 0)]},
        {(0, 0): [(1 - 1e-12, 0, 0), (1e-12, 1, 1)], (1, 0): [(1, 0, 0)]},
        {(0, 0): [(1, 1, 1e12 + 1)], (1, 0): [(1, 0, -1e12)]},
    ],
)
def test_a_huge_way_out_hides_no_cycle_that_gains(cycle):
    with pytest.raises(InputError, match="cycle through 0, 1"):
        solve(table_world(cycle | {(0, 1): [(1, 2, 1e12, True)]}), 1)


def test_a_table_of_nan_gets_no_score():
    world = grid_world(["S.G", "..."])
    solution = solve(world, 1)
    score = score_greedy(world, np.full(world.shape, np.nan), solution)
    assert math.isnan(score.value) and not score.optimal and score.undefined.sum() == 5

    q = solution.q.copy()
    q[3, 0] = np.nan  # where the policy never goes
    score = score_greedy(world, q, solution)
    assert score.value == -2 and score.optimal and np.flatnonzero(score.undefined).tolist() == [3]


def test_doubt_over_an_astronomical_episode_does_not_spoil_good_values():
    """A small prize is always near. The large one takes 100 lucky steps in a row."""
    lists = {}
    for state in range(100):
        lists[state, 0] = [(0.3, state + 1, 1.1 * (state == 99), state == 99), (0.7, 0, 0)]
        lists[state, 1] = [(0.3, 100, 0.2, True), (0.7, 0, 0)]
    solution = solve(table_world(lists), 1)
    assert solution.values[99] >= 0.2 and solution.values.max() <= 1.1 + 1e-12
    assert abs(solution.start_value - 1.1) <= solution.error_bound


def test_a_wide_undiscounted_lake_is_crossed_for_sure_along_its_safe_edge():
    cells = np.where(np.random.default_rng(1).random((60, 60)) < 0.05, "H", ".")
    cells[:2], cells[:, -2:], cells[0, 0], cells[-1, -1] = ".", ".", "S", "G"
    rows = list(map("".join, cells))
    solution = solve(grid_world(rows, slip=2 / 3, step_reward=0, goal_reward=1, hole_reward=0), 1)
    assert solution.start_value == pytest.approx(1, abs=1e-9) and solution.error_bound < 1e-9
    assert solution.values.min() >= 0 and solution.values.max() <= 1 + 1e-9
