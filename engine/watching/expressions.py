"""The hooks of expressions. The user's own operators do the work, and a hook only looks on.

    r + gamma * Q[s]    becomes    add(r′ + multiply(gamma′ * read(Q′[s′])))

where x′ is `variable(x)`. Each hook takes its operands' entries off a stack, puts its own there,
and returns the very value that it was given.
"""

from __future__ import annotations

from typing import Any

from . import tape
from .arrays import Operand
from .bursts import Switch
from .containers import WIDEST, positions
from .recording import Recording, Slot
from .tape import KIND, LEARNED, MARKS, NUMBER, PARTS, SITE, Node, Trail, core, made
from .values import ARRAY, DICT, FRAGILE, FRAME, KINDS, LIST, OTHER, SCALAR, TUPLE, number_of, peek

Entry = tuple["Site", Any, Node]
LONGEST_SUM = 64  # terms that a loop adds to one node, so that a long sum is not a deep one


class Site:
    """A place in the source. This kind does not look into its expression."""

    parent: Site | None = None
    leads: Site | None = None  # its parent, if it is the first operand
    keyword: str | None = None  # if it is such an argument

    def __init__(self, recording: Recording, switch: Switch, loop: int) -> None:
        self.recording, self.switch, self.loop = recording, switch, loop
        self.thread, self.containers = recording.thread, recording.containers
        self.number = len(recording.sites)
        recording.sites.append(self)
        switch.size, switch.loop = switch.size + 1, loop

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()  # as a `Switch` is pickled off, no hook is called

    def hook(self, value: Any) -> Any:
        try:
            node = self.node(value)
        except Exception:  # the script must go on, whatever its values are
            node = tape.made(tape.FUNCTION, self.number, number_of(value), ())
        self.thread.stack.append((self, None if KINDS[type(value)] == FRAGILE else value, node))
        return value

    def node(self, value: Any) -> Node:
        return tape.plain(self.number, number_of(value))

    def operands(self) -> list[Entry]:
        """Others lie among them if a call caught an exception in the middle of an expression."""
        stack = self.thread.stack
        start, is_clean = len(stack) - 1, True
        while stack[start][0].leads is not self:
            is_clean &= stack[start][0].parent is self
            start -= 1
        entries = stack[start:]
        del stack[start:]
        return entries if is_clean else [each for each in entries if each[0].parent is self]

    def result(self, value: Any) -> Node | None:
        """The node of a value that one of the user's functions has just returned."""
        returned, self.thread.returned = self.thread.returned, None
        is_same = returned and returned[0] == id(value)
        return tape.passed(returned[1], self.number) if returned and is_same else None

    def trails(self, key: Any, node: Node) -> tuple[Trail, ...]:
        box = self.containers.boxes.get(id(key)) if type(key) is tuple else None
        if box and box.noted and node[KIND] != tape.PASSED:
            return tuple(map(tape.trail_of, box.noted.values()))
        return (tape.trail_of(node),)

    def array(self, entry: Entry) -> Operand:
        return self.recording.arrays.operand(self.number, entry[1], entry[2])

    def copied(self, original: Any, copy: Any) -> Node:
        """A copy of a row stands for the row's cells. A copy of a table is a table."""
        containers, source = self.containers, self.containers.box(original)
        if source.worked_out:
            return self.recording.arrays.same(self.number, copy, self.array((self, original, ())))
        box, is_row = containers.new(copy), source.path or source.noted or source.within
        if not is_row and KINDS[type(copy)] in (KINDS[type(original)], ARRAY):
            self.recording.tell(tape.COPY, self, box.root, source.root)
            containers.learned.update([box.root] if source.root in containers.learned else [])
            return tape.plain(self.number)
        nodes = containers.items(self.number, original)
        marks = made(tape.PLAIN, 0, 0, tuple(nodes))[MARKS]
        if marks & LEARNED or source.noted:
            box.noted = {key: node for (key, _), node in zip(containers.contents(copy), nodes)}
        return tape.PLAIN, self.number, tape.NAN, (), None, marks, 0

    def arithmetic(self, kind: str, value: Any, operands: list[Entry]) -> Node:
        if KINDS[type(value)] == ARRAY and value.ndim:
            given = list(map(self.array, operands))
            return self.recording.arrays.combined(kind, self.number, value, given)
        if (
            kind == tape.ADD and type(value) is list and len(value) <= WIDEST
        ):  # two lists are joined
            lists = (self.containers.items(self.number, own) for _, own, _ in operands)
            items = (node for nodes in lists for node in nodes)
            self.containers.new(value).noted = {(i,): node for i, node in enumerate(items)}
        parts = tuple([node for _, _, node in operands])
        if kind == tape.ADD:
            total = core(parts[0])
            if total[: SITE + 1] == (kind, self.number) and len(total[PARTS]) < LONGEST_SUM:
                parts = total[PARTS] + parts[1:]
        number = number_of(value)
        return made(kind, self.number, number, parts if KINDS[type(value)] <= ARRAY else ())


class Variable(Site):
    slot: Slot

    def node(self, value: Any) -> Node:
        bound = self.thread.variables.get(self.slot)
        if bound and bound[0] == id(value):
            stored, cell = self.thread.stored
            return cell if bound[1][PARTS] and bound[1][PARTS][0] is stored else bound[1]
        node = tape.passed(tape.plain(self.number, number_of(value)), self.number)
        self.thread.variables[self.slot] = binding(value, node)
        return node


def binding(value: Any, node: Node) -> tuple[int, Node, Any]:
    return id(value), node, value if KINDS[type(value)] == SCALAR else None


