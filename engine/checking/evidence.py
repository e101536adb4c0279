"""The records from which a verdict is made, for a log and for a watched script alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Literal, NamedTuple

from qtui.engine.watching.execution import CRASHED, Execution


class Check(StrEnum):
    """The seven things that must hold for an update to be right."""

    SUM = auto()
    CELL = auto()
    REWARD = auto()
    NEXT_STATE = auto()
    NEXT_VALUE = auto()
    ENDS = auto()
    STORAGE = auto()


class Result(StrEnum):
    CONFIRMED = auto()
    BROKEN = auto()
    UNCHECKED = auto()


class Outcome(NamedTuple):
    result: Result
    says: str = ""  # one clause. A confirmed check has usual words, which stand in for none


class Place(NamedTuple):
    file: str
    line: int
    cell: int | None = None  # in a notebook, where the line is counted within its code cell

    @classmethod
    def at(cls, file: str, line: int) -> "Place":
        """From the name that code was compiled under, which for a notebook holds the cell."""
        notebook, _, cell = file.rpartition(", cell ")
        return cls(notebook, line, int(cell)) if notebook and cell.isdigit() else cls(file, line)


class Located:
    place: Place | None

    @property
    def file(self) -> str | None:
        return self.place.file if self.place else None

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None


@dataclass(frozen=True)
class Difference(Located):
    """One way in which some updates are not the textbook's."""

    check: Check
    first: int  # the first such update, as an index into the log's updates
    count: int
    place: Place | None = None
    name: str | None = None  # in the catalogue of mistakes, if it has a label there
    says: str = ""  # sharper words than the catalogue's
    formula: str = ""  # the update as it was made, in the textbook's symbols
    fix: str = ""  # sharper advice than the catalogue's
    alternatives: tuple["Difference", ...] = ()  # other labels that fit a log's numbers as well
    is_ambiguous: bool = False  # whether one of those is as likely
    updates: Sequence[int] = ()  # all of them, where some have the right value by luck

    @property
    def cause(self) -> str | None:
        return None if self.is_ambiguous else self.name


class Role(Enum):
    """What a line of a training loop does."""

    CHOICE = "chooses between exploring and the best action"
    GREEDY = "looks up the best action"
    STEP = "takes a step"
    UPDATE = "writes the table"
    EPSILON = "sets the chance of exploring"
    CALL = "calls the update, from the function that takes the step"


@dataclass(frozen=True)
class Finding(Located):
    """One reason why right updates may not learn, with its evidence."""

    name: str  # stable, for scripts
    message: str
    row: int | None = None  # from 1
    failure: str = ""  # in one clause, if it shows that the loop cannot learn or ignores its table
    role: Role = Role.UPDATE  # of the line to look at
    place: Place | None = None


def figure(value: float) -> str:
    """A number in a finding's evidence."""
    return f"{float(f'{value:.3g}'):,g}".replace("-", "−")


def percent(share: float) -> str:
    return f"{100 * min(share, 1):.0f} %"


class Coin(NamedTuple):
    """A script's comparison of a random draw from 0 to 1 with a threshold."""

    first: float  # the threshold, at first and at last
    last: float
    explores_below: bool  # whether a draw below it takes the branch that does not read the table


class Phase(NamedTuple):
    """A stretch of steps that one loop took, such as a training loop or a test."""

    first: int  # as an index into the log's rows
    places: Mapping[Role, Place]
    coin: Coin | None = None


class Value(NamedTuple):
    number: float
    kind: Literal["old", "next", "reward", "other"] = "other"


Pieces = Sequence[str | Value]


class Worked(NamedTuple):
    """One update as the script made it."""

    lines: Sequence[tuple[Place, Pieces]] = ()  # each line that went into it, and what it gave
    sum: Pieces = ()  # all of it, with numbers for names, and without the result


@dataclass(frozen=True, eq=False)
class Script:
    """What is known of a watched script, beyond its steps and updates."""

    execution: Execution
    table: str = ""  # as the script names it
    update_lines: tuple[Place, ...] = ()
    updates: int = 0  # that were judged, in all runs
    all_updates: int = 0  # that it made, watched or not; 0 if that is not known
    watched_all: bool = True
    other_rules: tuple[str, ...] = ()  # of its other runs, as `--algo` spells them
    phases: tuple[Phase, ...] = ()
    worked: Callable[[int], Worked] = field(default=lambda update: Worked())

    @property
    def crashed(self) -> bool:
        return self.execution.ending == CRASHED

    def source(self, place: Place) -> str:
        """Of the whole file or cell."""
        name = f"{place.file}, cell {place.cell}" if place.cell else place.file
        return self.execution.sources.get(name, "")

    def phase_at(self, row: int) -> Phase:
        begun = [phase for phase in self.phases if phase.first <= row]
        return begun[-1] if begun else Phase(0, {})

    def place_of(self, role: Role, row: int) -> Place | None:
        """The line with this role at a step, or else the nearest to it that is known."""
        places = self.phase_at(row).places
        choosing = [Role.CHOICE, Role.GREEDY, Role.EPSILON]
        related = [*choosing, Role.STEP] if role in choosing else []
        found = [places[each] for each in (role, *related) if each in places]
        return next(iter([*found, *self.update_lines]), None)
