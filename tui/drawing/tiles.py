"""Tiles that fill their room: a grid, with a small map if it cannot all show, or tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, pairwise, product

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Ints
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.layout import CLIFF, FLOOR, GOAL, HOLE, WALL, Layout
from qtui.engine.worlds.moves import DIRECTIONS, MOVES
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents, Scene, Way
from qtui.tui.drawing.sheet import LIGHT, Box, Sheet
from qtui.tui.drawing.tile import ARROWS, TileWriter
from qtui.tui.drawing.tiling import Tiling, margin_of, payment, symbols_of, tiling_of
from qtui.tui.text import first_fitting, fitted

NARROWEST_CLOSE_UP, NARROWEST_PAIR = 21, 36  # columns
SMALL = 60  # cells; so small a grid needs no map of itself
RING_FROM = 1000  # pixels; among so many, the agent's one is easy to miss
PAINTS = {WALL: paints.WALL, GOAL: paints.GOAL, HOLE: paints.HOLE, CLIFF: paints.CLIFF}
JOINED = (paints.WALL, paints.CLIFF)  # neighbours of one kind are one solid block
HEADINGS = 2  # rows: a table's name above it, and its columns' below
WIDEST_IN_TABLE = 9  # columns for a state


def draw_grid(scene: Scene, layout: Layout, centre: int, last: Tiling | None = None) -> TileWriter:
    """If only a part fits, it is the one near `centre`, and it moves little from the `last`."""
    room = Box(0, 0, scene.sheet.width, scene.sheet.height)
    tiling = tiling_of(layout, centre, room, scene.contents, last)
    shows_little = max(2 * tiling.states.size, SMALL) < layout.shape[0] * layout.shape[1]
    if room.width >= NARROWEST_PAIR and shows_little:
        most = min(room.width - NARROWEST_CLOSE_UP, max(room.width // 2, layout.shape[1]))
        left = _draw_minimap(scene, layout, tiling.plane, most) + 2
        room = room._replace(x=left, width=room.width - left)
        tiling = tiling_of(layout, centre, room, scene.contents, last, magnified=True)
    _number_edges(scene.sheet, tiling, room)
    return draw_tiles(scene, tiling)


def draw_tiles(scene: Scene, tiling: Tiling) -> TileWriter:
    sheet, contents, overlay = scene
    symbols = tiling.symbols
    grounds = _grounds_of(symbols, tiling.states, contents)
    _paint_tiles(sheet, tiling, grounds, taller=contents.counts_moves)
    _label_walls(sheet, tiling)
    _show_wind(sheet, tiling)
    _label_cliffs(sheet, tiling, contents.costs, overlay.move and overlay.move.fell_at)
    links = _links(tiling.layout, overlay.route) if tiling.has_gaps else {}
    if links and tiling.tile.rows > 2:  # the arrows on the edges meet the links, which is enough
        scene = scene._replace(overlay=overlay._replace(route=()))
    writer, cells = TileWriter(scene, tiling), product(tiling.rows, tiling.columns)
    for cell, state, ground in zip(cells, tiling.states.flat, grounds.flat, strict=True):
        writer.write(int(state), tiling.box(cell), int(ground))
    if tiling.has_gaps:
        _draw_gaps(scene, tiling, links)
    return writer


def _links(layout: Layout, route: Sequence[int]) -> dict[int, Way]:
    """The way on from each state of a route. Empty if it ever jumps, as in the wind."""
    ways = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(map(layout.place, route))]
    return dict(zip(route, ways, strict=False)) if {*ways} <= {*DIRECTIONS.values()} else {}


def _draw_gaps(scene: Scene, tiling: Tiling, links: dict[int, Way]) -> None:
    """Frames, then the route, then the move just made."""
    sheet, contents, overlay = scene
    for state, mark in overlay.frames.items():
        if box := tiling.box_of(state):
            sheet.outline(Box(box.x - 1, box.row - 1, box.width + 2, box.rows + 2), mark.paint)
    for state, way in links.items():
        if box := tiling.box_of(state):
            sheet.write(*_gap(box, way), "┃" if way[0] else "━", paints.ROUTE)
    if (move := overlay.move) and (box := tiling.box_of(move.state)):
        chosen = MOVES.get(contents.action_names[move.action])
        for went, paint in (chosen, move.paint), (move.slip, paints.MISHAP):
            if went and any(went):
                text = f" {ARROWS[went]} " if went[0] else ARROWS[went]
                sheet.centre(*_gap(box, went), text, on=paint)


def _gap(box: Box, way: Way) -> tuple[int, int]:
    """The column and row of the gap that lies that way from a tile."""
    across, down = (box.x - 1, box.middle, box.right), (box.row - 1, box.middle_row, box.bottom)
    return across[way[1] + 1], down[way[0] + 1]


def _draw_minimap(scene: Scene, layout: Layout, plane: int, width: int) -> int:
    """At the sheet's left edge, in `width` columns at most. Returns how many it took."""
    sheet, contents, overlay = scene
    (rows, columns), height = layout.shape, max(1, sheet.height)
    # A block stands for `cells` (rows and columns), and is `tall` by `wide` pixels.
    cells, tall, wide = (-(-rows // height), -(-columns // width)), 2, 1
    if sheet.display.has_half_blocks:
        tall = wide = max(1, min(width // columns, 2 * height // rows))
        cells = (each := max(cells[1], -(-rows // (2 * height)))), each
    samples = _samples(layout, cells)
    states = samples * len(layout.plane_names) + plane
    blocks = _grounds_of(symbols_of(layout).ravel()[samples], states, contents)

    marked = dict.fromkeys(overlay.route[:-1], paints.WHITE)
    marked |= {state: mark.paint for state, mark in overlay.marks.items() if mark.paint}
    for state, paint in marked.items():
        blocks[*np.floor_divide(layout.place(state)[:2], cells)] = paint
    if overlay.agent is not None:
        top, left = np.floor_divide(layout.place(overlay.agent)[:2], cells)
        blocks[top, left] = paints.AGENT
        if tall == 1 and blocks.size > RING_FROM:
            down, right = np.indices(blocks.shape)
            blocks[np.hypot(down - top, right - left).round() == 2] = paints.AGENT
    pixels, states = (each.repeat(tall, axis=0).repeat(wide, axis=1) for each in (blocks, states))
    row = (height - (len(pixels) + 1) // 2) // 2
    sheet.paste(0, 2 * row, pixels)
    sheet.link(Box(0, row, *states[::2].shape[::-1]), states[::2])
    return int(pixels.shape[1])


@lru_cache(maxsize=4)
def _samples(layout: Layout, block: tuple[int, int]) -> Ints:
    """The cell that stands for each block: a goal, else a wall if walls fill or cross it."""
    rows, columns = layout.shape
    spare = (0, -rows % block[0]), (0, -columns % block[1])
    cells = np.pad(np.arange(rows * columns).reshape(rows, columns), spare, mode="edge")
    split = cells.reshape(len(cells) // block[0], block[0], -1, block[1]).swapaxes(1, 2)
    blocks = split.reshape(*split.shape[:2], -1)
    symbols = symbols_of(layout).ravel()[blocks]
    walls = symbols == WALL
    is_wall = walls.mean(axis=2) > 0.5
    if walls.mean() < 0.3:  # long thin walls would vanish; in a maze they would be all there is
        square = walls.reshape(split.shape)
        is_wall |= square.all(axis=2).any(axis=2) & (block[0] > 1)
        is_wall |= square.all(axis=3).any(axis=2) & (block[1] > 1)
    merit = 2 * (symbols == GOAL) + (walls == is_wall[..., None])
    return np.take_along_axis(blocks, merit.argmax(axis=2)[..., None], axis=2)[..., 0]


def _grounds_of(symbols: NDArray[np.str_], states: Ints, contents: Contents) -> Ints:
    """The paint of each cell: its own if it is no floor, or else what the contents say."""
    grounds = np.select([symbols == symbol for symbol in PAINTS], list(PAINTS.values()))
    floor = grounds == paints.PAPER
    grounds[floor] = contents.grounds(states[floor])
    return grounds


def _paint_tiles(sheet: Sheet, tiling: Tiling, grounds: Ints, *, taller: bool) -> None:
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


def _label_cliffs(sheet: Sheet, tiling: Tiling, costs: bool, fell_at: int | None) -> None:
    """A stretch of cliff says once what it pays. The part where the agent fell says that."""
    layout = tiling.layout
    for row in tiling.states.tolist() if CLIFF in tiling.symbols else ():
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


def _label_walls(sheet: Sheet, tiling: Tiling) -> None:
    """Each that stands alone, since it could be taken for an empty tile."""
    walls = np.pad(tiling.symbols == WALL, 1)
    beside = walls[:-2, 1:-1] | walls[2:, 1:-1] | walls[1:-1, :-2] | walls[1:-1, 2:]
    has_room = tiling.width > 5 and tiling.height > 1
    for down, right in np.argwhere(walls[1:-1, 1:-1] & ~beside) if has_room else ():
        box = tiling.box((tiling.rows[down], tiling.columns[right]))
        sheet.centre(box.x + box.width // 2, box.middle_row, "wall", LIGHT)


def _show_wind(sheet: Sheet, tiling: Tiling) -> None:
    """Its strength, under each column."""
    layout = tiling.layout
    for column in tiling.columns if layout.wind else ():
        if strength := layout.wind[column]:
            box = tiling.box((tiling.rows.start, column))
            varies = layout.gusts and layout.gusts[column] and box.width > 3
            text = f"↑{strength}" + (f"±{layout.gusts[column]}" if varies else "")
            text = f"wind {text}" if len(text) + 5 < box.width else text
            sheet.write(box.x, tiling.bottom, text.center(box.width), on=paints.WIND)


def _number_edges(sheet: Sheet, tiling: Tiling, room: Box) -> None:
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


def suits_tables(tables: Tables, width: int, height: int) -> bool:
    panels, rows, columns = tables.shape
    least_width = panels * (2 * columns + 1) - 1 + _label_margin(tables)
    return rows + HEADINGS <= height and least_width <= width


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
    """Tables of states, such as Blackjack's, side by side; or `only` one of them."""
    sheet, (count, rows, columns), margin = scene.sheet, tables.shape, _label_margin(tables)
    layout = _Panels((FLOOR * columns,) * rows, plane_names=tuple(tables.panels.labels))
    panels = range(count) if only is None else [only]
    gap = margin if sheet.width // len(panels) - margin >= 2 * columns else 1
    across = min(((sheet.width - margin + gap) // len(panels) - gap) // columns, WIDEST_IN_TABLE)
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


def _label_margin(tables: Tables) -> int:
    return max(map(len, tables.rows.labels)) + 2
