"""The hooks of calls. A library's function is known by its own name, and the user's by no name."""

from __future__ import annotations

import sys
from types import FunctionType
from typing import Any

from . import tape
from .containers import WIDEST, positions
from .expressions import Each, Entry, Site, binding
from .recording import Slot
from .tape import KIND, LEARNED, MARKS, NUMBER, Node, core, made
from .values import ARRAY, FRAME, KINDS, LIST, SCALAR, TUPLE, number_of

# What each function does to a value: the name of a method below, and the kind of node if any.
LIBRARY = {
    name: does
    for does, names in {
        ("reduces", tape.MAX): "max amax nanmax",
        ("reduces", tape.MIN): "min amin nanmin",
        ("reduces", tape.ARGMAX): "argmax nanargmax idxmax",
        ("reduces", tape.ARGMIN): "argmin nanargmin idxmin",
        ("reduces", tape.MEAN): "mean nanmean fmean",
        ("reduces", tape.ADD): "sum nansum fsum",
        ("combines", tape.MAX): "maximum fmax",
        ("combines", tape.MIN): "minimum fmin",
        ("combines", tape.MULTIPLY): "multiply",
        ("combines", tape.DIVIDE): "divide",
        ("combines", tape.ADD): "add",
        ("combines", tape.SUBTRACT): "subtract",
        ("changes", tape.ROUND): "round around",
        ("changes", tape.WHOLE): "int floor trunc",
        ("weighs", ""): "dot matmul inner einsum average",
        ("selects", ""): "where",
        ("keeps", ""): "float float16 float32 float64 item str values list tuple dict array "
        "asarray tensor copy deepcopy clone detach cpu numpy to_numpy tolist astype",
        ("moves", ""): "reshape transpose flatten ravel squeeze swapaxes expand_dims roll tile",
        ("draws", ""): "random rand random_sample ranf uniform randint randrange integers",
        ("finds", ""): "index",
        ("looks_up", ""): "get setdefault",
        ("appends", ""): "append",
        ("fills", ""): "update copyto",
        ("reorders", ""): "shuffle sort reverse",
        ("ignores", ""): "len range print isinstance choice choices sample seed pop popleft",
    }.items()
    for name in names.split()
}
FUNCTIONS = "builtin_function_or_method function method type ufunc _ArrayFunctionDispatcher"
NAMED = {*FUNCTIONS.split(), "cython_function_or_method"}  # types that have a name of their own


class Callee(Site):
    def node(self, value: Any) -> Node:
        self.thread.returned = None
        return ()


class Item(Site):
    """What a generator or a `key` function gives to the call that it is written in."""

    def node(self, value: Any) -> Node:
        return self.operands()[0][2]


