"""Numbers in a grid: exits with rewards of their own, as in Berkeley's CS188."""

import re
from collections.abc import Sequence

from qtui.engine.worlds.definition import CellReward
from qtui.engine.worlds.layout import GOAL, HOLE

_NUMBER = re.compile(r"[-+−]?(\d{1,30}([.,]\d*)?|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def value_of(cell: str) -> float:
    return float(cell.replace("−", "-").replace(",", "."))


def with_exits(
    rows: Sequence[Sequence[str]], costs: bool = False
) -> tuple[tuple[str, ...], tuple[CellReward, ...]]:
    """A number becomes a goal if it is a gain or the best there is, and otherwise a hole."""
    paid = {cell: value_of(cell) for row in rows for cell in set(row) if is_number(cell)}
    gains = {cell: -value if costs else value for cell, value in paid.items()}
    best = max(gains.values())
    kinds = {cell: GOAL if gain > 0 or gain == best else HOLE for cell, gain in gains.items()}
    symbols = [[kinds.get(cell, cell) for cell in row] for row in rows]
    exits = []
    for number, row in enumerate(rows):
        columns = 0
        for cell, symbol in zip(row, symbols[number], strict=True):
            if cell in paid:
                exits.append(CellReward((number, columns), paid[cell]))
            columns += len(symbol)  # cells beside a number may be packed: "#S.. 10"
    return tuple(map("".join, symbols)), tuple(exits)
