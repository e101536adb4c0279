"""What can be stepped through and searched: a run, planning, or a user's training log."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from qtui.engine.arrays import Records
from qtui.engine.learning.learner import FOREVER
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.worlds.world import World


class Stretch(NamedTuple):
    """Consecutive steps as tape rows, valid until the next stretch is read. It may be empty."""

    first: int  # the number of its first step
    steps: Records
    updates: Records
    progress: Progress
    paired: bool = True  # whether each step made exactly one update


class Timeline(ABC):
    """Position n is the moment after n learning steps. Phases before learning lie below 0."""

    world: World
    settings: Settings
    position = 0
    furthest = 0  # the last position that the user has been at
    end = FOREVER
    note = ""  # what was assumed in opening it, to tell the user once
    is_log = False  # if not, its world and settings make it, so that others can be made like it
    plans = False  # whether a step is a backup, and an episode a sweep

    def __init__(self) -> None:
        self.bookmarks: dict[str, int] = {}
        self.breakpoints: dict[str, bool] = {}  # each condition, and whether it is on

    @property
    def phase_starts(self) -> list[int]:
        """The position at which each phase begins, ending with learning's 0."""
        return [0]

    @property
    @abstractmethod
    def landmarks(self) -> list[int]:
        """The positions, from 0, at which a scan can start cheaply."""

    @abstractmethod
    def seek(self, position: int) -> Job[None]:
        """Move, as far as there are positions. A job stopped early leaves the position alone."""

    @abstractmethod
    def episode_end(self, episode: int) -> Job[int]:
        """The position at which so many episodes have finished."""

    @abstractmethod
    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        """The steps between two positions, and their updates if needed. The position stays."""

    @abstractmethod
    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        """One value at each landmark."""

    @abstractmethod
    def snapshot(self) -> Snapshot: ...
