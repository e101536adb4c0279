"""A world with no run in it, drawn for a report."""

from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.world import World
from qtui.tui.drawing.axis import Scale
from qtui.tui.drawing.contents import Contents, Face, Scene, listed
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tiles import HEADINGS, draw_grid, draw_tables
from qtui.tui.drawing.tiling import margin_of
from qtui.tui.text import Line, charset

NARROWEST, WIDEST = 4, 8  # columns for a state


@dataclass
class Given(Contents):
    """A value for each state, or its chosen actions, or nothing."""

    costs: bool = False
    values: Floats | None = None  # in users' units; NaN for none
    actions: Bools | None = None  # [state, action]
    decimals: int | None = None
    counts_moves: bool = False

    def __post_init__(self) -> None:
        self.has_values, self.has_arrows = self.values is not None, self.actions is not None

    def grounds(self, states: Ints) -> Ints:
        if self.values is None:
            return super().grounds(states)
        scale = Scale.over(self.values, inverted=self.costs or self.counts_moves)
        return scale.paints(self.values[states])

    def faces(self, states: Ints) -> list[Face]:
        actions = [[]] * len(states) if self.actions is None else listed(self.actions[states])
        values = np.full(len(states), np.nan) if self.values is None else self.values[states]
        return list(map(Face, actions, values.tolist()))


def still(world: World, given: Given, width: int, widest: int = WIDEST) -> list[Line]:
    """A line for each row of a grid or of tables. Nothing for other worlds, or if too wide."""
    layout, display = world.layout, Display(is_ascii=charset.is_ascii, may_be_plain=True)
    given.action_names = world.action_names
    if isinstance(tables := world.picture, Tables) and width >= NARROWEST * (tables.shape[2] + 1):
        lines = []
        for panel in range(tables.shape[0]):
            sheet = Sheet(width, tables.shape[1] + HEADINGS + 1, display)
            draw_tables(Scene(sheet, given), tables, only=panel)
            lines += sheet.lines()
        return lines
    if not layout or len(layout.plane_names) > 1:
        return []
    (rows, columns), margin = layout.shape, margin_of(layout) + 1
    if (each := min(widest, (width - margin) // columns)) < NARROWEST:
        return []
    given.least_tile = each, 1
    sheet = Sheet(margin + each * columns, rows + 1 + bool(layout.wind), display)
    draw_grid(Scene(sheet, given), layout, 0)
    return sheet.lines()
