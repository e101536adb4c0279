"""A world is a table: for each state and action, what can happen next."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.errors import InputError, unknown
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.layout import DIRECTIONS, WALL, Layout

MOST_ACTIONS = 128
MOST_OUTCOMES = 16_000_000  # states × actions × the longest list of outcomes

# An outcome's `slip` indexes this: how the move went, where it did not go as intended.
SLIPS = ("", *DIRECTIONS, "in place")

Value = TypeVar("Value", float, Floats)


class Outcome(NamedTuple):
    probability: float
    next_state: int
    reward: float
    terminated: bool = False
    noise: float = 0.0  # the reward's standard deviation
    slip: int = 0


OUTCOME = np.dtype(
    [
        ("probability", "f8"),
        ("reward", "f8"),
        ("noise", "f8"),
        ("next_state", "u4"),
        ("terminated", "?"),
        ("slip", "u1"),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class World:
    """A finite Markov decision process, with what it takes to show it.

    `outcomes[state, action]` lists OUTCOME records. Shorter lists are padded with
    probability 0, and an action that a state does not offer has no probability at all.
    """

    name: str
    outcomes: Records
    starts: Floats  # the probability of starting in each state
    goals: Bools  # the ends worth reaching; holes and traps are ends but not goals
    action_names: tuple[str, ...]
    state_names: tuple[str, ...] = ()  # if empty, a state goes by its cell or its number
    layout: Layout | None = None
    costs: bool = False  # whether users read and type costs, which are −reward
    summary: str = ""
    defaults: Mapping[str, object] = field(default_factory=dict)  # settings, by field name
    initial_q: Floats | None = None  # the values of `--init world`, in users' units
    definition: Definition | None = None  # what it was built from, options applied

    @property
    def shape(self) -> tuple[int, int]:
        """States × actions: the shape of a Q-table."""
        return self.outcomes.shape[0], self.outcomes.shape[1]

    @cached_property
    def available(self) -> Bools:
        """Whether each state offers each action."""
        return np.asarray((self.outcomes["probability"] > 0).any(axis=2))

    @cached_property
    def live(self) -> Bools:
        """The states in which an episode can come to choose an action."""
        goes_on = (self.outcomes["probability"] > 0) & ~self.outcomes["terminated"]
        heads = self.outcomes["next_state"][goes_on]
        tails = np.repeat(np.arange(self.shape[0], dtype=np.int32), goes_on.sum(axis=(1, 2)))
        return np.asarray(distances(self.starts > 0, tails, heads) != UNREACHED)

    @cached_property
    def acting_states(self) -> Ints:
        """The states that offer an action: the rows of a Q-table worth showing."""
        return np.flatnonzero(self.available.any(axis=1))

    @property
    def state_count(self) -> int:
        """How many states there are, leaving out the numbers that walls take."""
        walls = sum(row.count(WALL) for row in self.layout.rows) if self.layout else 0
        return self.shape[0] - walls

    def convert(self, value: Value) -> Value:
        """Turn rewards into the units that users see, or back: costs are their negatives."""
        return 0.0 - value if self.costs else value

    def state_name(self, state: int) -> str:
        if self.state_names:
            return self.state_names[state]
        if self.layout and len(self.layout.plane_names) == 1:
            return "({},{})".format(*self.layout.place(state))
        return str(state)

    def find_state(self, text: str) -> int:
        """The state that a user means by a name, a cell or a number."""
        if text in self.state_names:
            return self.state_names.index(text)
        cell = re.fullmatch(r"\(?(\d{1,9}), ?(\d{1,9})\)?", text)
        if cell and self.layout and len(self.layout.plane_names) == 1:
            row, column, (rows, columns) = int(cell[1]), int(cell[2]), self.layout.shape
            if row >= rows or column >= columns:
                raise InputError(f"{text} is outside the grid of {rows} rows and {columns} columns")
            return int(self.layout.states[row, column, 0])
        if re.fullmatch(r"\d{1,9}", text) and int(text) < self.shape[0]:
            return int(text)
        examples = [self.state_name(int(state)) for state in self.acting_states[:25]]
        raise unknown("state", text, self.state_names or examples)

    def find_action(self, text: str) -> int:
        """The action that a user means by a name or a number."""
        if text in self.action_names:
            return self.action_names.index(text)
        if re.fullmatch(r"\d{1,9}", text) and int(text) < self.shape[1]:
            return int(text)
        raise unknown("action", text, self.action_names)


def empty_table(states: int, actions: int, width: int) -> Records:
    """A table with no outcomes yet. Sizes past the limits are refused before any work."""
    if actions > MOST_ACTIONS:
        raise InputError(f"{actions:,} actions are more than the limit of {MOST_ACTIONS}")
    if states * actions * width > MOST_OUTCOMES:
        size = f"{states:,} states × {actions} actions × {width:,} outcomes"
        raise InputError(f"{size} is past the limit of {MOST_OUTCOMES:,}. Use a smaller world")
    return np.zeros((states, actions, width), OUTCOME)


def tabulate(
    lists: Mapping[tuple[int, int], Sequence[Outcome]], states: int, actions: int
) -> Records:
    """Pack the outcomes of each (state, action) into a table."""
    table = empty_table(states, actions, max(map(len, lists.values()), default=1))
    for pair, outcomes in lists.items():
        rows = [tuple(getattr(o, name) for name in OUTCOME.names or ()) for o in outcomes]
        table[pair] = rows[-1]  # rounding may land a draw in the padding, so keep it real
        table[pair]["probability"] = 0
        table[pair][: len(rows)] = rows
    return table


def best_paid_ends(outcomes: Records) -> Bools:
    """The goals of a table that names none: the ends entered with the highest reward."""
    ends = outcomes[(outcomes["probability"] > 0) & outcomes["terminated"]]
    goals = np.zeros(len(outcomes), bool)
    goals[ends["next_state"][ends["reward"] == ends["reward"].max(initial=-np.inf)]] = True
    return goals
