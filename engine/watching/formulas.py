"""Unfold a value's notes into a formula: a shape that many updates share, and this one's numbers.

`messages` has the layout of both. This runs at every update, so it is one flat loop.
"""

from __future__ import annotations

from typing import Any

from .messages import GROUP, NUMBER
from .notes import Note, Notes, Settled, Span, cell_of
from .sites import ARITHMETIC, READ
from .values import number_of

LARGEST = 600  # numbers in a formula


def unfold(notes: Notes, value: Any, shape: list[Any], numbers: list[float]) -> list[Note]:
    """Add to `shape` and `numbers`, and return the notes of all that a table's value went into.

    Raises OverflowError if there is no end to it, as there is none to a running total.
    """
    traced, plain, found = notes.traced.get, notes.plain.get, []
    waiting = [value]
    while waiting:
        operand = waiting.pop()
        note = traced(id(operand))
        if note is None and type(operand) is not Settled:
            note = plain(id(operand))
            if note and note[0].number not in shape:
                shape.append(note[0].number)
                waiting += note[3][::-1]
            else:
                shape.append(NUMBER)
            numbers.append(operand if isinstance(operand, (float, int)) else number_of(operand))
            continue
        note, number = operand if note is None else (note, note[2])
        if note is None:
            shape.append(NUMBER)
            numbers.append(number)
            continue
        found.append(note)
        site, parts = note[0], note[3]
        if site.kind == READ:
            shape.append(site.number)
            numbers += number, cell_of(note)
        elif type(parts) is Span:
            shape += GROUP, site.number
            numbers += number, parts.group(), parts.bound
        elif len(numbers) > LARGEST:
            raise OverflowError
        elif site.kind == ARITHMETIC:
            shape.append(site.number)
            numbers.append(number)
            waiting += parts[::-1]
        else:
            shape += site.number, len(parts)
            numbers.append(number)
            waiting += (Settled(part, part[2]) for part in reversed(parts))
    return found
