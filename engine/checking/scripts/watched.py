"""What the watcher told of a script, read back."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.watching import messages
from qtui.engine.watching.execution import Execution


class Site(NamedTuple):
    """A place in the source. `watching.sites` says what the detail of each kind is."""

    kind: str
    file: str
    line: int
    text: str
    name: str
    detail: Any
    parts: tuple[str, ...]


class Cell(NamedTuple):
    table: int
    path: tuple[Any, ...]


class Group(NamedTuple):
    """The cells that a max or the like was taken over."""

    table: int
    cells: tuple[int, ...]
    trait: str


class Watched:
    def __init__(self, execution: Execution) -> None:
        self.script, self.python = execution.script, execution.python
        self.sites: dict[int, Site] = {}
        self.cells: list[Cell] = []
        self.groups: list[Group] = []
        self.labels: list[Any] = []
        self.streams: dict[tuple[Any, ...], Floats] = {}
        self.facts: defaultdict[str, defaultdict[Any, list[Any]]]
        self.facts = defaultdict(lambda: defaultdict(list))
        self.ending, self.error = execution.ending, execution.error
        self.sources, self.execution = execution.sources, execution
        pieces: defaultdict[tuple[Any, ...], list[Floats]] = defaultdict(list)
        for batch in execution.batches:
            for kind, *told in batch:
                if kind == messages.ROWS:
                    pieces[told[0]].append(np.frombuffer(told[2]).reshape(-1, told[1]))
                else:
                    self._take(kind, *told)
        for stream in list(pieces):
            self.streams[stream] = np.concatenate(pieces.pop(stream))

    def _take(self, kind: str, *told: Any) -> None:
        if kind == messages.SITE:
            self.sites[told[0]] = Site(*told[1])
        elif kind == messages.FACT:
            self.facts[told[0]][told[1]].append(told[2])
        elif kind == messages.CELLS:
            self.cells += map(Cell._make, told[0])
        elif kind == messages.GROUPS:
            self.groups += map(Group._make, told[0])
        else:
            self.labels += told[0]

    def rows(self, kind: str, width: int) -> Floats:
        """A stream that there is only one of."""
        return self.streams.get((kind,), np.zeros((0, width)))

    def fact(self, name: str, subject: object, otherwise: Any = None) -> Any:
        return next(iter(self.facts[name].get(subject, ())), otherwise)

    @property
    def saw_all(self) -> bool:
        """Whether the script was watched to its own end."""
        return self.ending == messages.FINISHED and not self.facts[messages.FULL]

    @cached_property
    def table_of_cell(self) -> Ints:
        return np.array([cell.table for cell in self.cells] + [-1])

    @cached_property
    def table_of_group(self) -> Ints:
        return np.array([group.table for group in self.groups] + [-1])

    def value(self, code: float) -> Any:
        """What a number in a step's row stands for."""
        if code >= messages.LABEL:
            return self.labels[int(code - messages.LABEL)]
        return int(code) if code.is_integer() else code

    def source(self, file: str) -> str:
        return self.sources.get(file, "")
