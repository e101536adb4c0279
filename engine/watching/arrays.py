"""Arithmetic on whole arrays, as the arithmetic of their items.

An item's node is made only when it is asked for, so `(R + γ * P @ V).max(0)` reaches qtui as the
same sums that a loop would have made.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from math import prod
from string import ascii_letters
from typing import Any, NamedTuple

from . import tape
from .containers import LARGEST, Box, Containers, Path
from .tape import MARKS, NAN, NUMBER, Node, made
from .values import ARRAY, KINDS, SCALAR, as_array, number_of

COPIED = 100_000  # numbers. A larger array is a model, which does not change
DEEPEST = 24  # operations in a row, beyond which an array is a running total
DENSE = 8  # terms of a sum that are listed even if their chance is 0


class Operand(NamedTuple):
    values: Any  # as they were when it was used
    at: Callable[[Path], Node]
    box: Box | None = None

    def broadcast(self, key: Path) -> Node:
        shape = self.values.shape
        return self.at(tuple([i % size for i, size in zip(key[len(key) - len(shape) :], shape)]))


class Arrays:
    def __init__(self, containers: Containers, spend: Callable[[int], None]) -> None:
        self._containers, self._spend = containers, spend

    def operand(self, site: int, value: Any, node: Node) -> Operand:
        numpy, containers = sys.modules["numpy"], self._containers
        if node and (KINDS[type(value)] == SCALAR or node[NUMBER] == number_of(value)):
            return Operand(numpy.full(getattr(value, "shape", ()), node[NUMBER]), lambda key: node)
        box = containers.box(value)
        if KINDS[type(value)] != ARRAY:
            items = list(containers.contents(value))
            values = numpy.array([item for _, item in items], float)
            if values.ndim > 1:
                rows = [self.operand(site, row, node) for _, row in items]
                return Operand(values, lambda key: rows[key[0]].at(key[1:]), box)
            nodes = [containers.cell(site, box, key, float(item)) for key, item in items]
            return Operand(values, lambda key: nodes[key[0]], box)
        values = as_array(value)
        if values.size > LARGEST or box.depth > DEEPEST:
            raise OverflowError
        values = values.copy() if values.size <= COPIED else values
        self._spend(values.size // 200)  # copying 200 numbers takes as long as one hook
        return Operand(values, lambda key: containers.cell(site, box, key, float(values[key])), box)

    def combined(self, kind: str, site: int, result: Any, operands: Sequence[Operand]) -> Node:
        """Item by item, as `a + b` and `np.maximum(a, b)` work."""

        def item(key: Path, number: float) -> Node:
            return made(kind, site, number, tuple([each.broadcast(key) for each in operands]))

        node = self._result(site, result, item, operands, kind in (tape.MULTIPLY, tape.DIVIDE))
        if box := self._containers.boxes.get(id(result)):
            boxes = [each.box for each in operands if each.box and not each.box.within]
            box.follows = frozenset().union(*(each.follows or {each.root} for each in boxes))
            box.factor = self._model(operands)[1] if kind == tape.MULTIPLY else None
        return node

    def chosen(self, site: int, result: Any, test: Operand, yes: Operand, no: Operand) -> Node:
        def item(key: Path, number: float) -> Node:
            return (yes if test.broadcast(key)[NUMBER] else no).broadcast(key)

        return self._result(site, result, item, (yes, no))

    def same(self, site: int, result: Any, source: Operand) -> Node:
        return self._result(site, result, lambda key, number: source.at(key), [source])

    def reduced(self, kind: str, site: int, result: Any, source: Operand, axis: Any) -> Node:
        shape = source.values.shape
        axes = range(len(shape)) if axis is None else axis if type(axis) is tuple else (axis,)
        gone = {each % len(shape) for each in axes}
        letters = ascii_letters[: len(shape)]
        in_their_place = "1" * (result.ndim == len(shape))
        kept = "".join(in_their_place if i in gone else c for i, c in enumerate(letters))
        return self.contracted(site, result, [source], [letters], kept, kind)

    def dot(self, site: int, result: Any, left: Operand, right: Operand, stacks: bool) -> Node:
        """`stacks` is whether leading axes are matched, as `@` does and `np.dot` does not."""
        m, n = left.values.ndim, right.values.ndim
        if not (m and n):
            return self.combined(tape.MULTIPLY, site, result, (left, right))
        a, b = "abcdef"[: m - 1], "uvwxyz"[: max(n - 2, 0)]
        b = a[-1 - len(b) : -1] if stacks and m >= n > 2 else b
        column = "j" * (n > 1)
        kept = a + "".join(letter for letter in b if letter not in a) + column
        return self.contracted(site, result, (left, right), (a + "k", b + "k" + column), kept)

    def contracted(
        self,
        site: int,
        result: Any,
        operands: Sequence[Operand],
        letters: Sequence[str],
        kept: str,
        kind: str = tape.ADD,
    ) -> Node:
        """As `np.einsum` sums products over the axes that are not kept."""
        shapes = (each.values.shape for each in operands)
        sizes = {c: size for own, shape in zip(letters, shapes) for c, size in zip(own, shape)}
        summed = [letter for letter in sizes if letter not in kept]
        index, factor = self._model(operands)
        is_sparse = kind == tape.ADD and prod(map(sizes.get, summed)) > DENSE  # type: ignore[arg-type]
        is_sparse &= factor is not None and set(summed) <= set(letters[index])
        is_sparse &= len(operands) > 1 or factor is not operands[0].values

        def item(key: Path, number: float) -> Node:
            at = dict(zip(kept, key))
            order, places = summed, product(*(range(sizes[letter]) for letter in summed))
            if is_sparse:
                order = [letter for letter in letters[index] if letter in summed]
                whole = sys.modules["numpy"].broadcast_to(factor, operands[index].values.shape)
                live = whole[tuple(at.get(letter, slice(None)) for letter in letters[index])]
                places = zip(*(axis.tolist() for axis in live.nonzero()))  # type: ignore[assignment]
            terms = []
            for place in places:
                at.update(zip(order, place))
                keys = (tuple([at[letter] for letter in own]) for own in letters)
                term, *others = [each.at(key) for each, key in zip(operands, keys)]
                for other in others:
                    term = made(tape.MULTIPLY, site, term[NUMBER] * other[NUMBER], (term, other))
                terms.append(term)
            self._spend(4 * len(terms))
            return made(kind, site, number, tuple(terms))

        return self._result(site, result, item, operands, len(operands) > 1)

    def _model(self, operands: Sequence[Operand]) -> tuple[int, Any]:
        """Which operand holds chances rather than learned values, and those chances."""

        def axes(index: int) -> int:
            box = operands[index].box
            if box and box.factor is not None:
                return box.factor.ndim + 1  # type: ignore[no-any-return]
            if not box or box.marks or box.root in self._containers.learned:
                return -1
            return operands[index].values.ndim + len(box.path)  # type: ignore[no-any-return]

        best = max(range(len(operands)), key=axes)
        box = operands[best].box
        if not box or axes(best) < 0:
            return best, None
        return best, operands[best].values if box.factor is None else box.factor

    def _result(
        self,
        site: int,
        result: Any,
        item: Callable[[Path, float], Node],
        operands: Sequence[Operand],
        weighs: bool = False,
    ) -> Node:
        if KINDS[type(result)] == SCALAR or not result.ndim:
            return item((), number_of(result))
        values = as_array(result)
        values = values.copy() if values.size <= COPIED else values
        box = self._containers.new(result)
        box.worked_out = cache(lambda key: item(key, float(values[key])))
        box.marks = tape.READ | tape.WEIGHED * weighs
        for each in operands:
            box.marks |= each.box.marks if each.box else each.at(())[MARKS]
            box.depth = max(box.depth, each.box.depth + 1 if each.box else 0)
        if values.size == 1:
            return box.worked_out((0,) * values.ndim)
        return tape.PLAIN, site, NAN, (), None, box.marks, 0
