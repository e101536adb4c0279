"""A world whose states fill tables, as Blackjack's do: one for each panel, side by side."""

import math
from collections.abc import Sequence

import numpy as np

from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import AGENT, Contents, Face, Overlay
from qtui.tui.drawing.paints import Display, Paint
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tiling import Box
from qtui.tui.numbers import table_number
from qtui.tui.text import Line, fitted

HEADINGS = 2  # rows: a panel's name above it, and its columns' below
WIDEST = 9  # columns for a state


def suits_tables(tables: Tables, width: int, height: int) -> bool:
    panels, rows, columns = tables.shape
    return rows + HEADINGS <= height and panels * (columns + _margin(tables)) <= width


def action_paint(world: World, actions: Sequence[int]) -> Paint:
    """Actions that are no moves have no arrows, so a policy gives each a colour."""
    share = 0.15 + 0.8 * actions[0] / max(1, world.shape[1] - 1) if len(actions) == 1 else math.nan
    return int(paints.heat(np.array(share)))


class TablesPicture:
    """The first row is at the bottom, as on a chart."""

    def __init__(
        self,
        world: World,
        tables: Tables,
        contents: Contents,
        overlay: Overlay,
        size: tuple[int, int],
        display: Display,
        only: int | None = None,  # one panel
    ) -> None:
        self._world, self._tables, self._contents, self._overlay = world, tables, contents, overlay
        self._sheet, (width, height) = Sheet(*size, display), size
        self._panels = range(tables.shape[0]) if only is None else range(only, only + 1)
        count, (_, rows, columns), margin = len(self._panels), tables.shape, _margin(tables)
        self._repeats_rows = width // count - margin >= 2 * columns
        gap = margin if self._repeats_rows else 1
        across = min((width - margin - gap * (count - 1)) // count // columns, WIDEST)
        down = max(1, min((height - HEADINGS - 1) // rows, across // 3))
        pitch = across * columns + gap
        left = margin + max(0, width - margin - pitch * count) // 2 * (only is None)
        top = 1 + max(0, height - HEADINGS - 1 - rows * down) // 2
        first = self._panels.start * rows * columns
        self._boxes = {
            state: Box(left + n * pitch + x * across, top + (rows - 1 - y) * down, across, down)
            for state, (n, y, x) in enumerate(np.ndindex(count, rows, columns), first)
        }

    def state_at(self, x: int, row: int) -> int | None:
        for state, box in self._boxes.items():
            if box.x <= x < box.right and box.row <= row < box.row + box.rows:
                return state
        return None

    def lines(self) -> list[Line]:
        contents, states = self._contents, np.array(list(self._boxes))
        is_policy = contents.has_arrows and not contents.has_values
        shown = self._boxes.items(), contents.faces(states), contents.grounds(states).tolist()
        for (state, box), face, paint in zip(*shown, strict=True):
            ground = action_paint(self._world, face.actions) if is_policy else paint
            self._sheet.fill(box.x, 2 * box.row, box.width, 2 * box.rows, ground)
            self._write(state, box, face)
        self._name_axes()
        return self._sheet.lines()

    def _write(self, state: int, box: Box, face: Face) -> None:
        """The greedy action on the left or above, and the value on the right or below."""
        sheet, contents = self._sheet, self._contents
        mark = AGENT if state == self._overlay.agent else self._overlay.marks.get(state)
        name = "".join(self._world.action_names[action] for action in face.actions[:1])
        shares_row = contents.has_values and box.rows == 1
        sign = name if len(name) < box.width > 5 and not shares_row else name[:1].upper()
        sign = sign or (mark.sign[0] if mark and not shares_row else "")
        room = min(7, box.width - 1 - (shares_row and contents.has_arrows))
        has_value = room >= 3 and not math.isnan(face.value)
        value = table_number(face.value, room, contents.decimals) if has_value else face.corner
        if mark:
            sheet.fill(box.x, 2 * box.row, box.width, 2, mark.paint)
        if sign or not (value or sheet.display.colours > 16):
            x = box.x + 1 if shares_row and room >= 3 else box.middle - (len(sign) - 1) // 2
            sheet.write(x, box.row, sign or "·")
        sheet.write(box.right - len(value) - (box.rows > 1), box.row + box.rows - 1, value)

    def _name_axes(self) -> None:
        sheet, tables, (_, rows, columns) = self._sheet, self._tables, self._tables.shape
        for panel in self._panels:
            boxes = [self._boxes[panel * rows * columns + n] for n in range(rows * columns)]
            first, last = boxes[0], boxes[-1]
            room, foot = last.right - first.x, first.row + first.rows
            name = fitted(tables.panels.labels[panel], room)
            sheet.write(first.x, last.row - 1, name, palette.STRONG)
            for label, box in zip(tables.columns.labels, boxes, strict=False):
                if len(label) < box.width or box in (first, boxes[columns - 1]):
                    sheet.write(box.middle - (len(label) - 1) // 2, foot, label, palette.FAINT)
            if panel == self._panels.start or self._repeats_rows:
                for label, box in zip(tables.rows.labels, boxes[::columns], strict=True):
                    sheet.write(box.x - len(label) - 1, box.row, label, palette.FAINT)
        axes = f"↑ {tables.rows.name}   → {tables.columns.name}"
        sheet.centre(sheet.width // 2, foot + 1, axes, palette.FAINT)


def _margin(tables: Tables) -> int:
    return max(map(len, tables.rows.labels)) + 2
