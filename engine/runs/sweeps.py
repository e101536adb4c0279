"""Dynamic programming as the textbook has it, one sweep and one backup at a time, to be shown."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.learning.settings import POLICY_EVALUATION, POLICY_ITERATION, Settings
from qtui.engine.planning.evaluation import best_actions, evaluate, state_values
from qtui.engine.planning.induction import swept_in_place
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import Solution, score_greedy
from qtui.engine.worlds.world import Outcome, World


@dataclass(frozen=True, eq=False)
class Sweep:
    """One backup of each state, in order. An improvement of the policy is a sweep too."""

    world: World
    settings: Settings
    before: Floats  # V
    policy: Floats | None  # None in value iteration
    number: int = 1
    improves: bool = False  # whether it changes the policy, and not V
    improvements: int = 0  # before this sweep

    @property
    def in_place(self) -> bool:
        """Whether a backup reads the values that this sweep has already written."""
        return self.settings.sweep == "in-place"

    @property
    def began(self) -> int:
        """How many backups came before it."""
        return (self.number - 1) * len(self.world.acting_states)

    def following(self) -> "Sweep":
        return replace(
            self,
            before=self.after,
            policy=self.chosen.astype(float) if self.improves else self.policy,
            number=self.number + 1,
            improves=self.settings.planner is POLICY_ITERATION and self.has_settled,
            improvements=self.improvements + self.improves,
        )

    @cached_property
    @np.errstate(all="ignore")
    def q(self) -> Floats:
        """What each backup worked out for each action; −inf where one is not available."""
        model = model_of(self.world)
        if not self.in_place:
            return model.backup(self.before, self.settings.gamma)
        ahead = model.mean(self._read(model.tails, model.heads))
        return model.rewards + self.settings.gamma * ahead

    @cached_property
    @np.errstate(all="ignore")
    def after(self) -> Floats:
        """V: for each state, the value of its best action or the mean over the policy's."""
        if self.improves:
            return self.before
        if self.in_place:
            model = model_of(self.world)
            chain = model if self.policy is None else model.following(self.policy)
            return swept_in_place(chain, self.settings.gamma, self.before)
        if self.policy is None:
            return state_values(self.world, self.q)
        return np.asarray((self.policy * np.where(self.policy > 0, self.q, 0.0)).sum(axis=1))

    @cached_property
    def best(self) -> Bools:
        return best_actions(self.world, self.q)

    @cached_property
    def tied_q(self) -> Floats:
        """`q`, in which the best actions tie exactly, as a learner's would."""
        return np.where(self.best, best_values(self.q)[:, None], self.q)

    @cached_property
    def chosen(self) -> Bools:
        """Each state's actions after its backup: policy iteration's own, or else the best ones."""
        if self.policy is None or self.settings.planner is not POLICY_ITERATION:
            return self.best
        if not self.improves:
            return self.policy > 0
        first, held = self.best & (self.best.cumsum(axis=1) == 1), self.best & (self.policy == 1)
        keeps = held.any(axis=1, keepdims=True) & (self.settings.ties == "keep")
        return np.asarray(np.where(keeps, held, first))

    @cached_property
    def switched(self) -> Bools:
        """The states in which an improvement changes the policy."""
        return np.asarray((self.chosen != self.policy).any(axis=1) & self.improves)

    @cached_property
    @np.errstate(all="ignore")
    def change(self) -> float:
        """The most that it moves any value."""
        return float(np.abs(self.after - self.before).max())

    @property
    def threshold(self) -> float:
        """θ. While all values are below 1, it is that share of the largest."""
        return self.settings.theta * min(1.0, float(np.abs(self.after).max()))

    @property
    def has_settled(self) -> bool:
        return not self.improves and (self.change < self.threshold or self.change == 0)

    @property
    def is_last(self) -> bool:
        if self.settings.planner is POLICY_ITERATION:
            return self.improves and not self.switched.any()
        return self.has_settled

    def actions_read(self, state: int) -> list[int]:
        """Those that a backup needs: to evaluate a policy, only the ones that it takes."""
        if self.policy is None or self.improves:
            return self.world.offered(state)
        return list(np.flatnonzero(self.policy[state]).tolist())

    def states_read(self, state: int) -> list[int]:
        """The next states whose values a backup reads."""
        ways = (way for action in self.actions_read(state) for way in self.terms(state, action))
        return sorted({way.next_state for way in ways if not way.terminated})

    def terms(self, state: int, action: int) -> list[Outcome]:
        return distinct_outcomes(self.world, state, action)

    def next_value(self, state: int, outcome: Outcome) -> float:
        return 0.0 if outcome.terminated else float(self._read(state, outcome.next_state))

    def _read(self, states: Ints | int, onward: Ints | int) -> Floats:
        """The value that each state's backup finds in its next state."""
        return np.where((onward < states) & self.in_place, self.after[onward], self.before[onward])


def distinct_outcomes(world: World, state: int, action: int) -> list[Outcome]:
    """Those that differ only in how the move slipped count as one."""
    chances: dict[tuple[Any, ...], float] = defaultdict(float)
    fields = ["probability", "next_state", "reward", "terminated", "noise"]
    for probability, *result in world.outcomes[state, action][fields].tolist():
        chances[*result] += probability
    return [Outcome(chance, *result) for result, chance in chances.items() if chance > 0]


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
        if sweep.policy is None:
            return best_actions(world, self.q)
        if sweep.settings.planner is POLICY_ITERATION:
            return np.where(self._is_done[:, None], sweep.chosen, sweep.policy > 0)
        return best_actions(world, model_of(world).backup(self.values, sweep.settings.gamma))

    @cached_property
    def backed_up(self) -> Bools:
        """The states that have had a backup."""
        return self._is_done | (self.earlier is not None)

    def standing(self, solution: Solution) -> PlanStanding:
        sweep, world, truth = self.sweep, solution.world, solution.values
        if sweep.settings.planner is POLICY_EVALUATION and sweep.policy is not None:
            truth = evaluate(world, sweep.policy, sweep.settings.gamma)
        errors = np.abs(self.values - truth)[world.acting & np.isfinite(truth)]
        is_optimal = score_greedy(world, self.actions.astype(float), solution).everywhere
        return PlanStanding(truth, float(errors.max()) if len(errors) else math.nan, is_optimal)

    @cached_property
    def _is_done(self) -> Bools:
        return np.arange(len(self.sweep.before)) < (self.state + 1 if self.made else 0)
