import numpy as np
import pytest
from exact import dense
from generated import grid_world
from scipy.optimize import linprog

from qtui.engine.planning.solver import solve


@pytest.mark.parametrize("seed", range(4))
def test_a_lake_of_many_free_loops_agrees_with_a_linear_programme(seed):
    """Where no reward is negative, V* is the least V ≥ 0 with V ≥ r + PV."""
    cells = np.where(np.random.default_rng(seed).random((12, 12)) < 0.12, "H", ".")
    cells[0, 0], cells[6, 6], cells[5, 6], cells[6, 5], cells[7, 6] = "SGHHH"
    rows = list(map("".join, cells))
    world = grid_world(rows, slip=2 / 3, step_reward=0, goal_reward=1, hole_reward=0)
    (moves, rewards), offered = dense(world), world.available
    constraints = moves - np.eye(len(moves))[:, None, :]
    values = linprog(np.ones(len(moves)), constraints[offered], -rewards[offered]).x
    solution, loss = solve(world, 1), values[:, None] - (rewards + moves @ values)
    assert solution.values == pytest.approx(values, abs=1e-6) and solution.error_bound < 1e-9
    assert solution.optimal[offered & (loss < 1e-12)].all()
    assert not solution.optimal[loss > 1e-5].any()
