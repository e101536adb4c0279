"""A score for each pair of two settings' values, as coloured cells."""

from dataclasses import dataclass, replace

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.numbers import decimals_for, table_number
from qtui.tui.text import Line, Part, Span, columns, line, padded, width_of

WIDEST_NUMBER = 7


@dataclass(frozen=True)
class HeatMap:
    title: str
    score: str  # what the cells hold
    x_label: str
    y_label: str
    x_ticks: list[str]
    y_ticks: list[str]
    values: Floats  # [row, column]
    partial: Bools  # where a mean leaves seeds out
    scale: Axis
    more_is_better: bool  # the better end of the scale is the lighter
    best: tuple[int, int] | None  # row and column, if the best of all is in this map

    @property
    def shares(self) -> Floats:
        """How far each cell is along the scale; NaN where it has no fair place there."""
        shares = self.scale.shares(self.values).clip(0, 1)
        return np.where(self.partial, np.nan, shares if self.more_is_better else 1 - shares)

    def text(self, row: int, column: int) -> str:
        value = float(self.values[row, column])
        if np.isnan(value):
            return "–"
        decimals = min(decimals_for(self.scale[:2]), decimals_for([value]) + 1)
        return "*" * int(self.partial[row, column]) + table_number(value, WIDEST_NUMBER, decimals)

    def turned(self) -> "HeatMap":
        return replace(
            self,
            x_label=self.y_label,
            y_label=self.x_label,
            x_ticks=self.y_ticks,
            y_ticks=self.x_ticks,
            values=self.values.T,
            partial=self.partial.T,
            best=self.best[::-1] if self.best else None,
        )


def grid_lines(heat_map: HeatMap, width: int) -> list[Line]:
    """The best cell is in brackets. A map that is too wide is turned on its side."""
    grids = (_grid(each) for each in (heat_map, heat_map.turned()))
    grid = min(grids, key=lambda lines: max(width, width_of(lines[0])))
    return [padded(each, width) if width_of(each) > width else each for each in grid]


def _grid(heat_map: HeatMap) -> list[Line]:
    shares = heat_map.shares
    texts = {place: heat_map.text(*place) for place in np.ndindex(shares.shape)}
    size = max(map(len, [*texts.values(), *heat_map.x_ticks]))

    def cell(row: int, column: int) -> Span:
        text, share = texts[row, column], shares[row, column]
        style = palette.FAINT if np.isnan(share) else palette.heat(share)
        if (row, column) == heat_map.best:
            return Span(f"[{text}]".rjust(size + 2), f"bold {style}")
        return Span(f"{text} ".rjust(size + 2), style)

    names = [f"{heat_map.y_label} {tick}".strip() for tick in heat_map.y_ticks]
    ticks = "".join(f"{tick} ".rjust(size + 2) for tick in heat_map.x_ticks)
    rows: list[list[Part]] = [[Span(heat_map.x_label, palette.FAINT), Span(ticks, palette.FAINT)]]
    rows += [
        [Span(name, palette.FAINT), line(*(cell(row, each) for each in range(shares.shape[1])))]
        for row, name in enumerate(names)
    ]
    return columns(rows, "><")
