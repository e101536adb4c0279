"""How far the policy that a log ends with is from the best that its world allows."""

from contextlib import suppress
from typing import NamedTuple

from qtui.engine.arrays import Floats
from qtui.engine.convergence.reasons import Method, reasons
from qtui.engine.convergence.target import Target
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import settings_for
from qtui.engine.logs.log import Log
from qtui.engine.planning.evaluation import best_success_rate, greedy_policy, success_rate
from qtui.engine.planning.solver import score_greedy, solve
from qtui.engine.worlds.world import World


class PolicyScore(NamedTuple):
    is_optimal: bool
    gamma: float
    value: float  # the greedy policy's expected return from the start
    best_value: float
    success_rate: float | None  # None in a world with no goal
    best_success_rate: float | None
    step_limit: int | None
    reason: str = ""  # why it is not optimal, if that is known


def score_policy(
    world: World, log: Log, q: Floats, gamma: float | None, method: Method | None
) -> PolicyScore | None:
    """At the world's own γ, unless the loop's is known. No reason is given without a method."""
    with suppress(InputError):  # such as a cycle that pays, at γ = 1
        solution, policy = solve(world, gamma), greedy_policy(world, q)
        limit = log.step_limit or settings_for(world, {}).max_steps or None
        score, has_goal = score_greedy(world, q, solution), world.goals.any()
        why = reasons(q, log.visits, Target(world, solution), method) if method else []
        return PolicyScore(
            score.optimal,
            solution.gamma,
            score.value,
            solution.start_value,
            success_rate(world, policy, limit) if has_goal else None,
            best_success_rate(world, limit) if has_goal else None,
            limit,
            why[-1].message if why and not score.optimal else "",
        )
    return None
