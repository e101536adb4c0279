"""Dynamic programming as the textbook has it, one sweep at a time, to be shown.

Sutton and Barto, Reinforcement Learning, 2nd edition, chapter 4.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, best_values
from qtui.engine.planning.evaluation import random_policy
from qtui.engine.planning.model import PackedRows, model_of
from qtui.engine.planning.tiered import Tiered
from qtui.engine.worlds.world import World

THETA = 1e-4  # values have settled once a sweep changes none by this much; less if all are below 1
TIE = 1e-9  # as a share of the best value


class Method(Enum):
    VALUE_ITERATION = "value iteration"
    POLICY_EVALUATION = "policy evaluation"
    POLICY_ITERATION = "policy iteration"


class Term(NamedTuple):
    """One outcome's part in a backup: probability × (reward + γ × next_value)."""

    probability: float
    reward: float
    next_state: int
    next_value: float  # 0 if terminated
    terminated: bool


@dataclass(frozen=True, eq=False)
class Planner:
    """One moment of planning. It starts from V = 0, and from the random policy if it has one."""

    world: World
    gamma: float
    method: Method = Method.VALUE_ITERATION
    in_place: bool = False  # whether a sweep reads the values that it has just written
    keeps_ties: bool = True  # whether an action gives way only to a better one, or to the first
    sweeps: int = 0
    improvements: int = 0
    read: Floats | None = None  # the values that the last sweep, or improvement, started from
    improved: Floats | None = None  # the policy, once it is no longer the random one
    switched: Bools | None = None  # if the last step was an improvement, where it changed π

    def stepped(self) -> "Planner":
        """After one more sweep; or, once policy iteration's values have settled, improvement."""
        if self.method is Method.POLICY_ITERATION and self.has_settled:
            return self._improved()
        return replace(self, sweeps=self.sweeps + 1, read=self.values, switched=None)

    def restarted(self) -> "Planner":
        return Planner(self.world, self.gamma, self.method, self.in_place, self.keeps_ties)

    @property
    def steps(self) -> int:
        return self.sweeps + self.improvements

    @cached_property
    def previous(self) -> Floats:
        return np.zeros(self.world.shape[0]) if self.read is None else self.read

    @property
    def policy(self) -> Floats | None:
        if self.method is Method.VALUE_ITERATION:
            return None
        return random_policy(self.world) if self.improved is None else self.improved

    @cached_property
    def values(self) -> Floats:
        if not self._has_swept:
            return self.previous
        if not self.in_place:
            return self._combined(self.q)
        model, values = model_of(self.world), self.previous.copy()
        policy = np.zeros(0) if self.policy is None else self.policy.ravel()
        _sweep_in_place(model.rows, self.gamma, policy, values, operations=model.size)
        return values

    @cached_property
    @np.errstate(all="ignore")
    def q(self) -> Floats:
        """What the last step worked out for each pair; −inf where an action is not available."""
        model = model_of(self.world)
        if not self.steps:
            return np.where(self.world.available, 0.0, -np.inf)
        if not (self.in_place and self._has_swept):
            return model.backup(self.previous, self.gamma)
        is_new = model.heads < model.tails
        read = np.where(is_new, self.values[model.heads], self.previous[model.heads])
        return model.rewards + self.gamma * model.mean(read)

    @cached_property
    @np.errstate(all="ignore")
    def greedy(self) -> Bools:
        """The best actions by `values`, looking one step ahead."""
        q = model_of(self.world).backup(self.values, self.gamma)
        best = best_values(q)[:, None]
        return self.world.available & (q >= best - TIE * np.abs(best))

    @property
    @np.errstate(all="ignore")
    def change(self) -> float:
        """The most that the last sweep moved any value."""
        return float(np.abs(self.values - self.previous).max())

    @property
    def has_settled(self) -> bool:
        least = THETA * min(1.0, float(np.abs(self.values).max()))
        return self._has_swept and not (self.change >= least and self.change)

    @property
    def is_done(self) -> bool:
        if self.method is Method.POLICY_ITERATION:
            return self.switched is not None and not self.switched.any()
        return self.has_settled

    def terms(self, state: int, action: int) -> list[Term]:
        """What the last step added up for one pair. Outcomes that are alike make one term."""
        chances: dict[tuple[float, int, bool], float] = {}
        fields = ["probability", "reward", "next_state", "terminated"]
        outcomes = self.world.outcomes[state, action]
        for probability, reward, onward, ended in outcomes[fields].tolist():
            if probability > 0:
                key = reward, onward, ended
                chances[key] = chances.get(key, 0.0) + probability

        def read(onward: int) -> float:
            return float(
                (self.values if self.in_place and onward < state else self.previous)[onward]
            )

        return [
            Term(chance, reward, onward, 0.0 if ended else read(onward), ended)
            for (reward, onward, ended), chance in chances.items()
        ]

    @property
    def _has_swept(self) -> bool:
        """Whether the last step was a sweep."""
        return self.sweeps > 0 and self.switched is None

    @np.errstate(all="ignore")
    def _combined(self, q: Floats) -> Floats:
        if (policy := self.policy) is None:
            return state_values(self.world, q)
        return np.asarray((policy * np.where(policy > 0, q, 0.0)).sum(axis=1))

    def _improved(self) -> "Planner":
        old, greedy = self.policy, self.greedy
        assert old is not None
        new = greedy & (greedy.cumsum(axis=1) == 1)
        if self.keeps_ties:
            kept = ((old == 1) & greedy).any(axis=1)
            new[kept] = old[kept] == 1
        return replace(
            self,
            improvements=self.improvements + 1,
            read=self.values,
            improved=new.astype(float),
            switched=np.asarray((new != old).any(axis=1)),
        )


@Tiered
def _sweep_in_place(rows: PackedRows, gamma: float, policy: Floats, values: Floats) -> None:
    """With an empty `policy`, each state takes its best action."""
    first_edge, heads, chances, rewards = rows
    actions = len(rewards) // len(values)
    for state in range(len(values)):
        best, mean = -math.inf, 0.0
        for pair in range(state * actions, (state + 1) * actions):
            ahead = 0.0
            for edge in range(first_edge[pair], first_edge[pair + 1]):
                ahead += chances[edge] * values[heads[edge]]
            best = max(best, q := rewards[pair] + gamma * ahead)
            if len(policy) and policy[pair] > 0:
                mean += policy[pair] * q
        values[state] = mean if len(policy) or best == -math.inf else best


def state_values(world: World, q: Floats) -> Floats:
    """Each state's best Q, and 0 for ends and walls."""
    return np.where(model_of(world).acting, best_values(q), 0.0)
