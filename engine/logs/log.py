"""One run of a user's training loop, as columns: the steps that it took and the values it wrote."""

from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.history import History
from qtui.engine.logs.precision import FLOAT16, Precision, precision_of

END = "(end)"  # the name of a terminal state that was not shown
REBOUND = "If the loop makes its table again, record `lambda: Q`"

# A value of the table, beside the update at which it was noticed.
CELL = np.dtype([("update", "i4"), ("state", "i4"), ("action", "i4"), ("value", "f8")])

# What a column that is left out holds in every row.
UNKNOWN: Any = np.nan
ABSENT: Any = NONE
ZERO: Any = 0
ONE: Any = 1
NO: Any = False


@dataclass(frozen=True, eq=False)
class Columns:
    """Arrays of one length, which the first sets. One number may stand for a whole column."""

    def __post_init__(self) -> None:
        for column in fields(self):
            if not column.kw_only:
                values = np.asarray(getattr(self, column.name))
                if column.type is Floats and values.dtype.kind != "f":  # a script's may be whole
                    values = values.astype(float)
                values = values if values.ndim else np.broadcast_to(values, len(self))
                object.__setattr__(self, column.name, values)

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def only(self, chosen: Ints | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, c.name) for p in parts]) for c in fields(cls)))


@dataclass(frozen=True, eq=False)
class Updates(Columns):
    """The writes to the table, in order. A step may have none, or many. NaN is not known."""

    row: Ints  # the latest step taken when it was written, from 0
    state: Ints
    action: Ints
    before: Floats = UNKNOWN
    after: Floats = UNKNOWN
    table: Ints = ZERO  # or 1 or 2 under Double Q
    # The loop's own working, where it was logged.
    alpha: Floats = UNKNOWN
    trace: Floats = UNKNOWN
    target: Floats = UNKNOWN
    next_value: Floats = UNKNOWN
    next_action: Ints = ABSENT


class Numbering(NamedTuple):
    """A new index for each of a log's states, or for each of its actions."""

    numbers: Ints
    names: tuple[str, ...]  # by the new index

    def of(self, column: Ints) -> Ints:
        """Codes below 0, such as NONE, stay."""
        return np.where(column < 0, column, self.numbers.astype(np.int32)[column.clip(0)])


