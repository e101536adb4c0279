"""What all the hooks of one watcher share."""

from __future__ import annotations

import sys
import threading
from collections import Counter
from collections.abc import Callable
from itertools import count
from time import monotonic
from typing import Any

from . import tape
from .arrays import Arrays
from .bursts import Bursts
from .containers import Containers
from .tape import NO_LOOP, Node

Slot = tuple[int, str]  # a variable's scope and name
GLOBAL, ATTRIBUTE = 0, -1  # scopes. An attribute is one slot, whichever object has it
Binding = tuple[int, Node, Any]  # the value's id, its node, and the value if it is a number
RECHECK = 61  # updates between two looks at what feeds them. A prime meets every branch
FLUSH_SECONDS = 0.25  # what a script that is killed may lose


class Thread(threading.local):
    """Each thread has its own."""

    def __init__(self, variables: dict[int, dict[Slot, Binding]]) -> None:
        self.number = threading.get_ident()
        self.stack: list[Any] = []  # (site, value, node) of the operands that wait to be used
        self.variables = variables[self.number] = {}
        self.returned: tuple[int, Node] | None = None  # the id and node of a function's result
        self.stored: tuple[Node, Node] = (), ()  # the latest result stored, and its cell
        self.turns: dict[int, tuple[int, int, int]] = {}  # by loop


class Recording:
    def __init__(self, steps: int | None, flush: Callable[[], None]) -> None:
        self.events: list[tuple[Any, ...]] = []
        self.sites: list[Any] = []
        self.untold: list[tuple[Any, ...]] = []  # a site's file, line, kind, loop and `if`
        self.stores: set[Any] = set()  # the sites of updates
        self.collected: set[int] = set()  # the ids of a table's lists that numbers are added to
        self.compiled: set[str] = set()  # the functions that numba may be given
        self.files: set[str] = set()
        self.loops: dict[tuple[str, int], int] = {}  # the innermost around each file's lines
        self.used: set[Slot] = set()  # the variables that the source does more with than print
        self.fractions: dict[Slot, float] = {}
        self.valued: set[Slot] = set()  # the attributes in which results have been stored
        self.updates: Counter[int] = Counter()  # by root
        self.runs = count(1)
        self._variables: dict[int, dict[Slot, Binding]] = {}
        self.thread = Thread(self._variables)
        self.bursts = Bursts(steps, flush, self._rest, self._tidy)
        self.containers = Containers(self._aliased)
        self.arrays = Arrays(self.containers, self.bursts.spend)
        self._loop_at: dict[tuple[int, int], int] = {}
        self._aliases: set[int] = set()
        self._boxes_kept, self._flush, self._flush_at = 0, flush, 0.0

    def tell(self, kind: str, site: Any, *details: Any) -> None:
        loop, thread = site.loop, self.thread
        frame: Any = sys._getframe(2)
        while loop == NO_LOOP and frame:
            at = id(frame.f_code), frame.f_lasti
            if at not in self._loop_at:
                line = frame.f_code.co_filename, frame.f_lineno
                self._loop_at[at] = self.loops.get(line, NO_LOOP)
            loop, frame = self._loop_at[at], frame.f_back
        turn = thread.turns.get(loop) or (thread.number, loop, 0)
        if (
            kind != tape.STORE and monotonic() > self._flush_at
        ):  # not among the stores of one update
            self._flush_at = monotonic() + FLUSH_SECONDS
            self._flush()
        self.events.append((kind, site.number, turn, *details))

    def note_fraction(self, slot: Slot, number: float) -> None:
        """A discount that is set and then never used is a mistake that no formula shows."""
        if 0 < number < 1:
            self.fractions[slot] = number

    def updated(self, site: Any, root: int, node: Node, counts: bool) -> None:
        """The statements that a stored value came through play a part in learning."""
        self.updates[root] += 1
        is_due = self.updates[root] < RECHECK or self.updates[root] % RECHECK == 0
        waiting, seen = [tape.passed(node, site.number)] * is_due, set()
        self.stores.add(site)
        while waiting:
            if id(node := waiting.pop()) not in seen:
                seen.add(id(node))
                waiting += node[tape.PARTS]
                for number in tape.trail_of(node)[1:]:
                    self.sites[number].switch.is_needed = True
                    self.bursts.learning_loops.add(self.sites[number].loop)
        self.bursts.updated(site.switch, counts)

    def _aliased(self, site: int, root: int, *paths: Any) -> None:
        if root not in self._aliases:
            self._aliases.add(root)
            self.tell(tape.ALIAS, self.sites[site], root, *paths)

    def _rest(self) -> None:
        self.events.append(tape.NOT_WATCHED)
        for variables in list(self._variables.values()):
            variables.clear()

    def _tidy(self) -> None:
        """In time that is in step with the boxes made, also where a table has very many rows."""
        if len(self.containers.boxes) > 1.5 * self._boxes_kept:
            self.containers.drop_unused()
            self._boxes_kept = len(self.containers.boxes)
