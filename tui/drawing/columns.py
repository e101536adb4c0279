"""A world whose states and actions are numbers, as the gambler's are: two charts of columns."""

import math

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.worlds.definition import NumberLine
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.numbers import compact
from qtui.tui.text import Line

MARGIN = 5  # for the numbers up the side
LEAST_ROWS = 7


class ColumnsPicture:
    """Each state's value above, and its smallest greedy action below."""

    def __init__(
        self,
        world: World,
        axes: NumberLine,
        contents: Contents,
        overlay: Overlay,
        size: tuple[int, int],
        display: Display,
    ) -> None:
        self._world, self._axes, self._contents, self._overlay = world, axes, contents, overlay
        self._sheet, count = Sheet(*size, display), world.shape[0]
        self._width = max(1, size[0] - MARGIN)
        # The first state of each column. Where several share one, it shows the highest.
        self._firsts = np.arange(self._width) * count // self._width

    def state_at(self, x: int, row: int) -> int | None:
        return int(self._firsts[x - MARGIN]) if 0 <= x - MARGIN < self._width else None

    def lines(self) -> list[Line]:
        sheet, world, states = self._sheet, self._world, np.arange(self._world.shape[0])
        faces = self._contents.faces(states)
        values = np.array([face.value for face in faces])
        actions = np.array([min(face.actions, default=math.nan) for face in faces])
        charts = [(f"value by {self._axes.states}", values, self._contents.grounds(states))] * (
            not np.isnan(values).all()
        )
        if self._contents.has_arrows:
            name = f"smallest greedy {self._axes.actions}"
            charts.append((name, actions, np.full(len(states), paints.UPDATED)))
        each = (sheet.height - 2) // max(1, len(charts))
        for index, (name, numbers, colours) in enumerate(charts):
            self._chart(index * each, each, name, numbers, colours)

        foot = each * max(1, len(charts))
        for state in np.linspace(0, states[-1], 5).round().astype(int).tolist():
            name = world.state_name(state)
            x = min(self._x(state) - len(name) // 2, sheet.width - len(name))
            sheet.write(x, foot + 1, name, palette.FAINT)
        sheet.write(MARGIN, foot, "─" * self._width, palette.FAINT)
        for state, mark in self._overlay.marks.items():
            sheet.write(self._x(state), foot, mark.sign[0], on=mark.paint)
        if (agent := self._overlay.agent) is not None:
            sheet.write(self._x(agent), foot, "●", on=paints.AGENT)
        return sheet.lines()

    def _x(self, state: int) -> int:
        return MARGIN + (2 * state + 1) * self._width // (2 * self._world.shape[0])

    def _chart(self, row: int, rows: int, name: str, numbers: Floats, colours: Ints) -> None:
        sheet, known = self._sheet, np.where(np.isfinite(numbers), numbers, np.nan)
        low, high = np.fmin.reduce(known, initial=0.0), np.fmax.reduce(known, initial=0.0)
        tall, highest = 2 * (rows - 1), np.fmax.reduceat(known, self._firsts)
        heights = np.ceil(np.nan_to_num((highest - low) / (high - low or 1.0)) * tall)
        bars = np.arange(tall)[::-1, None] < heights
        ground = colours[self._firsts] if sheet.display.colours else paints.WHITE
        sheet.paste(MARGIN, 2 * row + 2, np.where(bars, ground, paints.PAPER))
        sheet.write(MARGIN, row, name, palette.STRONG)
        for limit, at in (high, row + 1), (low, row + rows - 1):
            sheet.write(0, at, compact(float(limit), MARGIN - 1).rjust(MARGIN - 1), palette.FAINT)