class Setup(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of the environment and the table, when qtui itself watched the loop."""

    actions: int = 0
    dtype: str = ""
    world: str = ""  # a Gymnasium id
    arguments: dict[str, Any] = {}
    max_steps: int = 0
    trouble: str = ""  # why the table could not be watched
    rebound: bool = False  # whether the loop had let go of the table being watched


@dataclass(frozen=True, eq=False)
class Log(Columns):
    """One row a step. A table of state values has one action. Numbers are rewards, never costs."""

    episode: Ints  # from 0, without gaps
    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    terminated: Bools = NO
    truncated: Bools = NO
    unsure_end: Bools = NO  # it is not known whether it terminated or was cut off
    overran: Bools = NO  # the episode ended here, and went on all the same
    next_action: Ints = ABSENT
    explored: Floats = UNKNOWN  # 1 or 0
    epsilon: Floats = UNKNOWN
    _: KW_ONLY
    source: str
    states: tuple[str, ...]  # the names that the columns of states index
    actions: tuple[str, ...]
    updates: Updates
    # CELLs that no update accounts for. A value first seen has stood since the start.
    seen: Records = field(default_factory=lambda: np.zeros(0, CELL))  # just before an update
    written: Records = field(default_factory=lambda: np.zeros(0, CELL))  # along with one
    legal: Bools | None = None  # [state, action], if known
    setup: Setup | None = None
    state_values: bool = False  # whether the table is V(s), and not Q(s,a)
    costs: bool = False  # whether the user's numbers were costs
    first_row: int = 1  # the number that users know its first row by, among all the runs
    unit: str = "row"  # what users call a row: a script has steps, or backups
    gap: str = ""  # where steps are missing, if any are
    states_in_gaps: int = 0  # how many more the last table has learned about
    hidden: str = ""  # why the log does not show its updates, if it does not
    remarks: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.states), len(self.actions)

    def row_name(self, index: int | np.integer[Any]) -> str:
        return f"{self.unit} {self.first_row + index:,}"

    @cached_property
    def has_values(self) -> bool:
        return bool(not np.isnan(self.updates.after).all() or len(self.seen))

    @cached_property
    def tables(self) -> int:
        """As an agent counts them: Double Q's two, and their mean."""
        return 3 if self.updates.table.any() else 1

    @cached_property
    def updates_once_a_step(self) -> bool:
        """Whether each step has one update, of its own pair."""
        own = np.array_equal(self.updates.row, np.arange(len(self)))
        return own and np.array_equal(self.history.own % self.visits.size, self.pairs)

    @cached_property
    def precision(self) -> Precision:
        """Of its values. Even a recording may have been through a spreadsheet."""
        found = precision_of(self.updates.after, computed=self.setup is None)
        half = self.setup and "float16" in self.setup.dtype
        return replace(found, share=FLOAT16) if half else found

    @cached_property
    def reward_precision(self) -> Precision:
        return replace(precision_of(self.reward, computed=False), share=self.precision.share)

    @cached_property
    def target_precision(self) -> Precision:
        return precision_of(self.updates.target)

    @cached_property
    def history(self) -> History:
        made, shape = self.updates, (self.tables, *self.shape)
        cells, values = (made.table, made.state, made.action), (made.before, made.after)
        return History(shape, cells, values, (self.seen, self.written), self.precision)

    @cached_property
    def episode_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.episode, prepend=-1))

    @cached_property
    def last_of_episode(self) -> Bools:
        return np.asarray(np.diff(self.episode, append=-1) != 0)

    @cached_property
    def step_limit(self) -> int | None:
        """The length at which episodes are cut off, as far as is known."""
        lengths = np.bincount(self.episode)
        cut = lengths[self.episode[self.truncated]]
        if np.count_nonzero(cut == lengths.max()) > 1:
            return int(lengths.max())
        return (self.setup and self.setup.max_steps) or None

    @cached_property
    def taken_next(self) -> Ints:
        """The action that really followed in the episode, or NONE."""
        return np.where(self.last_of_episode, NONE, np.roll(self.action, -1))

    @cached_property
    def next_actions(self) -> Ints:
        """The a′ that was logged, or else the action that followed."""
        return np.where(self.next_action == NONE, self.taken_next, self.next_action)

    def first_update(self, rows: Ints | int) -> Ints:
        """How many updates had been made when each of these steps was taken."""
        return np.asarray(self.updates.row.searchsorted(rows))

    @cached_property
    def pairs(self) -> Ints:
        """Each step's state and action, as one number."""
        return self.state.astype(np.int64) * len(self.actions) + self.action

    @cached_property
    def visits(self) -> Ints:
        """[state, action]: how often it was taken."""
        return self.visits_before(len(self))

    @cached_property
    def acted_in(self) -> Bools:
        return np.asarray(self.visits.any(axis=1))

    @cached_property
    def first_tried(self) -> Ints:
        """[state, action]: the row at which it was first taken, or else one past the last."""
        first = np.full(self.visits.size, len(self))
        np.minimum.at(first, self.pairs, np.arange(len(self)))
        return first.reshape(self.shape)

    @property
    def seems_legal(self) -> Bools:
        """[state, action]: the legal ones if they are known, or else those that were taken."""
        return self.visits > 0 if self.legal is None else self.legal

    def visits_before(self, row: int) -> Ints:
        return np.bincount(self.pairs[:row], minlength=np.prod(self.shape)).reshape(self.shape)

    def changed(self, init: Floats | float) -> Bools:
        """The updates at which the table is seen to change, if its values start at `init`."""
        changed = (self.updates.after != self.old_values(init)) & ~np.isnan(self.updates.after)
        changed[self.written["update"]] = True
        return np.asarray(changed)

    def rows_before(
        self, updates: Ints, table: Ints | int, states: Ints, init: Floats | float
    ) -> Floats:
        """[update, action]: what the states' rows held before these updates, or else `init`."""
        values = self.history.rows(updates, np.broadcast_to(table, len(states)), states)
        return np.where(np.isnan(values), np.broadcast_to(init, self.shape)[states], values)

    def old_values(self, init: Floats | float, updates: Ints | slice = slice(None)) -> Floats:
        """What each update's cell held, if values that the log has not shown start at `init`."""
        made, shown = self.updates, self.history.before[updates]
        starting = np.broadcast_to(init, self.shape)[made.state[updates], made.action[updates]]
        return np.where(np.isnan(shown), starting, shown)

    def tables_after(self, steps: int, init: Floats | float) -> Floats:
        """[table, state, action]: NaN where not known."""
        tables = self.history.tables(int(self.first_update(steps)))
        tables = np.where(np.isnan(tables), init, tables)
        if len(tables) > 1:
            tables[0] = tables[1:].mean(axis=0)
        return tables

    def as_costs(self) -> "Log":
        """The same log, reading its numbers as costs."""
        names = "before", "after", "target", "next_value"
        negated: dict[str, Any] = {name: 0.0 - getattr(self.updates, name) for name in names}
        seen, written = self.seen.copy(), self.written.copy()
        seen["value"], written["value"] = -seen["value"], -written["value"]
        updates, reward = replace(self.updates, **negated), 0.0 - self.reward
        return replace(self, costs=True, reward=reward, updates=updates, seen=seen, written=written)

    def renumbered(self, states: Numbering, actions: Numbering) -> "Log":
        def moved(part: "Log | Updates") -> dict[str, Any]:
            picks = {name: actions.of(getattr(part, name)) for name in ("action", "next_action")}
            return picks | {"state": states.of(part.state)}

        changes = moved(self)
        changes["next_state"] = states.of(self.next_state)
        if self.legal is not None:
            changes["legal"] = np.ones((len(states.names), len(actions.names)), bool)
            changes["legal"][np.ix_(states.numbers, actions.numbers)] = self.legal
        for name in ("seen", "written"):
            cells = changes[name] = getattr(self, name).copy()
            cells["state"], cells["action"] = states.of(cells["state"]), actions.of(cells["action"])
        updates = replace(self.updates, **moved(self.updates))
        return replace(self, states=states.names, actions=actions.names, updates=updates, **changes)
