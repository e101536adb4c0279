"""What a grid is made of: walls, ends, cliffs, wind and fences, and the numbers along its edges."""

from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Ints
from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE, START, WALL, Cell, Layout
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.faces import Contents
from qtui.tui.drawing.sheet import LIGHT, Sheet
from qtui.tui.drawing.tiling import Box, Tiling, margin_of
from qtui.tui.numbers import compact

PAINTS = {WALL: paints.WALL, GOAL: paints.GOAL, HOLE: paints.HOLE, CLIFF: paints.CLIFF}
NAMES = {GOAL: ("★", "GOAL"), HOLE: ("✕", "HOLE"), CLIFF: ("~", "CLIFF")}
TRIP = ("P", paints.REWARD, "passenger"), ("★", paints.GOAL, "destination")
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


def paint_tiles(sheet: Sheet, tiling: Tiling, grounds: Ints) -> None:
    if not tiling.gap:  # nothing else would tell plain tiles apart
        rows, columns = np.ix_(tiling.rows, tiling.columns)
        for paint, twin in (paints.BLANK, paints.BLANK_TOO), (paints.CALM, paints.CALM_TOO):
            grounds = np.where((grounds == paint) & ((rows + columns) % 2 == 1), twin, grounds)
    pixels = grounds.repeat(2 * tiling.height, axis=0).repeat(tiling.width, axis=1)
    if tiling.gap:
        _open_gaps(pixels, tiling.width, 1)
        _open_gaps(pixels.T, 2 * tiling.height, 1 if sheet.display.has_half_blocks else 2)
    sheet.paste(tiling.x, 2 * tiling.row, pixels)


def _open_gaps(pixels: Ints, pitch: int, thickness: int) -> None:
    before, after = pixels[:, pitch - 1 : -1 : pitch], pixels[:, pitch::pitch]
    between = np.where((before == after) & np.isin(after, JOINED), after, paints.PAPER)
    for line in range(thickness):
        pixels[:, pitch + line :: pitch], pixels[:, line] = between, paints.PAPER


def label_terrain(sheet: Sheet, tiling: Tiling, costs: bool, fell_at: Cell | None) -> None:
    """Ends and cliffs say what they pay. A stretch of cliff says it once."""
    layout = tiling.layout
    for row in tiling.rows:
        symbols = layout.rows[row]
        for symbol, group in groupby(tiling.columns, symbols.__getitem__):
            columns = list(group)
            if symbol == CLIFF:
                if fell_at and fell_at[0] == row and fell_at[1] in columns:  # which has its own
                    cut = columns.index(fell_at[1])
                    columns = max(columns[:cut], columns[cut + 1 :], key=len) or columns
                first, last = (tiling.box((row, columns[end])) for end in (0, -1))
                stretch = first._replace(width=last.right - first.x)
                _label_end(sheet, stretch, symbol, _paid(tiling, (row, columns[0]), costs))
            elif symbol in NAMES:
                for column in columns:
                    box, paid = tiling.box((row, column)), _paid(tiling, (row, column), costs)
                    _label_end(sheet, box, symbol, paid, layout.exits)
            elif symbol == START:
                for column in columns:
                    box = tiling.box((row, column))
                    corner = box.right - 1 - (box.width > 8 or not tiling.gap)
                    is_roomy = box.rows > 1 and box.width > 5  # or else any text will cover it
                    foot = (box.rows - 1) * (box.width > 10)  # clear of the signs at the top
                    place = (corner, box.row + foot) if is_roomy else (box.middle, box.arrow_row)
                    sheet.write(*place, "S")
    for cell in layout.fences:
        if tiling.shows(cell):
            box = tiling.box(cell)
            x, y = box.right - (not tiling.gap), 2 * box.row - 2 * tiling.gap
            sheet.fill(x, y, 1, 2 * tiling.height + tiling.gap, paints.WALL)
    for row, column, _ in layout.cell_rewards:
        if tiling.shows((row, column)) and layout.rows[row][column] not in PAINTS:
            box, paid = tiling.box((row, column)), _paid(tiling, (row, column), costs)
            text = paid if len(paid) < box.width - 2 else "r"
            sheet.write(box.right - len(text), box.row, text, on=paints.REWARD)
    _show_wind(sheet, tiling)


