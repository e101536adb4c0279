import numpy as np
import pytest
from exact import dense, policy_values
from generated import grid_world, table_world, worlds_with_policies
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import solve as solve_linear

from qtui.engine.planning.evaluation import (
    best_success_rate,
    evaluate,
    expected_steps,
    greedy_policy,
    start_value,
    success_rate,
)
from qtui.engine.planning.induction import capped_values
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.load import load_world

quick = settings(max_examples=100, deadline=None, derandomize=True)


def capped_return(world, policy, gamma, cap):
    return start_value(world, capped_values(model_of(world).following(policy), gamma, cap)[0])


def uniform(world):
    return greedy_policy(world, np.zeros(world.shape))


def dense_chain(world, policy):
    moves, rewards = dense(world)
    return np.einsum("sa,san->sn", policy, moves), (policy * rewards).sum(axis=1)


@pytest.mark.parametrize(
    ("row", "shares"),
    [
        ([1, 3, 3, 2], [0, 0.5, 0.5, 0]),
        ([np.nan, -5, np.nan, -6], [0, 1, 0, 0]),
        ([np.inf, 0, np.nan, np.inf], [0.5, 0, 0, 0.5]),
        ([np.nan, -np.inf, np.nan, np.nan], [0.25] * 4),
    ],
)
def test_greedy_policy_shares_ties(row, shares):
    policy = greedy_policy(grid_world(["SG"]), np.array([row, row], float))
    assert policy.tolist() == [shares, [0] * 4]


def test_greedy_policy_ignores_actions_that_are_not_offered():
    world = load_world("seminar")
    assert greedy_policy(world, np.where(world.available, 0.0, 9.0))[0, :3].tolist() == [
        0.5,
        0.5,
        0,
    ]


def test_exploring_along_the_cliff_edge():
    world = load_world("cliff")
    policy = 0.9 * greedy_policy(world, solve(world).q) + 0.1 * uniform(world)
    assert start_value(world, evaluate(world, policy, 1)) == pytest.approx(-50.80, abs=0.005)


@pytest.mark.parametrize("gamma", [0, 0.9999, 1])
@quick
@given(case=worlds_with_policies())
def test_agrees_with_exact_fractions(case, gamma):
    true = policy_values(*case, gamma).astype(float)
    assert evaluate(*case, gamma) == pytest.approx(true, rel=1e-12, abs=1e-10, nan_ok=True)


@pytest.mark.parametrize("name", ["paper-2", "windy", "lake-8x8"])
def test_random_walk_agrees_with_a_linear_solve(name):
    world = load_world(name)
    chain, rewards = dense_chain(world, uniform(world))
    true = solve_linear(np.eye(len(chain)) - chain, rewards)
    assert evaluate(world, uniform(world), 1) == pytest.approx(true, rel=1e-9)


def test_a_table_with_no_small_cuts_agrees_with_a_linear_solve():
    random = np.random.default_rng(0)
    lists = {
        (state, 0): [(1 / 3, to, random.normal()) for to in random.integers(800, size=3)]
        for state in range(800)
    }
    world = table_world(lists)
    chain, rewards = dense_chain(world, uniform(world))
    true = solve_linear(np.eye(800) - 0.8 * chain, rewards)
    assert evaluate(world, uniform(world), 0.8) == pytest.approx(true, abs=1e-12)


def test_a_walk_of_astronomical_length_keeps_its_digits():
    """It ends after 100 heads in a row, which takes 2^101 − 2 tosses."""
    world = table_world({(n, 0): [(0.5, n + 1, -1, n == 99), (0.5, 0, -1)] for n in range(100)})
    assert evaluate(world, uniform(world), 1)[0] == pytest.approx(2 - 2.0**101, rel=1e-13)


@pytest.mark.parametrize(("on_loop", "value"), [(0, 7), (-1, -np.inf), (1, np.inf)])
def test_a_policy_that_loops(on_loop, value):
    world = table_world({(0, 0): [(1, 1, 7)], (1, 0): [(1, 1, on_loop)]})
    assert evaluate(world, uniform(world), 1)[0] == value
    assert capped_return(world, uniform(world), 1.0, 11) == 7 + 10 * on_loop
    assert expected_steps(world, uniform(world), 1000) == 1000


def test_start_value_ignores_states_that_are_no_start():
    assert start_value(grid_world(["S.G"]), np.array([-2, -np.inf, np.nan])) == -2


@quick
@given(worlds_with_policies(), st.integers(0, 40))
def test_capped_scores_agree_with_following_the_crowd(case, cap):
    world, policy = case
    chain, rewards = dense_chain(world, policy)
    crowds = [world.starts @ np.linalg.matrix_power(chain, step) for step in range(cap)]
    assert expected_steps(world, policy, cap) == pytest.approx(np.sum(crowds))
    earned = sum(0.9**step * crowd @ rewards for step, crowd in enumerate(crowds))
    assert capped_return(world, policy, 0.9, cap) == pytest.approx(earned)


@pytest.mark.parametrize(
    ("name", "limit", "ceiling"),
    [
        ("lake", 100, 0.74419),
        ("lake-8x8", 200, 0.91322),
        ("lake", None, 14 / 17),
        ("cliff", 12, 0),
        ("cliff", 13, 1),
        ("noisy-grid", 4, 0),  # reaching its goal is not enough: it takes a step there to end
        ("noisy-grid", 5, 1),
    ],
)
def test_success_ceilings(name, limit, ceiling):
    assert best_success_rate(load_world(name), limit) == pytest.approx(ceiling, abs=5e-6)


@pytest.mark.parametrize(("limit", "chance"), [(0, 0), (1, 1 / 4), (2, 3 / 8), (None, 1 / 2)])
def test_a_hole_is_no_success(limit, chance):
    world = grid_world(["HSG"])
    assert success_rate(world, uniform(world), limit) == pytest.approx(chance)
