"""A formula: one way in which a line made its value, as a tree of terms over columns of numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.scripts.watched import Site, Watched
from qtui.engine.watching import messages, sites, spellings

CLOCK, TABLE, CELL, BEFORE, AFTER, LAST_ROW, NUMBERS = range(7)  # the columns of a formula's rows
TRACE = re.compile(r"(?i)_?(e|z|et|.*trace.*|.*elig.*)")


class Kind(Enum):
    NUMBER = "a value of unknown origin"
    CELL = "a value read from a container"
    GROUP = "a max or the like, over cells"
    ARITHMETIC = "a sum or product"
    CALL = "a function of other terms"


@dataclass(eq=False)
class Term:
    kind: Kind
    column: int  # of its value. A cell's or group's number is in the next, and a bound after that
    text: str  # as it is written where it is used
    used_at: Site
    slot: tuple[Site, int]  # which operand of which expression it is, in any formula
    site: Site  # where it was worked out; for a NUMBER, where it is used
    parts: list["Term"] = field(default_factory=list)

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @cached_property
    def name(self) -> str:
        """`gamma` for `self.gamma`, `params['gamma']` or `float(gamma)`; `R` for `R[s, a]`."""
        text = re.sub(r"^(float|int)\((.*)\)$", r"\2", self.text)
        if quoted := re.search(r"\['(\w+)'\]$", text):
            return quoted[1]
        return re.split(r"[\[(]", text)[0].rpartition(".")[2]

    @property
    def is_literal(self) -> bool:
        return bool(re.fullmatch(r"-?[\d.]+(e-?\d+)?", self.text))


@dataclass(frozen=True, eq=False)
class Formula:
    store: Site
    store_number: int
    root: Term
    rows: Floats

    @cached_property
    def terms(self) -> list[Term]:
        return list(self.root.walk())

    @property
    def has_factor_by_cell(self) -> bool:
        """Whether it reads like `Q + α * δ * E`, with δ worked out once."""
        tree = self.root.site.detail if self.root.kind == Kind.ARITHMETIC else None
        return (isinstance(tree, tuple) and tree[:2] == ("+", 0) and _factors(tree[2]) >= 3) or any(
            TRACE.fullmatch(part.name) for part in self.root.parts
        )


def formulas_of(watched: Watched) -> list[Formula]:
    found = []
    for (kind, *shape), rows in watched.streams.items():
        if kind == messages.UPDATES:
            store = watched.sites[shape[0]]
            text = store.text.partition("= ")[2]
            root = _Shape(watched.sites, shape[1:]).term(text, store, 0)
            found.append(Formula(store, shape[0], root, rows))
    return found


class _Shape:
    """Reads the layout that `watching.messages` describes."""

    def __init__(self, known: dict[int, Site], shape: list[int]) -> None:
        self._sites, self._shape, self._column = known, iter(shape), NUMBERS

    def term(self, text: str, used_at: Site, place: int) -> Term:
        number = next(self._shape)
        if number == messages.NUMBER:
            kind, site = Kind.NUMBER, used_at
        elif number == messages.GROUP:
            kind, site = Kind.GROUP, self._sites[next(self._shape)]
        else:
            site = self._sites[number]
            kind = {sites.READ: Kind.CELL, sites.CALL: Kind.CALL}.get(site.kind, Kind.ARITHMETIC)
        term = Term(kind, self._column, text, used_at, (used_at, place), site)
        self._column += {Kind.CELL: 2, Kind.GROUP: 3}.get(kind, 1)
        if kind == Kind.ARITHMETIC:
            term.parts = [self.term(part, site, index) for index, part in enumerate(site.parts)]
        elif kind == Kind.CALL:
            term.parts = [self.term(text, site, 0) for _ in range(next(self._shape))]
            for part in term.parts:
                if site.detail == spellings.SUM:
                    part.text = part.site.text
                else:
                    part.slot = term.slot
        return term


def weights(root: Term, rows: Floats) -> dict[Term, Floats]:
    """How much the value grows with each term. The old value's weight is 1 − α, and so on."""
    found: dict[Term, Floats] = {}

    def spread(term: Term, weight: Floats) -> None:
        found[term] = weight
        if term.kind == Kind.ARITHMETIC:
            values = [rows[:, part.column] for part in term.parts]
            for index, share in _shares(term.site.detail, values, weight):
                spread(term.parts[index], share)
        else:
            for part in term.parts:
                spread(part, weight)

    spread(root, np.ones(len(rows)))
    return found


def td_error(term: Term, rows: Floats, reads: list[Term]) -> tuple[Term, Floats]:
    """δ in `Q + α * δ * E`, as a term of its own; and the rows, with a column for its value."""

    def holds_read(tree: Any) -> bool:
        return any(each in reads for i in operands_in(tree) for each in term.parts[i].walk())

    if term.kind != Kind.ARITHMETIC:
        return term, rows
    tree = term.site.detail
    if tree[:2] == ("+", 0) and term.parts[0].kind in (Kind.CELL, Kind.NUMBER):
        tree = tree[2] if term.column == NUMBERS else tree
    while isinstance(tree, tuple) and tree[0] in "*/":
        tree = tree[1] if holds_read(tree[1]) else tree[2]
    if isinstance(tree, int):
        return td_error(term.parts[tree], rows, reads)
    if tree is term.site.detail:
        return term, rows
    used = operands_in(tree)
    value = _value(tree, [rows[:, part.column] for part in term.parts])
    site = term.site._replace(detail=_shifted(tree, used[0]))
    inner = replace(term, column=rows.shape[1], site=site, parts=[term.parts[i] for i in used])
    return inner, np.column_stack([rows, value])


def operands_in(tree: Any) -> list[int]:
    return [tree] if isinstance(tree, int) else [i for part in tree[1:] for i in operands_in(part)]


def _shifted(tree: Any, by: int) -> Any:
    return tree - by if isinstance(tree, int) else (tree[0], *(_shifted(t, by) for t in tree[1:]))


def without(root: Term, rows: Floats, dropped: set[Term]) -> Floats:
    """The value that it would have had if these terms were 0, and nothing were rounded."""
    if root in dropped:
        return np.zeros(len(rows))
    if not any(term in dropped for term in root.walk()):
        return rows[:, root.column]
    values = [without(part, rows, dropped) for part in root.parts]
    return _value(root.site.detail, values) if root.kind == Kind.ARITHMETIC else np.sum(values, 0)


def _factors(tree: Any) -> int:
    return (
        _factors(tree[1]) + _factors(tree[2]) if isinstance(tree, tuple) and tree[0] == "*" else 1
    )


def _value(tree: Any, values: list[Floats]) -> Floats:
    if isinstance(tree, int):
        return values[tree]
    operation = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
    parts = [_value(part, values) for part in tree[1:]]
    return -parts[0] if tree[0] == "neg" else np.asarray(operation[tree[0]](*parts))


def _shares(tree: Any, values: list[Floats], weight: Floats) -> Iterator[tuple[int, Floats]]:
    """The chain rule, down one expression."""
    if isinstance(tree, int):
        yield tree, weight
    elif tree[0] == "neg":
        yield from _shares(tree[1], values, -weight)
    else:
        sign, left, right = tree
        if sign in "+-":
            shares = weight, weight if sign == "+" else -weight
        else:
            a, b = _value(left, values), _value(right, values)
            shares = (weight * b, weight * a) if sign == "*" else (weight / b, -weight * a / b**2)
        yield from _shares(left, values, shares[0])
        yield from _shares(right, values, shares[1])
