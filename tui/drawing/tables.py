"""A world whose states fill tables, as Blackjack's do: one for each panel, side by side."""

import math

import numpy as np

from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.faces import Contents, Overlay
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tiling import Box
from qtui.tui.numbers import compact
from qtui.tui.text import Line, fitted

HEADINGS = 2  # rows: a panel's name above it, and its columns' below


def suits_tables(tables: Tables, width: int, height: int) -> bool:
    panels, rows, columns = tables.shape
    return rows + HEADINGS <= height and panels * (columns + _margin(tables)) <= width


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
    ) -> None:
        self._world, self._tables, self._contents, self._overlay = world, tables, contents, overlay
        self._sheet, (width, height) = Sheet(*size, display), size
        (panels, rows, columns), margin = tables.shape, _margin(tables)
        self._repeats_rows = width // panels - margin >= 2 * columns
        across = (
            width - (margin * panels if self._repeats_rows else margin + panels - 1)
        ) // panels
        across = min(across // columns, 9)
        down = max(1, min((height - HEADINGS - 1) // rows, across // 3))
        pitch = across * columns + (margin if self._repeats_rows else 1)
        left = margin + max(0, width - margin - pitch * panels) // 2
        top = 1 + max(0, height - HEADINGS - 1 - rows * down) // 2
        self._boxes = [
            Box(left + panel * pitch + column * across, top + (rows - 1 - row) * down, across, down)
            for panel, row, column in np.ndindex(tables.shape)
        ]

    def state_at(self, x: int, row: int) -> int | None:
        for state, box in enumerate(self._boxes):
            if box.x <= x < box.right and box.row <= row < box.row + box.rows:
                return state
        return None

    def lines(self) -> list[Line]:
        grounds = self._contents.grounds(np.arange(len(self._boxes))).tolist()
        for state, (box, paint) in enumerate(zip(self._boxes, grounds, strict=True)):
            self._sheet.fill(box.x, 2 * box.row, box.width, 2 * box.rows, paint)
            self._write(state, box)
        self._name_axes()
        return self._sheet.lines()

    def _write(self, state: int, box: Box) -> None:
        sheet, face, overlay = self._sheet, self._contents.face(state), self._overlay
        names = [self._world.action_names[action] for action in face.actions]
        initial = names[0][:1].upper() if len(names) == 1 else ""
        mark = overlay.marks.get(state)
        on = paints.AGENT if state == overlay.agent else mark.paint if mark else None
        sign = initial or ("●" if state == overlay.agent else mark.sign[0] if mark else "")
        room = box.width - 1 - (box.rows == 1 and bool(initial))
        value = compact(face.value, min(5, room)) if room >= 3 else ""
        value = face.boundary if math.isnan(face.value) else value
        x = box.x if value and box.rows == 1 else box.middle
        if sign or not (value or sheet.display.colours > 16):
            sheet.write(x, box.row, sign or "·", on=on)
        sheet.write(box.right - len(value) - (box.rows > 1), box.row + box.rows - 1, value)

    def _name_axes(self) -> None:
        sheet, tables, (_, rows, columns) = self._sheet, self._tables, self._tables.shape
        for panel, name in enumerate(tables.panels.labels):
            boxes = self._boxes[panel * rows * columns :][: rows * columns]
            first, last = boxes[0], boxes[-1]
            room, foot = last.right - first.x, first.row + first.rows
            sheet.write(first.x, last.row - 1, fitted(name, room), palette.STRONG)
            for label, box in zip(tables.columns.labels, boxes, strict=False):
                if len(label) < box.width or box in (first, boxes[columns - 1]):
                    sheet.write(box.middle - (len(label) - 1) // 2, foot, label, palette.FAINT)
            if panel == 0 or self._repeats_rows:
                for label, box in zip(tables.rows.labels, boxes[::columns], strict=True):
                    sheet.write(box.x - len(label) - 1, box.row, label, palette.FAINT)
        axes = f"↑ {tables.rows.name}   → {tables.columns.name}"
        sheet.centre(sheet.width // 2, foot + 1, axes, palette.FAINT)


def _margin(tables: Tables) -> int:
    return max(map(len, tables.rows.labels)) + 2