class Attribute(Variable):
    """It is a cell of its object if results have been stored in an attribute of this name."""

    def node(self, value: Any) -> Node:
        ((_, owner, _),) = self.operands()
        name = self.slot[1]
        if name == "T" and KINDS[type(owner)] == ARRAY:
            box = self.containers.box(owner)
            self.containers.rearranged(box, value, positions(owner.shape).T)
            return tape.plain(self.number)
        if name == "values" and KINDS[type(value)] == ARRAY and KINDS[type(owner)] < OTHER:
            return self.copied(owner, value)
        if self.thread.returned and isinstance(getattr(type(owner), name, None), property):
            return self.result(value) or super().node(value)
        if KINDS[type(value)] == SCALAR and self.slot in self.recording.valued:
            box = self.containers.box(owner)
            return self.containers.cell(self.number, box, (name,), float(value))
        return super().node(value)


class Arithmetic(Site):
    kind: str

    def node(self, value: Any) -> Node:
        operands = self.operands()
        if self.kind == "@":
            left, right = map(self.array, operands)
            return self.recording.arrays.dot(self.number, value, left, right, stacks=True)
        return self.arithmetic(self.kind, value, operands)


class Either(Site):
    """`a or b`."""

    def node(self, value: Any) -> Node:
        return self.operands()[-1][2]


class Read(Site):
    indexer = ""  # "label" or "position", for pandas' loc and iloc

    def node(self, value: Any) -> Node:
        (_, container, outer), (_, key, key_node) = self.operands()
        if KINDS[type(container)] > TUPLE:
            return self.result(value) or super().node(value)
        if type(key) is slice and key == slice(None) and KINDS[type(container)] == LIST:
            return self.copied(container, value)
        trails = self.trails(key, key_node)
        node = self.containers.item(self.number, container, key, value, trails, self.indexer)
        if KINDS[type(container)] == TUPLE:
            return tape.passed(node, *tape.trail_of(outer)[1:])
        return node


class Gathered(Site):
    """A tuple, list or dict that is written out, or made by a comprehension."""

    def node(self, value: Any) -> Node:
        items = [entry for entry in self.operands() if not isinstance(entry[0], Each)]
        marks, held = 0, value.values() if KINDS[type(value)] == DICT else value
        if len(items) == len(value) and all(KINDS[type(item)] != FRAGILE for item in held):
            keys = (key for key, _ in self.containers.contents(value))
            self.containers.new(value).noted = {key: item[2] for key, item in zip(keys, items)}
            for _, _, node in items:
                marks |= node[MARKS]
        self.recording.bursts.spend(len(items))
        return tape.PLAIN, self.number, tape.NAN, (), None, marks, 0


class Equal(Site):
    def node(self, value: Any) -> Node:
        self.operands()
        return super().node(value)


class Compared(Site):
    """`a < b` and the like: a coin, a test for the end of a loop, or a max that is made by hand."""

    best: tuple[int, Slot, str] | None = None  # which side keeps the best so far, where, and how
    leaves_loop = False

    def node(self, value: Any) -> Node:
        sides = self.operands()
        (_, _, left), (_, _, right) = sides
        recording, is_learned = self.recording, (left[MARKS] | right[MARKS]) & LEARNED
        kinds = {core(left)[KIND], core(right)[KIND]}
        if tape.DRAW in kinds or (self.leaves_loop and (is_learned or kinds & {*tape.MEASURES})):
            recording.tell(tape.TEST, self, left, right)
        if self.best and KINDS[type(value)] == SCALAR:
            side, slot, kind = self.best
            (_, held, best), (_, _, rival) = sides[side], sides[1 - side]
            goes_on = core(best)[SITE] == self.number and len(core(best)[PARTS]) < WIDEST
            earlier = core(best)[PARTS] if goes_on else (best,)
            node = made(kind, self.number, (rival if value else best)[NUMBER], (*earlier, rival))
            self.thread.variables[slot] = id(held), node, held
            if is_learned:
                recording.tell(tape.PICK, self, node)
        return super().node(value)


class Each(Site):
    """What a loop goes through. The items of a row come with their nodes."""

    target: Any  # as `statements` has them
    sources: list[tuple[Any, bool]]  # for each container gone through: its target, and if backwards
    is_statement = is_in_search = False

    def hook(self, iterable: Any) -> Any:
        try:
            rows = [row for _, row, _ in self.operands()] if self.sources else []
            self.target.forget(self)
            keys = [list(row) if KINDS[type(row)] == DICT else None for row in rows]
        except Exception:
            rows = []
        if self.is_statement:
            self.switch.ran()
        elif self.parent:
            self.thread.stack.append((self, None, ()))
        is_followed = rows and all(KINDS[type(row)] <= TUPLE for row in rows)
        return self._noting(iter(iterable), rows, keys) if is_followed else iterable

    def _noting(self, items: Any, rows: list[Any], keys: list[Any]) -> Any:
        for index, item in enumerate(items):
            if self.switch.on is True:
                try:
                    self._note(index, rows, keys)
                except Exception:
                    self.target.forget(self)
            yield item

    def _note(self, index: int, rows: list[Any], keys: list[Any]) -> None:
        for (target, backwards), row, own in zip(self.sources, rows, keys):
            place = len(row) - 1 - index if backwards else index
            key = own[place] if own else place
            value = row.iloc[key] if KINDS[type(row)] == FRAME else peek(row, key)
            node = self.containers.item(self.number, row, key, value, indexer="position")
            target.assign(self, value, node, iter(()))
