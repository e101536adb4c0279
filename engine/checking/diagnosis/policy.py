"""How far the policy that a log ends with is from the best that its world allows."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.diagnosis.figures import figure
from qtui.engine.checking.diagnosis.model import ShownModel
from qtui.engine.convergence.reasons import Method, reasons
from qtui.engine.convergence.target import Target
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import settings_for
from qtui.engine.logs.log import Log
from qtui.engine.planning.evaluation import best_success_rate, greedy_policy, success_rate
from qtui.engine.planning.solver import score_greedy, solve
from qtui.engine.worlds.world import World

WELL_TRIED = 100  # times that a usual pair must have been taken, where outcomes vary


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


def beside_the_model(model: ShownModel, q: Floats) -> str | None:
    """The score in the moves seen, where the world is not known and they are enough to go by."""
    log, world, solution, _ = model
    varies = (world.outcomes["probability"][..., 1:] > 0).any()
    if np.median(log.visits[log.visits > 0]) < (WELL_TRIED if varies else 2):
        return None
    score = score_greedy(world, np.pad(q, ((0, 2), (0, 0))), solution)  # its two last states
    value, best = (figure(world.convert(v)) for v in (score.value, solution.start_value))
    if score.optimal or value == best:
        return f"Among the moves seen, the greedy policy is the best: its return is {value}."
    return f"Among the moves seen, the greedy policy's return is {value}, and the best is {best}."
