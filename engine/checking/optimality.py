"""How far the policy that a log ends with is from the best that its world allows."""

from typing import NamedTuple

from qtui.engine.arrays import Floats
from qtui.engine.learning.settings import settings_for
from qtui.engine.planning.evaluation import (
    best_success_rate,
    greedy_policy,
    success_rate,
)
from qtui.engine.planning.solver import score_greedy, solve
from qtui.engine.worlds.world import World


class Optimality(NamedTuple):
    is_optimal: bool
    gamma: float
    value: float  # the greedy policy's expected return from the start
    best_value: float
    success_rate: float | None  # None in a world with no goal
    best_success_rate: float | None
    step_limit: int | None


def optimality(world: World, q: Floats, gamma: float | None) -> Optimality:
    """At the world's own γ, unless the loop's is known."""
    solution, policy = solve(world, gamma), greedy_policy(world, q)
    limit = settings_for(world, {}).max_steps or None
    score, has_goal = score_greedy(world, q, solution), world.goals.any()
    return Optimality(
        score.optimal,
        solution.gamma,
        score.value,
        solution.start_value,
        success_rate(world, policy, limit) if has_goal else None,
        best_success_rate(world, limit) if has_goal else None,
        limit,
    )
