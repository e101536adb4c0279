"""A training log, as columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.learning.agent import NONE

CELL = np.dtype([("row", "i4"), ("state", "i4"), ("action", "i4"), ("value", "f8")])


class Setup(msgspec.Struct, frozen=True, omit_defaults=True):
    """What `record` knew of the environment and the table."""

    actions: int = 0
    dtype: str = ""
    world: str = ""
    arguments: dict[str, Any] = {}
    max_steps: int = 0


@dataclass(frozen=True, eq=False)
class Log:
    """One entry a row. What the log leaves out is NaN, or NONE for an action."""

    source: str
    states: tuple[str, ...]  # the names that the columns of states index
    actions: tuple[str, ...]
    episode: Ints  # from 0, without gaps
    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    next_action: Ints
    terminated: Bools
    truncated: Bools
    unsure_end: Bools  # the log does not tell whether it terminated here or was cut off
    overran: Bools  # the episode ended here, and went on all the same
    explored: Floats
    epsilon: Floats
    alpha: Floats
    target: Floats
    expected_value: Floats  # Expected SARSA's Σ π·Q(s′,·)
    q_before: Floats
    q_after: Floats
    table: Ints  # 0, or 1 or 2 under Double Q
    bootstrap_action: Ints
    seen: Records  # CELLs: other values, as they stood before a row's update
    written: Records  # CELLs: other values that changed with it
    setup: Setup | None = None  # set in a log that `record` wrote
    costs: bool = False  # whether its numbers were costs; here they are always rewards
    prints_point: bool = False  # whether it prints values with a decimal point, as in 0.0
    gap: str = ""  # where rows are missing, if any are
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.state)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.states), len(self.actions)

    @cached_property
    def has_values(self) -> bool:
        return bool(not np.isnan(self.q_after).all() or len(self.seen))

    @cached_property
    def tables(self) -> int:
        """As an agent counts them: Double Q's two, and their mean."""
        return 3 if self.table.any() else 1

    @cached_property
    def episode_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.episode, prepend=-1))

    @cached_property
    def last_of_episode(self) -> Bools:
        return np.asarray(np.diff(self.episode, append=-1) != 0)

    @cached_property
    def taken_next(self) -> Ints:
        """The action that really followed in the episode, or NONE."""
        return np.where(self.last_of_episode, NONE, np.roll(self.action, -1))

    def next_actions(self, rows: Ints | slice) -> Ints:
        """The a′ that was logged, or else the action that followed."""
        logged = self.next_action[rows]
        return np.where(logged == NONE, self.taken_next[rows], logged)

    @cached_property
    def visits(self) -> Ints:
        """[state, action]: how often it was taken."""
        return self.visits_before(len(self))

    @cached_property
    def acted_in(self) -> Bools:
        return np.asarray(self.visits.any(axis=1))

    def visits_before(self, row: int) -> Ints:
        pairs = self.state[:row] * len(self.actions) + self.action[:row]
        return np.bincount(pairs, minlength=np.prod(self.shape)).reshape(self.shape)

    def as_costs(self) -> "Log":
        """The same log, reading its numbers as costs."""
        names = "reward", "target", "expected_value", "q_before", "q_after"
        changes: dict[str, Any] = {name: 0.0 - getattr(self, name) for name in names}
        for name in ("seen", "written"):
            changes[name] = getattr(self, name).copy()
            changes[name]["value"] *= -1
        return replace(self, costs=True, **changes)

    def renumbered(self, states: Ints, actions: Ints, /, **changes: Any) -> "Log":
        """The same log, with each state and action under a new index."""
        actions = np.append(actions, NONE).astype(np.int32)  # NONE indexes the last, and stays
        for name in ("state", "next_state"):
            changes[name] = states.astype(np.int32)[getattr(self, name)]
        for name in ("action", "next_action", "bootstrap_action"):
            changes[name] = actions[getattr(self, name)]
        for name in ("seen", "written"):
            cells = changes[name] = getattr(self, name).copy()
            cells["state"], cells["action"] = states[cells["state"]], actions[cells["action"]]
        return replace(self, **changes)
