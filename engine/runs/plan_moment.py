"""One moment of planning: part of the way through a sweep."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.planning.evaluation import evaluate
from qtui.engine.planning.model import model_of
from qtui.engine.planning.planners import POLICY_EVALUATION, POLICY_ITERATION, VALUE_ITERATION
from qtui.engine.planning.solver import Solution, score_greedy
from qtui.engine.planning.sweeps import Sweep, best_actions


class PlanStanding(NamedTuple):
    """How near planning is to the exact answer."""

    truth: Floats  # V*, or in policy evaluation the policy's exact values
    error: float  # the largest distance from them
    is_optimal: bool  # whether `PlanMoment.actions` are optimal from every state


@dataclass(frozen=True, eq=False)
class PlanMoment:
    sweep: Sweep
    made: int  # how many of its backups; 0 only before the first sweep
    earlier: Sweep | None  # the sweep before
    changes: list[float]  # the largest in each finished sweep

    @property
    def state(self) -> int:
        """The state that was just backed up, or else the first that will be."""
        return int(self.sweep.world.acting_states[max(0, self.made - 1)])

    @property
    def ends_sweep(self) -> bool:
        return self.made == len(self.sweep.world.acting_states)

    def latest_sweep(self, state: int) -> Sweep | None:
        """The one that last backed a state up."""
        return self.sweep if self._is_done[state] else self.earlier

    @cached_property
    def values(self) -> Floats:
        return np.where(self._is_done, self.sweep.after, self.sweep.before)

    @cached_property
    def q(self) -> Floats:
        """What each state's latest backup worked out, and 0 before its first."""
        start = np.where(self.sweep.world.available, 0.0, -np.inf)
        old = self.earlier.tied_q if self.earlier else start
        return np.where(self._is_done[:, None], self.sweep.tied_q, old)

    @cached_property
    @np.errstate(all="ignore")
    def actions(self) -> Bools:
        """The actions to point out in each state.

        They are the best of its latest backup in value iteration, the greedy ones by the present
        values in policy evaluation, and the policy's own in policy iteration.
        """
        sweep, world = self.sweep, self.sweep.world
        if sweep.planner is VALUE_ITERATION:
            return best_actions(world, self.q)
        if sweep.planner is POLICY_ITERATION and sweep.policy is not None:
            return np.where(self._is_done[:, None], sweep.chosen, sweep.policy > 0)
        return best_actions(world, model_of(world).backup(self.values, sweep.gamma))

    @cached_property
    def backed_up(self) -> Bools:
        """The states that have had a backup."""
        return self._is_done | (self.earlier is not None)

    def standing(self, solution: Solution) -> PlanStanding:
        sweep, world, truth = self.sweep, solution.world, solution.values
        if sweep.planner is POLICY_EVALUATION and sweep.policy is not None:
            truth = evaluate(world, sweep.policy, sweep.gamma)
        errors = np.abs(self.values - truth)[world.acting & np.isfinite(truth)]
        is_optimal = score_greedy(world, self.actions.astype(float), solution).everywhere
        return PlanStanding(truth, float(errors.max()) if len(errors) else math.nan, is_optimal)

    @cached_property
    def _is_done(self) -> Bools:
        return np.arange(len(self.sweep.before)) < (self.state + 1 if self.made else 0)
