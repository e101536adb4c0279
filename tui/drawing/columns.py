"""A world whose states and actions are numbers, as the gambler's are: two charts of columns."""

import math

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.worlds.definition import NumberLine
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.contents import AGENT, Contents, Overlay
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.numbers import table_number

MARGIN = 5  # for the numbers up the side
LEAST_ROWS = 7


class ColumnsPicture:
    """Each state's value above, and its smallest greedy action below."""

    def __init__(
        self, sheet: Sheet, world: World, axes: NumberLine, contents: Contents, overlay: Overlay
    ) -> None:
        states, width = np.arange(world.shape[0]), max(1, sheet.width - MARGIN)
        # The first state of each column. Where several share one, it shows the highest.
        self._sheet, self._firsts = sheet, np.arange(width) * len(states) // width
        faces, places = (
            contents.faces(states),
            MARGIN + (2 * states + 1) * width // (2 * len(states)),
        )
        values = np.array([face.value for face in faces])
        actions = np.array([min(face.actions, default=math.nan) for face in faces])
        charts = [
            *[(f"value by {axes.states}", values, contents.grounds(states))] * contents.has_values,
            *[(f"smallest greedy {axes.actions}", actions, 0 * states + paints.WALL)]
            * contents.has_arrows,
        ]
        rows = (sheet.height - 2) // max(1, len(charts))
        for index, chart in enumerate(charts):
            self._chart(index * rows, rows, *chart)

        foot = rows * max(1, len(charts))
        sheet.write(MARGIN, foot, "─" * width, palette.FAINT)
        for state in np.linspace(0, states[-1], 5).round().astype(int).tolist():
            name = world.state_name(state)
            sheet.centre(min(places[state], sheet.width - len(name)), foot + 1, name, palette.FAINT)
        for marked, mark in (*overlay.marks.items(), (overlay.agent, AGENT)):
            if marked is not None:
                sheet.write(places[marked], foot, mark.sign[0], on=mark.paint)

    def state_at(self, x: int, row: int) -> int | None:
        return int(self._firsts[x - MARGIN]) if 0 <= x - MARGIN < len(self._firsts) else None

    def _chart(self, row: int, rows: int, name: str, numbers: Floats, colours: Ints) -> None:
        sheet, axis, tall = self._sheet, Axis.over(numbers, keep=[0]), 2 * (rows - 1)
        heights = np.ceil(axis.shares(np.fmax.reduceat(numbers, self._firsts)) * tall)
        ground = colours[self._firsts] if sheet.display.colours else paints.WALL
        bars = np.arange(tall)[::-1, None] < heights
        sheet.paste(MARGIN, 2 * row + 2, np.where(bars, ground, paints.PAPER))
        sheet.write(MARGIN, row, name, palette.STRONG)
        for limit, at in (axis.high, row + 1), (axis.low, row + rows - 1):
            sheet.write(0, at, table_number(limit, MARGIN - 1).rjust(MARGIN - 1), palette.FAINT)
