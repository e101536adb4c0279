"""A world whose states fill tables, as Blackjack's do. Each table is drawn as a grid of tiles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.layout import FLOOR, Layout
from qtui.tui import palette
from qtui.tui.drawing.contents import Scene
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
        tables = np.arange(len(self.plane_names) * np.prod(self.shape)).reshape(-1, *self.shape)
        return tables.transpose(1, 2, 0)[::-1]

    def place(self, state: int) -> tuple[int, int, int]:
        panel, cell = divmod(state, self.shape[0] * self.shape[1])
        return self.shape[0] - 1 - cell // self.shape[1], cell % self.shape[1], panel


def draw_tables(scene: Scene, tables: Tables, only: int | None = None) -> None:
    """The tables side by side, or `only` one of them."""
    sheet, (count, rows, columns), margin = scene.sheet, tables.shape, _margin(tables)
    layout = _Panels((FLOOR * columns,) * rows, plane_names=tuple(tables.panels.labels))
    panels = range(count) if only is None else [only]
    gap = margin if sheet.width // len(panels) - margin >= 2 * columns else 1
    across = min(((sheet.width - margin + gap) // len(panels) - gap) // columns, WIDEST)
    down = max(1, min((sheet.height - HEADINGS - 1) // rows, across // 3, 2))
    top, pitch = 1 + max(0, sheet.height - HEADINGS - 1 - rows * down) // 2, across * columns + gap
    left, foot = margin + max(0, sheet.width - margin - pitch * count) // 2, top + rows * down
    for x, panel in zip(range(left, sheet.width, pitch), panels, strict=False):
        draw_tiles(scene, Tiling(layout, panel, range(rows), range(columns), across, down, x, top))
        sheet.write(x, top - 1, fitted(tables.panels.labels[panel], pitch - gap), palette.STRONG)
        for n, label in enumerate(tables.columns.labels):
            label_x = x + n * across + (across - len(label)) // 2
            sheet.write(label_x, foot, label * (len(label) <= across or not n), palette.FAINT)
        for n, label in enumerate(tables.rows.labels[::-1] if gap > 1 or x == left else ()):
            sheet.write(x - len(label) - 1, top + n * down, label, palette.FAINT)
    axes = f"↑ {tables.rows.name}   → {tables.columns.name}"
    sheet.centre(sheet.width // 2, foot + 1, axes, palette.FAINT)


def _margin(tables: Tables) -> int:
    return max(map(len, tables.rows.labels)) + 2
