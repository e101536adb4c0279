"""One run of a user's loop, with the textbook's working beside each of its updates."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import Reach, TextbookRule
from qtui.engine.logs.log import ABSENT, ONE, UNKNOWN, ZERO, Columns, Log, Numbering
from qtui.engine.logs.world import numbering_in, sketched_world, with_world
from qtui.engine.worlds.layout import Layout
from qtui.engine.worlds.world import World

NOTHING_GIVEN = Given()
RIGHT, UNCHECKED, EVALUATION, WRONG = range(4)  # an update's status


@dataclass(frozen=True, eq=False)
class Loop:
    """What a loop means to do."""

    rule: TextbookRule
    alpha: float | str | None = None  # a number, or words for how it varies; None if unknown
    gamma: float | None = None
    epsilon: float | None = None  # of Expected SARSA's policy
    init: Floats | float = np.nan  # of the values that the log never shows
    steps: int | None = None  # n
    lambda_: float | None = None


@dataclass(frozen=True, eq=False)
class Working(Columns):
    """The textbook's side of each of a log's updates. NaN, where not known, leaves it unchecked."""

    before: Floats
    rewards: Floats  # the discounted sum of `span` rewards
    discount: Floats = ZERO  # γ^span, or 0 where the episode terminated
    next_value: Floats = ZERO
    alpha: Floats = UNKNOWN
    trace: Floats = ONE
    baseline: Floats = UNKNOWN  # what the TD error subtracts, if that is not `before`
    span: Ints = ONE
    next_state: Ints = ABSENT
    next_action: Ints = ABSENT  # or BEST or AVERAGE

    @property
    def target(self) -> Floats:
        return self.rewards + np.where(self.discount == 0, 0.0, self.discount * self.next_value)

    @property
    def td_error(self) -> Floats:
        return self.target - np.where(np.isnan(self.baseline), self.before, self.baseline)

    @property
    def expected(self) -> Floats:
        return self.before + self.alpha * self.trace * self.td_error


@dataclass(frozen=True, eq=False)
class JudgedRun:
    log: Log
    loop: Loop
    working: Working
    status: Ints  # of each update
    given: Given = NOTHING_GIVEN
    world: World | None = None  # the real one, if it is known
    knows_steps: bool = True  # whether the moves and rewards are sure enough to draw findings from
    layout: Layout | None = None  # a guess at its map, if its states are cells
    relearned: bool = False  # whether the log had no values, and qtui's own rule made them
    sums: Floats | None = None  # [backup, action]: what value iteration took the best of

    def count(self, status: int) -> int:
        return int(np.count_nonzero(self.status == status))

    @property
    def plans(self) -> bool:
        return self.loop.rule.reach is Reach.SWEEP

    @cached_property
    def differs(self) -> Bools:
        """The updates whose value is known not to be the textbook's."""
        found, expected = self.log.updates.after, self.working.expected
        return np.asarray(np.abs(found - expected) > self.log.precision.error(found))

    @cached_property
    def changes(self) -> int:
        """How many updates changed the table."""
        return int(self.log.changed(self.loop.init).sum())

    @property
    def learned_nothing(self) -> bool:
        """A table that starts with each value at its target has nothing left to learn."""
        settled = np.nan_to_num(self.log.updates.after).any() and self.log.reward.any()
        return not (self.changes or (settled and not self.count(WRONG)))

    @cached_property
    def shown_world(self) -> World:
        """A table of state values shows no actions, so it takes only a known world's map."""
        if self.world and not self.log.state_values:
            return self.world
        layout = self.world.layout if self.world else self.layout
        return replace(sketched_world(self.log), layout=layout)

    def tables(self, row: int) -> Floats:
        """[table, state, action] after so many steps, in rewards, NaN where not known."""
        if self.sums is not None and not self.log.state_values:
            q = np.full(self.log.shape, np.nan)
            q[self.log.state[:row]] = self.sums[:row]  # each state's latest backup stays
            return q[np.newaxis]
        return self.log.tables_after(row, self.loop.init)

    def in_world(self, given: World | None) -> "JudgedRun":
        """In the world given, or else in the one that its log names."""
        log, world = with_world(self.log, given)
        if not world:
            return self
        return replace(self.renumbered(*numbering_in(self.log, world)), log=log, world=world)

    def renumbered(self, states: Numbering, actions: Numbering) -> "JudgedRun":
        went, picks = states.of(self.working.next_state), actions.of(self.working.next_action)
        working = replace(self.working, next_state=went, next_action=picks)
        return replace(self, log=self.log.renumbered(states, actions), working=working)