def show_trip(sheet: Sheet, tiling: Tiling) -> None:
    """Taxi's stops, with its passenger and destination."""
    trip = tiling.layout.trip(tiling.plane)
    for letter, cell in tiling.layout.stops.items():
        if trip and tiling.shows(cell):
            box, texts, paint = tiling.box(cell), [letter], None
            for place, (sign, own, meaning) in zip(trip, TRIP, strict=True):
                if cell == place:
                    texts, paint = [f"{sign} {letter} {meaning}", f"{sign} {letter}", sign], own
            room = box.width if box.rows > 2 else max(1, box.width // 2 - 1)
            sheet.write(box.x, box.row, next(t for t in texts if len(t) <= room), on=paint)


def _paid(tiling: Tiling, cell: Cell, costs: bool) -> str:
    paid = tiling.layout.pays(int(tiling.layout.states[*cell, tiling.plane]))
    return "" if paid is None else "+" * (paid > 0 and not costs) + compact(paid, 6)


def _label_end(sheet: Sheet, box: Box, symbol: str, amount: str, is_exit: bool = False) -> None:
    sign, name = NAMES[symbol]
    name = "EXIT" if is_exit else name
    title = name if symbol == CLIFF else f"{sign} {name}"
    if box.rows > 1:
        row = box.row + (box.rows - 2) // 2
        rows = {row: (title, name, sign), row + 1: (amount,)}
    else:
        rows = {box.row: (f"{title} {amount}", f"{sign} {amount}", f"{sign}{amount}", sign)}
        rows = {box.row: (title, name, sign)} if amount == "0" else rows
        rows = {box.row: (*rows[box.row][:-1], amount, sign)} if is_exit else rows
    for row, texts in rows.items():
        text = next((text.strip() for text in texts if len(text.strip()) <= box.width), "")
        sheet.write(box.x + (box.width - len(text)) // 2, row, text)


def _show_wind(sheet: Sheet, tiling: Tiling) -> None:
    """Its strength under each column, and in the corners of the tiles that it blows through."""
    layout = tiling.layout
    for column in tiling.columns if layout.wind else ():
        if not (strength := layout.wind[column]):
            continue
        foot = tiling.box((tiling.rows.start, column))
        varies = layout.gusts and layout.gusts[column] and foot.width > 3
        gust = f"±{layout.gusts[column]}" if varies else ""
        text = f"↑{strength}{gust}"
        text = f"wind {text}" if len(text) + 5 < foot.width else text
        sheet.write(
            foot.x, tiling.bottom, text.center(foot.width - (not tiling.gap)), on=paints.WIND
        )
        for row in tiling.rows if foot.rows > 1 and foot.width > 7 - tiling.gap else ():
            box = tiling.box((row, column))
            if layout.rows[row][column] not in PAINTS:
                sheet.write(box.x, box.row + (box.rows > 2), "↑" * min(strength, 2), LIGHT)


def number_edges(sheet: Sheet, tiling: Tiling, room: Box) -> None:
    """Row and column numbers, where there is room for them, since states are named by these."""
    margin, corner = margin_of(tiling.layout), (tiling.rows.start, tiling.columns.start)
    for row in tiling.rows if tiling.x - room.x >= margin else ():
        text = str(row).rjust(margin - 1)
        sheet.write(tiling.x - margin, tiling.box((row, corner[1])).arrow_row, text, palette.FAINT)
    every = 1 if len(str(tiling.columns[-1])) < tiling.width else 5
    for column in tiling.columns if tiling.row > room.row else ():
        if column % every == 0:
            x = tiling.box((corner[0], column)).middle
            sheet.centre(x, tiling.row - 1, str(column), palette.FAINT)
