"""The exact answer beside the learned one."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from qtui.engine.convergence.standing import Standing, standing
from qtui.engine.convergence.trend import Trend
from qtui.engine.errors import InputError
from qtui.engine.runs.snapshot import Snapshot

if TYPE_CHECKING:
    from qtui.engine.planning.solver import Solution
    from qtui.engine.runs.plan_moment import PlanStanding

LARGE = 20_000  # states; a larger world is solved only when the user asks to see Q*


@dataclass(frozen=True, eq=False)
class Exact:
    solution: Solution | None = None
    standing: Standing | None = None  # None before learning
    problem: str = ""  # why there is no solution
    plan: PlanStanding | None = None  # in planning, in place of `standing`


def judge(snapshot: Snapshot, trend: Trend, gives_way: Callable[[], bool] = lambda: False) -> Exact:
    if math.isnan(snapshot.settings.gamma):
        return Exact(problem="the log does not show its γ. Give --gamma")
    try:
        solution = trend.target(snapshot.world, snapshot.settings.gamma).solution
    except InputError as error:
        return Exact(problem=str(error))
    if snapshot.plan:
        return Exact(solution, plan=snapshot.plan.standing(solution))
    return Exact(solution, None if snapshot.before else standing(snapshot, trend, gives_way))
