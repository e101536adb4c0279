"""A world is a table: for each state and action, what can happen next."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.display import Displayed
from qtui.engine.errors import InputError, unknown
from qtui.engine.worlds.definition import Definition, Picture
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.layout import START, WALL, Layout
from qtui.engine.worlds.moves import DIAGONALS, DIRECTIONS, MOVES

MOST_ACTIONS = 128
MOST_OUTCOMES = 16_000_000  # states × actions × the longest list of outcomes
ROUNDING = 1e-5  # how far from 1 typed probabilities may sum; they are then scaled to 1

# An outcome's `slip` indexes this: how the move went, where it did not go as intended.
# Saved runs hold the indices, so add only at the end.
SLIPS = ("", *DIRECTIONS, "in place", *DIAGONALS)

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


class StateError(InputError):
    """A fault at one state, which a map's reader or editor can point to."""

    def __init__(self, state: int, message: str) -> None:
        super().__init__(message)
        self.state = state


class WorldChange(NamedTuple):
    step: int  # the last step before it
    world: "World"


@dataclass(frozen=True, eq=False)
class World(Displayed):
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
    # The worlds that take its place, in order. All have its names and its available actions.
    changes: tuple[WorldChange, ...] = ()

    def __repr__(self) -> str:
        return f"<World {self.name!r}: {self.state_count:,} states, {self.shape[1]} actions>"

    def at(self, steps: int) -> "World":
        """The world once so many steps have been taken."""
        return next((world for step, world in reversed(self.changes) if step <= steps), self)

    @property
    def picture(self) -> Picture | None:
        """How the states lie, if not on a grid."""
        return self.definition.picture if self.definition else None

    @cached_property
    def moves(self) -> tuple[tuple[int, int] | None, ...]:
        """Each action's move on the grid, as (rows down, columns right). None if it is no move."""
        return tuple(MOVES.get(name) if self.layout else None for name in self.action_names)

    @property
    def shape(self) -> tuple[int, int]:
        """States × actions: the shape of a Q-table."""
        return self.outcomes.shape[0], self.outcomes.shape[1]

    @cached_property
    def available(self) -> Bools:
        """Whether each state offers each action."""
        return np.asarray((self.outcomes["probability"] > 0).any(axis=2))

    @cached_property
    def acting(self) -> Bools:
        """Whether each state offers any action."""
        return np.asarray(self.available.any(axis=1))

    @cached_property
    def outcome_bounds(self) -> Floats:
        """Cumulative probabilities, less the last. A draw's outcome is how many it reaches."""
        return np.ascontiguousarray(self.outcomes["probability"][:, :, :-1].cumsum(axis=2))

    @cached_property
    def live(self) -> Bools:
        """The states in which an episode can come to choose an action."""
        return reached_from(self.outcomes, self.starts > 0)

    @cached_property
    def reachable_pairs(self) -> Bools:
        """The actions that an episode can come to take."""
        return self.available & self.live[:, None]

    @cached_property
    def acting_states(self) -> Ints:
        """The states that offer an action: the rows of a Q-table worth showing."""
        return np.flatnonzero(self.acting)

    @property
    def state_count(self) -> int:
        """How many states there are, leaving out the numbers that walls take."""
        cells = "".join(self.layout.rows).encode() if self.layout else b""
        walls = np.flatnonzero(np.frombuffer(cells, np.uint8) == ord(WALL))
        return self.shape[0] - int(np.count_nonzero(~self.acting[walls]))

    def convert(self, value: Value) -> Value:
        """Turn rewards into the units that users see, or back: costs are their negatives."""
        return 0.0 - value if self.costs else value

    def offered(self, state: int) -> list[int]:
        """The actions that a state offers."""
        return list(np.flatnonzero(self.available[state]).tolist())

    def require_offered(self, state: int, action: int) -> None:
        if not self.available[state, action]:
            raise InputError(f"{self.state_name(state)} does not offer {self.action_names[action]}")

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
    check_table_size(states, actions, width)
    return np.zeros((states, actions, width), OUTCOME)


