"""Which cell a key picks, however a table is built.

A cell is a root and a path. The path is the same for `Q[s][a]`, `Q[s, a]` and `Q.loc[s, a]`, and
for `row[a]` after `row = Q[s]`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count, product
from typing import Any

from . import tape, values
from .tape import CELL, DEPTH, LEARNED, MARKS, NAN, NUMBER, READ, Node, Trail
from .values import ARRAY, DICT, FRAME, KINDS, LIST, SCALAR, TUPLE, Labels

Path = tuple[Any, ...]
WIDEST = 256  # cells that are listed one by one: more than any table here has actions
LARGEST = 4_000_000  # numbers in an array that is followed: Taxi's P has 1,500,000
UNUSED_REFERENCES = 2  # a box's own, and that of the call that counts them


class Box:
    """What is known of one container. It holds the container, so that its id is not reused."""

    key: Any = None  # as the script gave it, to the container that holds this one
    noted: dict[Path, Node] | None = None  # where its items came from
    worked_out: Callable[[Path], Node] | None = None  # the same for an array, on demand
    within: Callable[[Path], tuple[Box, Path]] | None = None  # for a slice, the cell behind each
    marks = depth = 0  # of the array's items
    factor: Any = None  # an array that it is a multiple of, whose zeros add nothing to a sum
    follows: frozenset[int] = frozenset()  # the roots that it was made from, item by item

    def __init__(self, held: Any, root: int, path: Path = (), trails: tuple[Trail, ...] = ()):
        self.held, self.root, self.path, self.trails = held, root, path, trails


@lru_cache(16)
def positions(shape: tuple[int, ...]) -> Any:
    """An array of this shape that holds each item's own place, to be indexed as the user's was."""
    numpy = sys.modules["numpy"]
    return numpy.arange(numpy.prod(shape, dtype=int), dtype="i4").reshape(shape)


class Containers:
    def __init__(self, on_alias: Callable[[int, int, Path, Path], None]) -> None:
        self.boxes: dict[int, Box] = {}
        self.learned: set[int] = set()  # the roots into which results have been stored
        self.labels, self._roots, self._on_alias = Labels(), count(1), on_alias

    def box(self, container: Any) -> Box:
        return self.boxes.get(id(container)) or self.new(container)

    def new(self, container: Any) -> Box:
        box = self.boxes[id(container)] = Box(container, next(self._roots))
        return box

    def drop_unused(self) -> None:
        for key, box in reversed(list(self.boxes.items())):  # a result goes before its operands
            if sys.getrefcount(box.held) <= UNUSED_REFERENCES:
                self.boxes.pop(key, None)

    def path(self, container: Any, key: Any, by_position: bool = False) -> Path | None:
        """None if the key picks a slice, or a list of places."""
        kind = KINDS[type(container)]
        if kind == DICT:
            label = self.labels.of(key)
            return label if type(label) is tuple else (label,)
        if kind == FRAME and not by_position:
            keys = key if container.ndim == 2 and type(key) is tuple else (key,)
            paths = (self.path({}, each) or () for each in keys)
            return None if any(map(_is_several, keys)) else sum(paths, ())
        keys = key if isinstance(key, tuple) else (key,)
        while keys and type(keys[-1]) is slice and keys[-1] == slice(None):
            keys = keys[:-1]
        if not keys or any(map(_is_several, keys)):
            return None
        sizes = container.shape if kind in (ARRAY, FRAME) else (len(container),)
        places = tuple([int(each) % size for each, size in zip(keys, sizes)])
        if kind == FRAME:
            labels = (axis[place] for axis, place in zip(container.axes, places))
            return sum((self.path({}, label) or () for label in labels), ())
        return places

    def place(self, box: Box, key: Path) -> tuple[int, Path]:
        while box.within:
            box, key = box.within(key)
        return box.root, box.path + key

    def cell(
        self, site: int, box: Box, key: Path, number: float, trails: tuple[Trail, ...] = ()
    ) -> Node:
        """A number that was gathered from other cells, or worked out from them, stays that."""
        trails = box.trails + trails
        while box.within:
            box, key = box.within(key)
        origin = box.noted.get(key) if box.noted else box.worked_out and box.worked_out(key)
        if origin and not abs(origin[NUMBER] - number) <= 1e-5 * abs(number):
            origin = None  # it has been changed since
        if origin and origin[MARKS] & READ:
            return origin
        marks = READ | LEARNED if box.root in self.learned else READ
        detail = box.root, box.path + key, trails
        parts, depth = ((origin,), origin[DEPTH]) if origin else ((), 0)
        return CELL, site, number, parts, detail, marks, depth

    def item(
        self,
        site: int,
        container: Any,
        key: Any,
        value: Any,
        trails: tuple[Trail, ...] = (),
        indexer: str = "",
    ) -> Node:
        """The node of `container[key]`. If that is a row, its own cells are known from now on."""
        kind = KINDS[type(value)]
        path = self.path(container, key, indexer == "position")
        if KINDS[type(container)] == TUPLE:
            box = self.boxes.get(id(container))
            origin = box.noted.get(path) if box and box.noted and path else None
            return origin or tape.plain(site, values.number_of(value))
        box = self.box(container)
        axes = getattr(container, "ndim", 99)
        if path is None or (kind == ARRAY and value.ndim + len(path) > axes):
            return self._sliced(site, box, key, value, trails, indexer)
        trails = trails if len(trails) == len(path) else trails[:1] * len(path)
        if kind == SCALAR or (kind == ARRAY and not value.ndim):
            return self.cell(site, box, path, float(value), trails)
        origin = box.noted.get(path) if box.noted else None
        if origin and origin[MARKS] & READ and kind < TUPLE and self.box(value).path:
            return origin  # a row of a table, which this list only refers to
        if kind < TUPLE:
            is_column = kind == FRAME and KINDS[type(container)] == FRAME and not indexer
            self._enter(site, box, key, path, value, trails, is_column)
        marks = READ | LEARNED if box.root in self.learned else READ
        return origin or (tape.PLAIN, site, NAN, (), None, marks * (kind < TUPLE), 0)

    def items(self, site: int, container: Any) -> list[Node]:
        """The nodes of all the numbers in a container, or one node if there are too many."""
        box, found = self.box(container), list[Node]()
        if getattr(container, "size", 0) <= WIDEST or KINDS[type(container)] != ARRAY:
            for key, value in self.contents(container):
                if KINDS[type(value)] != SCALAR:
                    found += self.items(site, value) if KINDS[type(value)] <= TUPLE else ()
                else:
                    found.append(self.cell(site, box, key, float(value)))
                if len(found) > WIDEST:
                    break
            else:
                return found
        return [self.many(site, container)]

    def many(self, site: int, container: Any) -> Node:
        box = self.box(container)
        marks = READ | LEARNED if box.root in self.learned else READ
        return tape.MANY, site, NAN, (), (box.root, box.path, len(container)), marks, 0

    def contents(self, container: Any) -> Iterator[tuple[Path, Any]]:
        kind = KINDS[type(container)]
        if kind == ARRAY:
            array = values.as_array(container)
            return zip(product(*map(range, array.shape)), array.ravel().tolist())
        if kind == FRAME:
            series = container.stack() if container.ndim == 2 else container
            return ((self.path({}, key) or (), value) for key, value in series.items())
        if kind == DICT:
            return ((self.path(container, key) or (), v) for key, v in list(dict.items(container)))
        return zip(zip(count()), container)

    def rearranged(self, source: Box, result: Any, places: Any) -> Box:
        """`places` says, for each item of the result, which item of the source it is."""
        numpy, shape = sys.modules["numpy"], source.held.shape
        box = self.new(result)
        box.within = lambda key: (source, tuple(map(int, numpy.unravel_index(places[key], shape))))
        box.root, box.marks, box.depth = source.root, source.marks, source.depth + 1
        return box

    def _sliced(
        self, site: int, box: Box, key: Any, value: Any, trails: tuple[Trail, ...], indexer: str
    ) -> Node:
        container, kind = box.held, KINDS[type(box.held)]
        if kind == FRAME and container.ndim == 2 and getattr(value, "ndim", 0) == 1:
            is_row = bool(indexer) and not _is_several(key[0] if type(key) is tuple else key)
            self._enter(site, box, key, self.path({}, value.name) or (), value, trails, not is_row)
        elif kind == FRAME:
            self.new(value).within = lambda key: (box, key)
        elif kind == LIST:
            picked = range(len(container))[key]
            if 0 < len(value) <= WIDEST and KINDS[type(value[0])] == SCALAR:
                cells = (self.cell(site, box, (i,), float(x)) for i, x in zip(picked, value))
                self.new(value).noted = dict(zip(zip(count()), cells))
        elif (array := values.as_array(container)).size <= LARGEST:
            places = positions(array.shape)[key].reshape(getattr(value, "shape", ()))
            sliced = self.rearranged(box, value if places.ndim else places, places)
            sliced.trails = box.trails + trails
            if places.size == 1:
                return self.cell(site, sliced, (0,) * places.ndim, values.number_of(value))
        return tape.PLAIN, site, NAN, (), None, READ, 0

    def _enter(
        self,
        site: int,
        outer: Box,
        key: Any,
        path: Path,
        row: Any,
        trails: tuple[Trail, ...],
        is_column: bool,
    ) -> None:
        known = self.boxes.get(id(row))
        if known and not known.path and known.root in self.learned:
            return  # a whole table, which is only kept in another container
        box = self.boxes[id(row)] = Box(row, outer.root, outer.path + path, outer.trails + trails)
        box.key = key
        if is_column:
            box.within = lambda key: (outer, key + path)
        elif outer.within or outer.worked_out:
            box.within = lambda key: (outer, path + key)
            box.marks, box.depth = outer.marks, outer.depth
        if known:
            box.noted, box.worked_out = known.noted, known.worked_out
            has_moved = known.root == box.root and known.path != box.path and known.key is not None
            if has_moved and _holds(outer.held, known.key, row):
                self._on_alias(site, box.root, known.path, box.path)


def _holds(container: Any, key: Any, row: Any) -> bool:
    try:
        return values.peek(container, key) is row
    except LookupError:
        return False


def _is_several(key: Any) -> bool:
    if type(key) is int:
        return False
    kind = KINDS[type(key)]
    if kind == ARRAY:
        return bool(key.ndim)
    return kind in (LIST, FRAME) or key is None or key is ... or isinstance(key, (slice, range))
