"""The hooks of statements, and the targets that they assign to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import tape, values
from .containers import Box, Path
from .expressions import Entry, Site, binding
from .recording import Slot
from .tape import DEPTH, LEARNED, MARKS, NUMBER, READ, WEIGHED, Node, Trail, core
from .values import ARRAY, DICT, FRAME, KINDS, LIST, SCALAR, TUPLE

DEEPEST = 40  # operations behind a number. Past that it is a running total, and begins anew
FEW_STEPS = 10  # operations in which an update reaches its own cell
MOST_STORES = 10_000  # of one assignment to a whole table
RESULT = READ | WEIGHED  # the marks of a number that was worked out from containers


class Name(NamedTuple):
    slot: Slot

    def forget(self, site: Site) -> None:
        site.thread.variables.pop(self.slot, None)

    def assign(self, site: Any, value: Any, node: Node, entries: Iterator[Entry]) -> None:
        variables, kind = site.thread.variables, KINDS[type(value)]
        earlier = variables.get(self.slot)
        if earlier and site.is_in_search and earlier[1][NUMBER] == node[NUMBER]:
            node = earlier[1] if earlier[1][tape.KIND] in tape.PICKS else node
        if node[DEPTH] > DEEPEST * (3 if node[MARKS] & LEARNED else 1):
            origin = core(node)[tape.SITE]
            node = tape.FUNCTION, origin, node[NUMBER], (), tape.FORGOTTEN, node[MARKS], 0
        variables[self.slot] = binding(value, tape.passed(node, site.number))
        if kind == SCALAR:
            site.recording.note_fraction(self.slot, node[NUMBER])
        elif kind < TUPLE and isinstance(site, Assignment):
            site.switch.is_needed |= node[MARKS] >= LEARNED  # a row, whose cells may be read later
            site.bind_container(value, node, earlier[0] if earlier else 0)


class Field(NamedTuple):
    slot: Slot

    def forget(self, site: Site) -> None:
        pass

    def assign(self, site: Any, value: Any, node: Node, entries: Iterator[Entry]) -> None:
        _, owner, owner_node = next(entries)
        valued = site.recording.valued
        if KINDS[type(value)] == SCALAR and (node[MARKS] & WEIGHED or self.slot in valued):
            valued.add(self.slot)
            box, trails = site.containers.box(owner), (tape.trail_of(owner_node),)
            site.store(box, (self.slot[1],), trails, float(value), node)
        Name(self.slot).assign(site, value, node, entries)


class Cell(NamedTuple):
    indexer: str

    def forget(self, site: Site) -> None:
        pass

    def held(self, container: Any, key: Any) -> Any:
        if KINDS[type(container)] != FRAME or not self.indexer:
            return values.peek(container, key)
        return (container.loc if self.indexer == "label" else container.iloc)[key]

    def assign(self, site: Any, value: Any, node: Node, entries: Iterator[Entry]) -> None:
        (_, container, _), (_, key, key_node) = next(entries), next(entries)
        if not SCALAR < KINDS[type(container)] < TUPLE:
            return
        containers, trails = site.containers, site.trails(key, key_node)
        held, box = self.held(container, key), containers.box(container)
        path = containers.path(container, key, self.indexer == "position")
        if path and (KINDS[type(held)] == SCALAR or not getattr(held, "ndim", 1)):
            trails = trails if len(trails) == len(path) else trails[:1] * len(path)
            site.store(box, path, trails, float(held), node)
        elif KINDS[type(container)] == ARRAY:
            source = site.array((site, value, node))
            containers.item(site.number, container, key, held, trails)
            for place, number in containers.contents(held) if held.size <= MOST_STORES else ():
                site.store(containers.box(held), place, (), number, source.broadcast(place))
        elif KINDS[type(held)] < TUPLE:
            containers.item(site.number, container, key, held, trails, self.indexer)
            if type(key) is slice and KINDS[type(value)] == LIST:
                items = containers.items(site.number, value)
                for place, new in zip(range(len(container))[key], items):
                    site.store(box, (place,), (), new[NUMBER], new)
            elif node[MARKS] & RESULT == RESULT:
                site.store_all(containers.box(held))


class Several(NamedTuple):
    targets: list[Any]

    def forget(self, site: Site) -> None:
        for target in self.targets:
            target.forget(site)

    def assign(self, site: Any, value: Any, node: Node, entries: Iterator[Entry]) -> None:
        if KINDS[type(value)] not in (ARRAY, LIST, TUPLE) or len(value) != len(self.targets):
            return self.forget(site)
        outer = tape.trail_of(node)[1:]
        for index, (target, item) in enumerate(zip(self.targets, value)):
            inner = site.containers.item(outer[0], value, index, item)
            target.assign(site, item, tape.passed(inner, *outer), entries)
        return None


class Assignment(Site):
    """Also a statement that only calls a function, which has no targets."""

    targets: list[Any]
    is_in_search = False  # whether it is the `best = value` of a max that is made by hand

    def done(self) -> None:
        try:
            (_, value, node), *others = self.operands()
            entries = iter(others)
            for target in self.targets:
                target.assign(self, value, node, entries)
        except Exception:  # the script must go on, whatever it stored
            pass
        self.switch.ran()

    def store(
        self, box: Box, key: Path, trails: tuple[Trail, ...], after: float, node: Node
    ) -> None:
        recording, marks = self.recording, node[MARKS]
        if box.noted:
            box.noted.pop(key, None)
        box.worked_out = None
        root, path = self.containers.place(box, key)
        recording.tell(tape.STORE, self, root, path, trails and box.trails + trails, after, node)
        if marks & WEIGHED and root not in self.containers.learned and _reads(node, root):
            marks |= LEARNED  # the first update, which read a table that was still empty
        if marks & WEIGHED or (marks & READ and core(node)[tape.PARTS]):
            self.containers.learned.add(root)
        if marks & LEARNED:
            stored = core(node)
            stored = core(stored[tape.PARTS][0]) if stored[tape.KIND] == tape.ROUND else stored
            if stored[tape.KIND] == tape.ADD:  # a backward pass hands it on as that cell's value
                self.thread.stored = stored, self.containers.cell(self.number, box, key, after)
            recording.updated(self, root, node, counts=bool(marks & WEIGHED))

    def bind_container(self, value: Any, node: Node, earlier_id: int) -> None:
        """A variable is given a container, which may be a whole table that was worked out anew."""
        containers = self.containers
        box, earlier = containers.boxes.get(id(value)), containers.boxes.get(earlier_id)
        if not box or box.path or box is earlier:
            return
        if earlier and earlier.root in box.follows and box.worked_out:
            self.store_changes(box, earlier, values.as_array(earlier.held))
            return
        if (box.marks | node[MARKS]) & RESULT == RESULT and not box.within:
            self.store_all(box)
        if earlier and not earlier.path and box.root in containers.learned:
            self.recording.tell(tape.COPY, self, box.root, earlier.root)

    def store_all(self, box: Box) -> None:
        """From now on its items are cells, and their working has been told."""
        found = list(self._results(box)) if getattr(box.held, "size", 0) <= MOST_STORES else []
        if found:
            box.noted, box.marks, box.depth, box.follows = None, 0, 0, frozenset()
        for holder, key, node in found:
            self.store(holder, key, (), node[NUMBER], node)

    def store_changes(self, box: Box, earlier: Box, before: Any) -> None:
        """`Q += α * δ * traces` goes on with the same table, and writes only some of its cells."""
        after, item = values.as_array(box.held), box.worked_out
        changed = list(zip(*(axis.tolist() for axis in (after != before).nonzero())))
        plain = self.containers.boxes[id(box.held)] = Box(box.held, earlier.root, earlier.path)
        plain.within, plain.key = earlier.within, earlier.key
        self.recording.bursts.spend(20 * len(changed))
        for key in changed if item and len(changed) <= MOST_STORES else ():
            self.store(plain, key, (), float(after[key]), item(key))  # type: ignore[misc]

    def _results(self, box: Box) -> Iterator[tuple[Box, Path, Node]]:
        containers = self.containers
        for key, item in containers.contents(box.held) if box.noted or box.worked_out else ():
            if KINDS[type(item)] in (ARRAY, LIST, DICT):
                if row := containers.boxes.get(id(item)):
                    inner = Box(item, box.root, box.path + key)
                    inner.noted, inner.worked_out = row.noted, row.worked_out
                    containers.boxes[id(item)] = inner if not row.path else row
                    yield from self._results(inner) if not row.path else ()
            elif KINDS[type(item)] == SCALAR:
                yield box, key, containers.cell(self.number, box, key, float(item))


def _reads(node: Node, root: int) -> bool:
    is_cell = node[tape.KIND] == tape.CELL and node[tape.DETAIL][0] == root
    return is_cell or (node[DEPTH] < FEW_STEPS and any(_reads(n, root) for n in node[tape.PARTS]))


class Change(Assignment):
    """`target += value` and the like."""

    kind: str

    def change(self, value: Any) -> Any:
        """The target still holds its old value."""
        try:
            *entries, change = self.operands()
            old = self._old(entries)
            is_array = KINDS[type(old[1])] == ARRAY and old[1].ndim
            arrays = [self.array(old), self.array(change)] if is_array else None
            pending: Any = entries, old, change, arrays
        except Exception:
            pending = None
        self.thread.stack.append((self.marker, None, pending))
        return value

    marker: Site

    def changed(self, *new: Any) -> None:
        """It is given a variable's new value, and looks up that of a cell or an attribute."""
        try:
            entries, old, change, arrays = self.operands()[0][2]
            (target,) = self.targets
            value = new[0] if new else self._old(entries)[1]
            if arrays:
                self._changed_array(value, arrays, entries)
            elif KINDS[type(value)] <= ARRAY:
                result = _exactly(self.kind, old, change, value)
                node = self.arithmetic(self.kind, result, [old, change])
                target.assign(self, value, node, iter(entries))
        except Exception:
            pass
        self.switch.ran()

    def _changed_array(self, value: Any, arrays: list[Any], entries: list[Entry]) -> None:
        earlier = self.containers.box(value)
        node = self.recording.arrays.combined(self.kind, self.number, value, arrays)
        if isinstance(self.targets[0], Cell):
            self.targets[0].assign(self, value, node, iter(entries))
        elif not earlier.worked_out:
            self.store_changes(self.containers.box(value), earlier, arrays[0].values)

    def _old(self, entries: list[Entry]) -> Entry:
        (target,) = self.targets
        if isinstance(target, Name):
            return entries[0]
        owner = entries[0][1]
        if isinstance(target, Field):
            value = values.field_of(owner, target.slot[1])
            if KINDS[type(value)] == SCALAR and target.slot in self.recording.valued:
                box = self.containers.box(owner)
                return self, value, self.containers.cell(self.number, box, target.slot[1:], value)
            bound = self.thread.variables.get(target.slot)
            is_bound = bound and bound[0] == id(value)
            return self, value, bound[1] if bound and is_bound else super().node(value)
        if KINDS[type(owner)] >= TUPLE:
            raise TypeError("looking would run the user's own code again")
        _, key, key_node = entries[1]
        value, trails = target.held(owner, key), self.trails(key, key_node)
        node = self.containers.item(self.number, owner, key, value, trails, target.indexer)
        return self, value, node


