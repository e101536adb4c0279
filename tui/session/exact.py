"""The exact answer beside the learned one."""

from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.planning.evaluation import evaluate, greedy_policy, start_value
from qtui.engine.planning.solver import Solution, is_optimal, solve
from qtui.engine.runs.snapshot import Snapshot

LARGE = 20_000  # states; a larger world is solved only when the user asks to see Q*


@dataclass(frozen=True, eq=False)
class Exact:
    solution: Solution | None = None
    policy: Floats | None = None  # the greedy one that was judged
    greedy_return: float | None = None
    is_optimal: bool = False
    problem: str = ""  # why there is no solution


def judge(snapshot: Snapshot, known: Exact) -> Exact:
    """Reuses what is `known` of the same world, as far as it still holds."""
    world, gamma, solution = snapshot.world, snapshot.settings.gamma, known.solution
    if solution is None or solution.gamma != gamma:
        try:
            solution, known = solve(world, gamma), Exact()
        except InputError as error:
            return Exact(problem=str(error))
    if snapshot.before:
        return Exact(solution)
    policy = greedy_policy(world, snapshot.q)
    if known.policy is not None and np.array_equal(policy, known.policy):
        return known
    greedy_return = start_value(world, evaluate(world, policy, gamma))
    return Exact(solution, policy, greedy_return, is_optimal(world, policy, solution))
