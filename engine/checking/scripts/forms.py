"""The normal form of a write: new value = Σ weight × source.

A source is a cell of the table, a max or min over such sums, some other function of the table,
or a number that does not come from it. The weights are the derivatives of the new value.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from qtui.engine.checking.scripts.watched import Path, Store
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, MARKS, NUMBER, PARTS, SITE, Node, core

FREE, LOOSELY, LINEARLY = range(3)  # how a number depends on the table
SIGNS = {tape.ADD: (1, 1), tape.SUBTRACT: (1, -1), tape.NEGATE: (-1, -1), tape.MEAN: (1, 1)}
KEEPING, CHOOSING = (tape.PASSED, tape.ROUND, tape.WHOLE), (tape.MAX, tape.MIN)
MOST_TERMS = 2000  # a variable that feeds on itself, as an average reward does, doubles them
LINEAR = {*SIGNS, *KEEPING, *CHOOSING}


class Term(NamedTuple):
    node: Node  # as it was used, with the trail that led there
    source: Node
    number: float
    depends: int
    weight: float
    factors: tuple[Node, ...]  # that make up the weight
    use: tuple[int, int]  # the site of the operation that it enters, and as which operand
    options: tuple["Form", ...] = ()  # of a max or min
    root: int = 0  # of a cell of the table
    path: Path = ()

    def times(self, outer: "Term") -> "Term":
        factors = outer.factors + self.factors
        return self._replace(weight=self.weight * outer.weight, factors=factors)

    def has_factor(self, number: float) -> bool:
        return any(abs(factor[NUMBER] - number) < 1e-9 for factor in factors_of(*self.factors))


Form = list[Term]


@dataclass(eq=False)
class Forms:
    """For one table."""

    roots: set[int]  # the containers that it is kept in
    scratch: set[int]  # those that its values only pass through, such as a list of action values
    writer: dict[int, Store]
    is_partial: Callable[[Node], bool] = lambda cell: False  # a cell that is half way to its value
    _depends: dict[int, int] = field(default_factory=dict, init=False)
    _sizes: dict[int, int] = field(default_factory=dict, init=False)

    def of(self, node: Node) -> Form:
        return list(self._terms(node, node, 1.0, (), (node[SITE], 0)))

    def behind(self, node: Node) -> Node:
        """Past the variables and the scratch cells that it was handed through."""
        while (node := core(node))[KIND] == tape.CELL:
            root = node[DETAIL][0]
            if not (root in self.scratch or (root in self.roots and self.is_partial(node))):
                break
            writer = self.writer.get(id(node))
            node = writer.node if writer else tape.plain(node[SITE], node[NUMBER])
        return node

    def depends(self, node: Node) -> int:
        if not node[MARKS] & tape.READ:
            return FREE
        if id(node) not in self._depends:
            self._depends[id(node)] = self._dependence(self.behind(node))
        return self._depends[id(node)]

    def _dependence(self, node: Node) -> int:
        if (kind := node[KIND]) in (tape.CELL, tape.MANY):
            return LINEARLY * (node[DETAIL][0] in self.roots)
        if node[DETAIL] == tape.FORGOTTEN:
            return LOOSELY if node[MARKS] & tape.LEARNED else FREE
        parts = [self.depends(part) for part in node[PARTS]] or [FREE]
        is_linear = kind in LINEAR or (kind == tape.MULTIPLY and min(parts) < LINEARLY)
        is_linear |= kind == tape.DIVIDE and parts[-1] < LINEARLY and bool(node[PARTS][-1][NUMBER])
        return max(parts) if is_linear else min(max(parts), LOOSELY)

    def _size(self, node: Node) -> int:
        if id(node) not in self._sizes:
            parts = (self.behind(part) for part in node[PARTS] if self.depends(part))
            self._sizes[id(node)] = sum(map(self._size, parts)) or 1
        return self._sizes[id(node)]

    def _terms(
        self, used: Node, node: Node, weight: float, factors: tuple[Node, ...], use: tuple[int, int]
    ) -> Iterator[Term]:
        depends, node = self.depends(node), self.behind(node)
        kind, site, number, parts, detail, *_ = node
        if depends and self._size(node) > MOST_TERMS:
            yield Term(used, node, number, LOOSELY, weight, factors, use)
        elif depends and kind in SIGNS:
            for index, part in enumerate(parts):
                own = SIGNS[kind][side := min(index, 1)] / (len(parts) if kind == tape.MEAN else 1)
                yield from self._terms(part, part, weight * own, factors, (site, side))
        elif depends and kind in KEEPING:
            yield from self._terms(used, parts[0], weight, factors, use)
        elif depends and kind in (tape.MULTIPLY, tape.DIVIDE) and self._is_scaling(node):
            side = int(self.depends(parts[1]) > self.depends(parts[0]))
            by, part = _inverse(parts[1]) if kind == tape.DIVIDE else parts[1 - side], parts[side]
            yield from self._terms(part, part, weight * by[NUMBER], (*factors, by), (site, side))
        elif depends and kind == tape.CELL:
            yield Term(used, node, number, depends, weight, factors, use, (), *detail[:2])
        else:
            options = tuple(self._options(node)) if depends and kind in CHOOSING else ()
            yield Term(used, node, number, depends, weight, factors, use, options)

    def _is_scaling(self, node: Node) -> bool:
        is_by_free = not self.depends(node[PARTS][1]) and node[PARTS][1][NUMBER]
        has_free = node[KIND] == tape.MULTIPLY and not self.depends(node[PARTS][0])
        return self.depends(node) == LINEARLY or bool(is_by_free or has_free)

    def _options(self, pick: Node) -> Iterator[Form]:
        for part in pick[PARTS]:
            inner = self.behind(part)
            yield from self._options(inner) if inner[KIND] == pick[KIND] else [self.of(part)]


def _inverse(node: Node) -> Node:
    return tape.made(tape.FUNCTION, node[SITE], 1 / node[NUMBER], ())


def value_of(form: Iterable[Term]) -> float:
    return sum(term.weight * term.number for term in form if term.weight)


def cells_in(form: Form) -> list[Term]:
    inner = (cell for term in form for option in term.options for cell in cells_in(option))
    return [*(term for term in form if term.root), *inner]


def factors_of(*nodes: Node) -> Iterator[Node]:
    """`α * γ * x` has three, however it is bracketed."""
    for node in map(core, nodes):
        if node[KIND] == tape.MULTIPLY and node[PARTS]:
            yield from factors_of(*node[PARTS])
        elif node[KIND] == tape.DIVIDE and node[PARTS] and node[PARTS][1][NUMBER]:
            yield from factors_of(node[PARTS][0], _inverse(node[PARTS][1]))
        else:
            yield node
