"""What an update rule has to say about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.random import Generator

from qtui.engine.arrays import Ints
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.parameters import Parameters
from qtui.engine.worlds.world import World

Learn = Callable[[Agent, Any, Transition, Generator], None]  # its second argument is the memory


class Statement(NamedTuple):
    line: int
    text: str


class Listing(NamedTuple):
    """A user's code, with the statements that the tape's notes count through."""

    source: str
    statements: list[Statement]


class NoMemory(NamedTuple):
    """What a rule keeps between steps is a NamedTuple of arrays.

    Any part that holds indices has `is_sound(shape)`, which tells whether they fit the table: a
    saved file's may not, and compiled code does not check.
    """


def within(indices: Ints, limit: int) -> bool:
    return bool(((indices >= 0) & (indices < limit)).all())


@dataclass(frozen=True)
class Further:
    """The updates after a step's first."""

    label: str  # beside each of them; at most 8 letters
    says: str  # what they are, since each gets only its numbers
    most: Callable[[World, Parameters], int]  # updates in one step, the first included
    usual: Callable[[Parameters], int] = lambda settings: 0  # further ones a step, roughly
    chained: bool = False  # whether each reads Q afresh, and so may read the one before
    from_model: bool = False  # whether they learn from a model, and not from real steps


@dataclass(frozen=True, eq=False)
class Rule:
    """A rule learns from transitions and never acts, so it can also replay a log.

    What is always true of it is said here. What is true of one step, it says with `note`.
    """

    name: str
    label: str
    learn: Learn
    next_value: str  # what its target bootstraps from, as a formula
    on_policy: bool
    commits: bool = False  # whether it needs the next action chosen before it learns
    averages: bool = False  # whether it needs π(·|s′) in `agent.scores`
    sampled: bool = True  # whether a target rests on one outcome, not on the mean of all those met
    has_bonus: Callable[[Parameters], bool] = lambda settings: False  # in its planned rewards
    tables: int = 1
    one_step: bool = True  # whether a step's first update is its own, with a one-step target
    further: Further | None = None  # None if every step makes exactly one update
    picks: str = ""  # how it picks the next action by the table {Q} that it writes, if it does
    heading: str = ""  # its label with its settings, such as "n {n_step}", if it has any
    uses: tuple[str, ...] = ()  # the settings that only it reads
    defaults: Mapping[str, object] = field(default_factory=dict)
    memory: Callable[[World, Parameters], Any] = lambda world, settings: NoMemory()
    program: Listing | None = None  # a user's code, whose lines explain the rule
    given: tuple[str, ...] = ()  # the names of its `target`'s parameters, if it has one
