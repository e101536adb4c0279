"""The lines of a help page, made from the keys themselves."""

from collections.abc import Mapping
from itertools import zip_longest

from qtui.tui import palette
from qtui.tui.screens.keys import Key, hints_of
from qtui.tui.text import Line, Span, line, padded

COLUMN_WIDTH = 37


def key_tables(groups: Mapping[str, list[Key]], width: int) -> list[Line]:
    """A table for each group, with as many side by side as fit."""
    tables = [
        [[Span(title, palette.STRONG)]]
        + [line(Span(f"{key:>9} ", palette.KEY), does) for key, does in hints_of(keys)]
        for title, keys in groups.items()
    ]
    across = max(1, min(3, len(tables), width // COLUMN_WIDTH))
    column = width if across == 1 else min(width // across, 46)
    lines: list[Line] = []
    for first in range(0, len(tables), across):
        for cells in zip_longest(*tables[first : first + across], fillvalue=line()):
            lines.append(line(*(padded(cell, column) for cell in cells)))
        lines.append([])
    return lines
