"""Unfold a value's notes into a formula: a shape that many updates share, and this one's numbers.

`messages` has the layout of both.
"""

from __future__ import annotations

from typing import Any

from . import sites
from .messages import GROUP, NUMBER
from .notes import Note, Notes, Settled, Span, cell_of
from .tables import Table
from .values import number_of

LARGEST = 600  # numbers in a formula
PLAIN_DEPTH = 2  # how far arithmetic that involves no table is unfolded


class Formula:
    """Raises OverflowError if it has no end, as a running total has not."""

    __slots__ = "_plain", "_traced", "cells", "numbers", "operands", "shape", "spans", "table"

    def __init__(self, notes: Notes, table: Table, value: Any, numbers: list[float]) -> None:
        self.shape: list[int] = []
        self.numbers, self.table = numbers, table
        self.cells: list[int] = []  # those of `table` that it reads
        self.spans = 0  # how many groups of them
        self.operands = 0  # of the sums that a table's value goes into
        self._traced, self._plain = notes.traced, notes.plain
        self._add((value,), 0)

    def _add(self, operands: tuple[Any, ...], depth: int) -> None:
        shape, numbers, traced = self.shape, self.numbers, self._traced
        for operand in operands:
            note = traced.get(id(operand))
            if note is None:
                kind = type(operand)
                if kind is Settled:
                    note, operand = operand
                elif (
                    depth < PLAIN_DEPTH
                    and (plain := self._plain.get(id(operand)))
                    and plain[0].number not in shape
                ):
                    shape.append(plain[0].number)
                    numbers.append(operand)
                    self._add(plain[3], depth + 1)
                    continue
                if note is None:
                    shape.append(NUMBER)
                    numbers.append(operand if kind is float else number_of(operand))
                    continue
            self._add_note(note)

    def _add_note(self, note: Note) -> None:
        site, _, number, parts = note
        if site.kind == sites.READ:
            cell = cell_of(note)
            self.shape.append(site.number)
            self.numbers += number, cell
            if parts[0] is self.table:
                self.cells.append(cell)
        elif type(parts) is Span:
            self.shape += GROUP, site.number
            self.numbers += number, parts.group(), parts.bound
            self.spans += parts.table is self.table
        elif len(self.numbers) > LARGEST:
            raise OverflowError
        elif site.kind == sites.ARITHMETIC:
            self.shape.append(site.number)
            self.numbers.append(number)
            self.operands += len(parts)
            self._add(parts, 0)
        else:
            self.shape += site.number, len(parts)
            self.numbers.append(number)
            for part in parts:
                self._add_note(part)
