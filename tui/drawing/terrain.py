"""What a grid is made of: walls, ends, cliffs, wind and fences, and the numbers along its edges."""

from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Ints
from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE, WALL, Layout
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents
from qtui.tui.drawing.sheet import LIGHT, Box, Sheet
from qtui.tui.drawing.tiling import Tiling, margin_of
from qtui.tui.numbers import table_number
from qtui.tui.text import first_fitting

PAINTS = {WALL: paints.WALL, GOAL: paints.GOAL, HOLE: paints.HOLE, CLIFF: paints.CLIFF}
NAMES = {GOAL: ("★", "GOAL"), HOLE: ("✕", "HOLE")}
JOINED = (paints.WALL, paints.CLIFF)  # neighbours of one kind are one solid block


@lru_cache(maxsize=4)
def symbols_of(layout: Layout) -> NDArray[np.str_]:
    return np.array(["".join(layout.rows)]).view("U1").reshape(layout.shape)


def is_floor(symbols: NDArray[np.str_]) -> Bools:
    return ~np.isin(symbols, list(PAINTS))


def grounds_of(symbols: NDArray[np.str_], states: Ints, contents: Contents) -> Ints:
    """The paint of each cell: its own if it is no floor, or else what the contents say."""
    grounds = np.select([symbols == symbol for symbol in PAINTS], list(PAINTS.values()))
    floor = is_floor(symbols)
    grounds[floor] = contents.grounds(states[floor])
    return grounds


def payment(layout: Layout, state: int, costs: bool) -> str:
    """What a special cell pays. A goal that costs as a step does would seem to have a value."""
    paid = layout.pays(state)
    is_gain = paid is not None and (paid < 0 if costs else paid > 0)
    if not paid or (layout.symbol(state) == GOAL and not (is_gain or layout.exits)):
        return ""
    return "+" * (is_gain and not costs) + table_number(paid, 6)


def paint_tiles(sheet: Sheet, tiling: Tiling, grounds: Ints, *, taller: bool) -> None:
    """`taller` tiles take half of the gap above them, to surround large digits."""
    if not tiling.has_gaps:  # nothing else would tell plain tiles apart
        rows, columns = np.ix_(tiling.rows, tiling.columns)
        for paint, twin in (paints.BLANK, paints.BLANK_TOO), (paints.CALM, paints.CALM_TOO):
            grounds = np.where((grounds == paint) & ((rows + columns) % 2 == 1), twin, grounds)
    pixels = grounds.repeat(2 * tiling.height, axis=0).repeat(tiling.width, axis=1)
    if tiling.has_gaps:
        _open_gaps(pixels, tiling.width, 1)
        _open_gaps(pixels.T, 2 * tiling.height, 2 - (taller and tiling.height > 3))
    sheet.paste(tiling.x, 2 * tiling.row, pixels)
    states = tiling.states.repeat(tiling.height, axis=0).repeat(tiling.width, axis=1)
    sheet.link(Box(tiling.x, tiling.row, *states.shape[::-1]), states)
    for row, column in tiling.layout.fences:
        if row in tiling.rows and column in tiling.columns:
            box = tiling.box((row, column))
            x = box.right - (not tiling.has_gaps)
            sheet.fill(Box(x, box.row - tiling.has_gaps, 1, tiling.height), paints.WALL)


def _open_gaps(pixels: Ints, pitch: int, thickness: int) -> None:
    before, after = pixels[:, pitch - 1 : -1 : pitch], pixels[:, pitch::pitch]
    between = np.where((before == after) & np.isin(after, JOINED), after, paints.PAPER)
    for line in range(thickness):
        pixels[:, pitch + line :: pitch], pixels[:, line] = between, paints.PAPER


def label_cliffs(sheet: Sheet, tiling: Tiling, costs: bool, fell_at: int | None) -> None:
    """A stretch of cliff says once what it pays. The part where the agent fell says that."""
    layout = tiling.layout
    for row in tiling.states.tolist() if any(CLIFF in each for each in layout.rows) else ():
        for (symbol, fell), group in groupby(row, lambda s: (layout.symbol(s), s == fell_at)):
            states = list(group)
            first, last = tiling.box_of(states[0]), tiling.box_of(states[-1])
            if symbol == CLIFF and first and last:
                room, paid = last.right - first.x, payment(layout, states[0], costs)
                wordings = ("FELL", "✕") if fell else (f" CLIFF {paid} ", f"CLIFF {paid}", paid)
                text = first_fitting(wordings, room)
                if fell:
                    sheet.fill(first, paints.MISHAP)
                sheet.write(first.x + (room - len(text)) // 2, first.middle_row, text)


def label_walls(sheet: Sheet, tiling: Tiling) -> None:
    """Each that stands alone, since it could be taken for an empty tile."""
    walls = np.pad(symbols_of(tiling.layout)[tiling.area] == WALL, 1)
    beside = walls[:-2, 1:-1] | walls[2:, 1:-1] | walls[1:-1, :-2] | walls[1:-1, 2:]
    has_room = tiling.width > 5 and tiling.height > 1
    for down, right in np.argwhere(walls[1:-1, 1:-1] & ~beside) if has_room else ():
        box = tiling.box((tiling.rows[down], tiling.columns[right]))
        sheet.centre(box.x + box.width // 2, box.middle_row, "wall", LIGHT)


def show_wind(sheet: Sheet, tiling: Tiling) -> None:
    """Its strength, under each column."""
    layout = tiling.layout
    for column in tiling.columns if layout.wind else ():
        if strength := layout.wind[column]:
            box = tiling.box((tiling.rows.start, column))
            varies = layout.gusts and layout.gusts[column] and box.width > 3
            text = f"↑{strength}" + (f"±{layout.gusts[column]}" if varies else "")
            text = f"wind {text}" if len(text) + 5 < box.width else text
            sheet.write(box.x, tiling.bottom, text.center(box.width), on=paints.WIND)


def number_edges(sheet: Sheet, tiling: Tiling, room: Box) -> None:
    """Row and column numbers, where there is room for them, since states are named by these."""
    margin, (top, left) = margin_of(tiling.layout), (tiling.rows.start, tiling.columns.start)
    for row in tiling.rows if tiling.x - room.x >= margin - 1 else ():
        text = str(row).rjust(margin - 1)
        x = max(room.x, tiling.x - margin)
        sheet.write(x, tiling.box((row, left)).middle_row, text, palette.FAINT)
    every = 1 if len(str(tiling.columns[-1])) < tiling.width else 5
    for column in tiling.columns if tiling.tile.row > room.row else ():
        if column % every == 0:
            x = tiling.box((top, column)).x + (tiling.tile.width - (tiling.height == 1)) // 2
            sheet.centre(x, max(room.row, tiling.row - 1), str(column), palette.FAINT)