def _exactly(kind: str, old: Entry, change: Entry, value: Any) -> float:
    """A table of whole numbers keeps less than was worked out."""
    sign = {tape.ADD: 1, tape.SUBTRACT: -1}.get(kind)
    return old[2][NUMBER] + sign * change[2][NUMBER] if sign else values.number_of(value)


class Return(Site):
    def hook(self, value: Any) -> Any:
        try:
            node = self.operands()[0][2]
            self.thread.returned = id(value), tape.passed(node, self.number)
            self.switch.is_needed |= SCALAR < KINDS[type(value)] < TUPLE and node[MARKS] >= LEARNED
        except Exception:
            self.thread.returned = None
        self.switch.ran()
        return value


class Test(Site):
    """The test of an `if` or a `while`."""

    is_statement = False

    def hook(self, value: Any) -> Any:
        stack = self.thread.stack
        while stack and stack.pop()[0].leads is not self:
            pass
        if self.is_statement:
            self.switch.ran()
        return value


class Mark(Site):
    """What a statement without a value does."""

    kind: str

    def loop_begins(self) -> None:
        thread, number = self.thread, self.number
        thread.turns[number] = thread.number, number, next(self.recording.runs)
        self.switch.is_needed = True
        self.switch.ran()

    def jumps(self) -> None:
        self.recording.tell(tape.JUMP, self, self.kind)
        self.switch.ran()

    def lets_go(self) -> None:
        """NumPy resizes no array that anything else refers to."""
        self.containers.boxes.clear()
        self.recording.events.append(tape.NOT_WATCHED)
