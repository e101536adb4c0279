"""What the watcher told of a script, read back. `watching.tape` says what each event holds."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from qtui.engine.checking.evidence import Place
from qtui.engine.checking.scripts.shares import close
from qtui.engine.watching import tape
from qtui.engine.watching.execution import Execution
from qtui.engine.watching.tape import DETAIL, KIND, MARKS, NUMBER, PARTS, READ, Node, Trail

Path = tuple[Any, ...]
Turn = tuple[int, int, int, int]  # thread, loop, which run of that loop, and burst


class Site(NamedTuple):
    file: str
    line: int
    kind: str  # the class of its hook
    loop: int  # the site of the innermost loop around it, in its own function
    guard: int  # the line of the innermost `if` around it, within that loop; or 0


class Event(NamedTuple):
    clock: int
    burst: int
    site: int
    turn: Turn
    details: tuple[Any, ...]


@dataclass(slots=True, eq=False)
class Store:
    clock: int
    burst: int
    site: int
    turn: Turn
    root: int
    path: Path
    trails: tuple[Trail, ...]
    after: float
    node: Node


class Watched:
    def __init__(self, execution: Execution) -> None:
        self.execution, self.sites, self.stores = execution, list[Site](), list[Store]()
        self.events: defaultdict[str, list[Event]] = defaultdict(list)  # of all other kinds
        self.writer: dict[int, Store] = {}  # by a cell node's id: the store whose value it read
        self.unused: list[tuple[str, float]] = []  # variables that hold a fraction
        self.counts: dict[int, int] = {}  # of each site's updates, watched or not
        self.gaps = clock = 0
        self._latest: dict[tuple[int, Path], Store] = {}
        self._roots: dict[int, dict[int, int]] = {}
        for batch in execution.batches:
            self.sites += map(Site._make, batch["sites"])
            self.unused, self.counts = batch["unused"], batch["counts"]
            for kind, site, turn, *details in pickle.loads(batch["events"]):
                clock, turn = clock + 1, (*turn, self.gaps)
                self.gaps += kind == tape.GAP
                if kind in (tape.STORE, tape.PICK):
                    self.roots_read(details[-1])
                if kind == tape.STORE:
                    self.stores.append(store := Store(clock, self.gaps, site, turn, *details))
                    self._latest[store.root, store.path] = store
                else:
                    self.events[kind].append(Event(clock, self.gaps, site, turn, tuple(details)))
        self.events[tape.PICK] = _whole(self.events[tape.PICK])

    def place(self, site: int) -> Place:
        return Place.at(*self.sites[site][:2])

    def guard(self, site: int) -> Place:
        """The test that a site runs under, or else the site itself."""
        file, line, _, _, guard = self.sites[site]
        return Place.at(file, guard or line)

    def roots_read(self, node: Node) -> dict[int, int]:
        """The containers that went into a number, each with when its value was written."""
        if id(node) not in self._roots:
            found = {}
            if node[KIND] in (tape.CELL, tape.MANY):
                store = self._latest.get(node[DETAIL][:2])
                if store and store.burst == self.gaps and close(store.after, node[NUMBER]):
                    self.writer[id(node)] = store
                found[node[DETAIL][0]] = store.clock if store else 0
            for part in node[PARTS]:
                if part[MARKS] & READ:
                    found = self.roots_read(part) | found if found else self.roots_read(part)
            self._roots[id(node)] = found
        return self._roots[id(node)]


def _whole(picks: list[Event]) -> list[Event]:
    """A max that a loop makes by hand is told at each comparison. Only the last has all of it."""
    found, later = [], dict[int, Node]()
    for pick in reversed(picks):
        parts, more = pick.details[0][PARTS], later.get(pick.site, ())
        later[pick.site] = parts
        if not (0 < len(parts) < len(more) and more[len(parts) - 1] is parts[-1]):
            found.append(pick)
    return found[::-1]


def nodes_in(node: Node, most: int = 200) -> Iterator[Node]:
    """The nearest first."""
    waiting = [node]
    for each in waiting:
        yield each
        waiting += each[PARTS] if len(waiting) < most else ()


def flat(value: Any) -> Path:
    """So that the state `(2, 3)` is the same in `[2, 3]`, in `Q[2][3]` and in `row, column`."""
    if type(value) is not tuple:
        return (value,)
    return sum(map(flat, value), ()) if tuple in map(type, value) else value