class Call(Site):
    """The methods that `LIBRARY` names return None where they do not apply."""

    is_method = False  # whether its first operand is what stands before the dot
    has_told_world = False

    def node(self, value: Any) -> Node:
        entries = self.operands()
        function, given = entries[self.is_method][1], entries[self.is_method + 1 :]
        name = function.__name__ if type(function).__name__ in NAMED else ""
        written = getattr(function, "__func__", function) if name else None
        is_python = type(written) is FunctionType
        is_own = is_python and written.__code__.co_filename in self.recording.files  # type: ignore[union-attr]
        if name == "step" and self.is_method:
            self.recording.bursts.stepped(self.switch)
        if name in ("step", "make") and not (is_own or self.has_told_world):
            self.has_told_world = True
            if world := _gym_world(entries[0][1] if name == "step" else value):
                self.recording.tell(tape.WORLD, self, *world)
        if name in LIBRARY and not is_own:
            has_receiver = self.is_method and KINDS[type(entries[0][1])] <= TUPLE
            given = [entries[0], *given] if has_receiver else given
            does, kind = LIBRARY[name]
            options = {site.keyword: item for site, item, _ in given if site.keyword}
            positional = [each for each in given if not each[0].keyword]
            node: Node | None = getattr(self, does)(kind or name, value, positional, options)
            return node or self._unknown(value, given)
        result = self.result(value)  # first, since a state's own `__hash__` returns a result too
        if is_python or not name:
            self._tell(getattr(written, "__qualname__", self.number), value, given)
        return result or self._unknown(value, [] if is_own else given)

    def _tell(self, function: str | int, value: Any, given: list[Entry]) -> None:
        label, boxes = self.containers.labels.of, self.containers.boxes
        learned = self.containers.learned
        arguments = [
            None if id(item) in boxes and boxes[id(item)].root in learned else label(item)
            for _, item, _ in given
        ]
        self.recording.tell(tape.CALL, self, function, tuple(arguments), label(value))

    def _unknown(self, value: Any, given: list[Entry]) -> Node:
        parts = []
        for _, item, node in given if KINDS[type(value)] <= ARRAY else ():
            box = self.containers.boxes.get(id(item))
            if box and box.root in self.containers.learned:
                parts.append(self.containers.many(self.number, item))
            elif node and KINDS[type(item)] == SCALAR:
                parts.append(node)
        return made(tape.FUNCTION, self.number, number_of(value), tuple(parts))

    def reduces(self, kind: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        items = [node for site, _, node in given if isinstance(site, Item)]
        given = [each for each in given if not isinstance(each[0], (Item, Each))]
        first, arrays = given[0][1] if given else None, self.recording.arrays
        if "key" in options:
            kind = {tape.MAX: tape.ARGMAX, tape.MIN: tape.ARGMIN}[kind]
            first = getattr(options["key"], "__self__", None)
            given = [(self, first, ())] if KINDS[type(first)] < TUPLE else []
        elif KINDS[type(value)] == ARRAY and value.ndim:
            axis = given[1][1] if given[1:] else options.get("axis", options.get("dim"))
            return arrays.reduced(kind, self.number, value, self.array(given[0]), axis)
        elif KINDS[type(first)] == ARRAY and self.containers.box(first).factor is not None:
            return arrays.reduced(kind, self.number, value, self.array(given[0]), None)
        if SCALAR < KINDS[type(first)] <= TUPLE and kind in (tape.ADD, tape.MEAN):
            given = given[:1]
        for _, item, node in given:
            if id(item) in self.recording.collected and self.containers.box(item).path:
                items.append(self.containers.many(self.number, item))
            elif KINDS[type(item)] == SCALAR:
                earlier = core(node)  # as in `best = max(best, value)`
                goes_on = earlier[tape.SITE] == self.number and len(earlier[tape.PARTS]) < WIDEST
                items += earlier[tape.PARTS] if goes_on and earlier[KIND] == kind else [node]
            elif KINDS[type(item)] <= TUPLE:
                items += self.containers.items(self.number, item)
        self.recording.bursts.spend(len(items))
        node = made(kind, self.number, number_of(value), tuple(items))
        if kind in tape.PICKS and node[MARKS] & LEARNED:
            self.recording.tell(tape.PICK, self, node)
        return node

    def combines(self, kind: str, value: Any, given: list[Entry], options: Any) -> Node:
        return self.arithmetic(kind, value, given)

    def changes(self, kind: str, value: Any, given: list[Entry], options: Any) -> Node:
        node = given[0][2]
        if kind == tape.WHOLE and core(node)[KIND] in (tape.ARGMAX, tape.ARGMIN, tape.FUNCTION):
            return tape.passed(node, self.number)
        return self.arithmetic(kind, value, given[:1])

    def weighs(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        arrays = self.recording.arrays
        if name == "einsum":
            letters, kept = given[0][1].replace(" ", "").split("->")
            operands = list(map(self.array, given[1:]))
            return arrays.contracted(self.number, value, operands, letters.split(","), kept)
        if name == "average" and "weights" not in options:
            return self.reduces(tape.MEAN, value, given, options)
        given = [*given, (self, options["weights"], ())] if name == "average" else given
        left, right = map(self.array, given)
        return arrays.dot(self.number, value, left, right, stacks=name == "matmul")

    def selects(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        if len(given) != 3:
            return None
        return self.recording.arrays.chosen(self.number, value, *map(self.array, given))

    def keeps(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        if not given:
            return None
        if isinstance(given[0][0], Each):
            nodes = (node for site, _, node in given if isinstance(site, Item))
            self.containers.new(value).noted = {(i,): node for i, node in enumerate(nodes)}
            return tape.plain(self.number)
        _, original, node = given[0]
        if KINDS[type(value)] == SCALAR and KINDS[type(original)] == ARRAY and original.ndim:
            return self.containers.items(self.number, original)[0]
        if KINDS[type(value)] == SCALAR and node[NUMBER] != node[NUMBER]:  # float("-inf")
            return None
        if value is original or not SCALAR < KINDS[type(value)] < TUPLE:
            return tape.passed(node, self.number)
        if KINDS[type(value)] == ARRAY and KINDS[type(original)] == LIST and node[MARKS] & LEARNED:
            return self.recording.arrays.same(self.number, value, self.array(given[0]))
        return self.copied(original, value) if SCALAR < KINDS[type(original)] <= TUPLE else None

    def moves(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        (_, array, _), *others = given
        places, arguments = positions(array.shape), [item for _, item, _ in others]
        if name in ("reshape", "flatten", "ravel", "squeeze", "expand_dims"):
            places = places.reshape(value.shape)
        elif name == "transpose" and len(arguments) > 1:
            places = places.transpose(arguments)
        else:
            places = getattr(sys.modules["numpy"], name)(places, *arguments, **options)
        self.containers.rearranged(self.containers.box(array), value, places)
        return tape.plain(self.number)

    def draws(self, name: str, value: Any, given: list[Entry], options: Any) -> Node:
        ends = [number_of(item) for _, item, _ in given if name != "rand" and name != "random"]
        low, high = (0, *ends)[-2:] if 0 < len(ends) < 3 else (0, 1)
        return made(tape.DRAW, self.number, number_of(value), (), (low, high))

    def finds(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        """`row.index(max(row))`."""
        sought = core(given[-1][2])
        kind = {tape.MAX: tape.ARGMAX, tape.MIN: tape.ARGMIN}.get(sought[KIND])
        return made(kind, self.number, float(value), sought[tape.PARTS]) if kind else None

    def looks_up(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        if not isinstance(given[0][1], dict):
            return None
        (_, container, _), (_, key, node) = given[:2]
        return self.containers.item(self.number, container, key, value, self.trails(key, node))

    def appends(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        (_, container, _), (_, item, node) = given
        if KINDS[type(container)] == LIST:
            box = self.containers.box(container)
            box.noted = box.noted or {}
            box.noted[(len(container) - 1,)] = tape.passed(node, self.number)
            box.marks |= node[MARKS]
            if (
                box.path and KINDS[type(item)] == SCALAR and box.key is not None
            ):  # as a state's returns are collected
                self.recording.collected.add(id(container))
                self.containers.learned.add(box.root)
                self.recording.updated(self, box.root, node, counts=True)
                self.recording.tell(tape.APPEND, self, box.root, box.path, node)
            else:
                self._tell(self.number, None, given[1:])
        return None

    def fills(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        containers = (item for _, item, _ in given if KINDS[type(item)] < TUPLE)
        roots = [self.containers.box(item).root for item in containers]
        if len(roots) == 2 and roots[1] in self.containers.learned:
            self.containers.learned.add(roots[0])
            self.recording.tell(tape.COPY, self, *roots)
        return None

    def reorders(self, name: str, value: Any, given: list[Entry], options: Any) -> Node | None:
        box = self.containers.boxes.get(id(given[0][1]))
        is_row = box and box.path and box.root in self.containers.learned
        if box and is_row and value is None and KINDS[type(box.held)] != FRAME:
            self.recording.tell(tape.SHUFFLE, self, box.root)
        return None

    def ignores(self, name: str, value: Any, given: list[Entry], options: Any) -> Node:
        return tape.plain(self.number, number_of(value))


class Entered(Site):
    """The start of a function, whose parameters take over the nodes of the call's arguments."""

    slots: list[Slot]

    def enter(self, *values: Any) -> None:
        self.switch.ran()
        stack, variables = self.thread.stack, self.thread.variables
        call = stack[-1][0].parent if stack else None
        given = []
        for entry in reversed(stack):
            if entry[0].parent is not call or isinstance(entry[0], Callee):
                break
            given.append(entry)
        for slot, value in zip(reversed(self.slots), reversed(values)):
            same = [e for e in given if e[1] is value and e[2] and e[0].keyword in (None, slot[1])]
            if same:
                entry = next((each for each in same if each[0].keyword), same[0])
                given = [each for each in given if each is not entry]
                node = tape.passed(entry[2], entry[0].number)
            else:
                node = tape.passed(tape.plain(self.number, number_of(value)), self.number)
            variables[slot] = binding(value, node)
            self.recording.note_fraction(slot, node[NUMBER])


def _gym_world(environment: Any) -> tuple[str, dict[str, Any], int] | None:
    """The id, arguments and step limit of an environment that Gym or Gymnasium made."""
    libraries = {base.__module__.partition(".")[0] for base in type(environment).__mro__}
    spec = environment.spec if libraries & {"gym", "gymnasium"} else None
    if not spec:
        return None
    arguments = {
        name: [str(row) for row in value] if name == "desc" and value else value
        for name, value in getattr(spec, "kwargs", {}).items()
        if isinstance(value, (bool, int, float, str, type(None))) or name == "desc"
    }
    if schedule := getattr(spec, "kwargs", {}).get("reward_schedule"):
        arguments["reward_schedule"] = tuple(map(float, schedule))
    return str(spec.id), arguments, int(spec.max_episode_steps or 0)
