"""What an update rule has to say about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.random import Generator

from qtui.engine.arrays import Ints
from qtui.engine.learning.agent import Agent, Transition

if TYPE_CHECKING:
    from qtui.engine.learning.settings import Settings


class NoMemory(NamedTuple):
    """What a rule keeps between steps is a NamedTuple of arrays with these two methods."""

    def is_sound(self, shape: tuple[int, int]) -> bool:
        """Whether its indices fit the table. A saved file's may not, and nothing else checks."""
        return True

    def waiting(self) -> list[tuple[int, int, float]]:
        """The (state, action, reward) of each step that has not been learned from yet."""
        return []


def within(indices: Ints, limit: int) -> bool:
    return bool(((indices >= 0) & (indices < limit)).all())


@dataclass(frozen=True)
class Rule:
    """A rule learns from transitions and never acts, so it can also replay a log."""

    name: str
    label: str
    learn: Callable[[Agent, Any, Transition, Generator], None]
    next_value: str  # what its target bootstraps from, as a formula
    on_policy: bool
    commits: bool = False  # whether it needs the next action chosen before it learns
    averages: bool = False  # whether it needs π(·|s′) in `agent.scores`
    tables: int = 1
    further: str = ""  # what its updates after a step's first are called, if it makes any
    uses: tuple[str, ...] = ()  # the settings that only it reads
    defaults: Mapping[str, object] = field(default_factory=dict)
    # Its memory at the start, and the most updates in one step, given the table's shape.
    memory: Callable[[tuple[int, int], "Settings"], Any] = lambda shape, settings: NoMemory()
    most_updates: Callable[[tuple[int, int], "Settings"], int] = lambda shape, settings: 1
