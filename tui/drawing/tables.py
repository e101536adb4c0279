"""A world whose states fill tables, as Blackjack's do. Each table is drawn as a grid of tiles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.layout import FLOOR, Layout
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tiles import draw_tiles
from qtui.tui.drawing.tiling import Tiling
from qtui.tui.text import fitted

HEADINGS = 2  # rows: a table's name above it, and its columns' below
WIDEST = 9  # columns for a state


def suits_tables(tables: Tables, width: int, height: int) -> bool:
    panels, rows, columns = tables.shape
    return rows + HEADINGS <= height and panels * (2 * columns + 1) + _margin(tables) <= width + 1


@dataclass(frozen=True)
class _Panels(Layout):
    """Each table is a plane. Its first row is at the bottom, as on a chart."""

    @cached_property
    def states(self) -> Ints:
        count = len(self.plane_names)
        return (
            np.arange(count * np.prod(self.shape))
            .reshape(count, *self.shape)
            .T.swapaxes(0, 1)[::-1]
        )

    def place(self, state: int) -> tuple[int, int, int]:
        panel, cell = divmod(state, self.shape[0] * self.shape[1])
        return self.shape[0] - 1 - cell // self.shape[1], cell % self.shape[1], panel


class TablesPicture:
    """The tables side by side, or `only` one of them."""

    def __init__(
        self,
        sheet: Sheet,
        world: World,
        tables: Tables,
        contents: Contents,
        overlay: Overlay,
        only: int | None = None,
    ) -> None:
        (count, rows, columns), margin = tables.shape, _margin(tables)
        layout = _Panels((FLOOR * columns,) * rows, plane_names=tuple(tables.panels.labels))
        panels = range(count) if only is None else [only]
        gap = margin if sheet.width // len(panels) - margin >= 2 * columns else 1
        across = min(((sheet.width - margin + gap) // len(panels) - gap) // columns, WIDEST)
        down = max(1, min((sheet.height - HEADINGS - 1) // rows, across // 3, 2))
        pitch, top = (
            across * columns + gap,
            1 + max(0, sheet.height - HEADINGS - 1 - rows * down) // 2,
        )
        left = margin + max(0, sheet.width - margin - pitch * count) // 2 * (only is None)
        self._tilings = [
            Tiling(layout, panel, range(rows), range(columns), across, down, left + n * pitch, top)
            for n, panel in enumerate(panels)
        ]
        for tiling in self._tilings:
            draw_tiles(sheet, tiling, world.action_names, contents, overlay)
            name = fitted(tables.panels.labels[tiling.plane], across * columns)
            sheet.write(tiling.x, top - 1, name, palette.STRONG)
            for n, label in enumerate(tables.columns.labels):
                if len(label) < across or n in (0, columns - 1):
                    x = tiling.x + n * across + (across - len(label)) // 2
                    sheet.write(x, tiling.bottom, label, palette.FAINT)
            for n, label in enumerate(
                tables.rows.labels[::-1] if gap > 1 or tiling.x == left else ()
            ):
                sheet.write(tiling.x - len(label) - 1, top + n * down, label, palette.FAINT)
        axes = f"↑ {tables.rows.name}   → {tables.columns.name}"
        sheet.centre(sheet.width // 2, top + rows * down + 1, axes, palette.FAINT)

    def state_at(self, x: int, row: int) -> int | None:
        states = (tiling.state_at(x, row) for tiling in self._tilings)
        return next((state for state in states if state is not None), None)


def _margin(tables: Tables) -> int:
    return max(map(len, tables.rows.labels)) + 2