def check_table_size(states: int, actions: int, width: int) -> None:
    if actions > MOST_ACTIONS:
        raise InputError(f"{actions:,} actions are more than the limit of {MOST_ACTIONS}")
    if states * actions * width > MOST_OUTCOMES:
        size = f"{states:,} states × {actions} actions × {width:,} outcomes"
        raise InputError(f"{size} is past the limit of {MOST_OUTCOMES:,}. Use a smaller world")


def tabulate(
    lists: Mapping[tuple[int, int], Sequence[Outcome]], states: int, actions: int
) -> Records:
    """Pack the outcomes of each (state, action) into a table."""
    width = max(map(len, lists.values()), default=1)
    table = empty_table(states, actions, width)
    possible = [[o for o in outcomes if o.probability > 0] for outcomes in lists.values()]
    fields = attrgetter(*OUTCOME.names or ())
    packed = np.array([fields(outcome) for outcomes in possible for outcome in outcomes], OUTCOME)
    lengths = np.array([len(outcomes) for outcomes in possible], int)[:, None]
    # Rounding may land a draw in the padding, so that repeats the last real outcome.
    rows = packed[lengths.cumsum(axis=0) - lengths + np.minimum(np.arange(width), lengths - 1)]
    rows["probability"] *= np.arange(width) < lengths
    rows["probability"] /= rows["probability"].sum(axis=1, keepdims=True)
    table[tuple(np.array(list(lists), int).reshape(-1, 2).T)] = rows
    return table


def check_chances(chances: Iterable[float]) -> None:
    total = math.fsum(chances)
    if not abs(total - 1) <= ROUNDING:
        raise InputError(f"the probabilities sum to {total:.6g}, not 1")


def check_goals(world: World) -> None:
    """Refuse a world whose goals no episode can reach, and a marked start that leads to none."""
    reached = world.live | ends_entered(world.outcomes, world.live)
    if world.goals.any() and not reached[world.goals].any():
        goal = int(world.goals.argmax())
        name = world.state_name(goal) if world.layout else repr(world.state_name(goal))
        raise StateError(goal, f"the goal {name} cannot be reached. Open a way to it")
    if world.layout and world.goals.any() and "".join(world.layout.rows).count(START) > 1:
        stuck = (world.starts > 0) & ~leads_to(world.outcomes, world.goals)
        for start in np.flatnonzero(stuck).tolist():
            problem = f"no goal can be reached from the start {world.state_name(start)}"
            raise StateError(start, f"{problem}. Open a way from it")


def reached_from(outcomes: Records, sources: Bools) -> Bools:
    """The states that an episode can go on in, once it is in one of `sources`."""
    tails, heads = _edges(outcomes, (outcomes["probability"] > 0) & ~outcomes["terminated"])
    return np.asarray(distances(sources, tails, heads) != UNREACHED)


def leads_to(outcomes: Records, targets: Bools) -> Bools:
    """The states from which an episode can enter one of `targets`, and those themselves."""
    goes_on = ~outcomes["terminated"] | targets[outcomes["next_state"]]
    tails, heads = _edges(outcomes, (outcomes["probability"] > 0) & goes_on)
    return np.asarray(distances(targets, heads, tails) != UNREACHED)


def ends_entered(outcomes: Records, sources: Bools) -> Bools:
    """The states in which an episode can end, one step from `sources`."""
    ending = outcomes["terminated"] & (outcomes["probability"] > 0) & sources[:, None, None]
    entered = np.zeros(len(outcomes), bool)
    entered[outcomes["next_state"][ending]] = True
    return entered


def _edges(outcomes: Records, chosen: Bools) -> tuple[Ints, Ints]:
    """Each state and next state of the chosen outcomes, once: slips repeat most of them."""
    heads = np.where(chosen, outcomes["next_state"].view(np.int32), -1).reshape(len(outcomes), -1)
    heads.sort(axis=1)
    new = np.diff(heads, axis=1, prepend=np.int32(-1)) > 0
    return np.nonzero(new)[0], heads[new]


def best_paid_ends(outcomes: Records) -> Bools:
    """The goals of a table that names none: the ends entered with the highest reward."""
    ends = outcomes[(outcomes["probability"] > 0) & outcomes["terminated"]]
    goals = np.zeros(len(outcomes), bool)
    goals[ends["next_state"][ends["reward"] == ends["reward"].max(initial=-np.inf)]] = True
    return goals
