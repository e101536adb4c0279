"""A grid world as tiles that fill their room, with a small map of it if they cannot all show."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

from qtui.engine.worlds.layout import Layout
from qtui.engine.worlds.moves import DIRECTIONS, MOVES
from qtui.tui.drawing import paints, terrain
from qtui.tui.drawing.contents import PICKED, Contents, Overlay, Way
from qtui.tui.drawing.minimap import Minimap
from qtui.tui.drawing.sheet import Box, Sheet
from qtui.tui.drawing.tile_text import ARROWS, TileWriter
from qtui.tui.drawing.tiling import Tiling, tiling_of

NARROWEST_CLOSE_UP, NARROWEST_PAIR = 21, 36  # columns
SMALL = 60  # cells; so small a grid needs no map of itself


class TilePicture:
    def __init__(
        self,
        sheet: Sheet,
        layout: Layout,
        actions: Sequence[str],
        centre: int,
        contents: Contents,
        overlay: Overlay,
        previous: "TilePicture | None" = None,
    ) -> None:
        self._minimap, room = None, Box(0, 0, sheet.width, sheet.height)
        before = previous.tiling if previous else None
        self.tiling: Tiling = tiling_of(layout, centre, room, contents, before)
        shows_little = max(2 * self.tiling.states.size, SMALL) < layout.shape[0] * layout.shape[1]
        if room.width >= NARROWEST_PAIR and shows_little:
            most = min(room.width - NARROWEST_CLOSE_UP, max(room.width // 2, layout.shape[1]))
            self._minimap = Minimap(sheet, layout, self.tiling.plane, most, contents, overlay)
            room = room._replace(
                x=self._minimap.width + 2, width=room.width - self._minimap.width - 2
            )
            self.tiling = tiling_of(layout, centre, room, contents, before, magnified=True)
        terrain.number_edges(sheet, self.tiling, room)
        self.writer = draw_tiles(sheet, self.tiling, actions, contents, overlay)

    def state_at(self, x: int, row: int) -> int | None:
        if self._minimap and x < self._minimap.width:
            return self._minimap.state_at(x, row)
        return self.tiling.state_at(x, row)


def draw_tiles(
    sheet: Sheet, tiling: Tiling, actions: Sequence[str], contents: Contents, overlay: Overlay
) -> TileWriter:
    symbols = terrain.symbols_of(tiling.layout)[tiling.area]
    grounds = terrain.grounds_of(symbols, tiling.states, contents)
    terrain.paint_tiles(sheet, tiling, grounds, taller=contents.counts_moves)
    terrain.show_wind(sheet, tiling)
    terrain.label_cliffs(sheet, tiling, contents.costs, overlay.move and overlay.move.fell_at)
    links = _links(tiling.layout, overlay.route) if tiling.has_gaps else {}
    is_plain_to_see = links and tiling.tile.rows > 2  # the arrows on the edges meet the links
    unlinked = replace(overlay, route=()) if is_plain_to_see else overlay
    writer = TileWriter(sheet, tiling, actions, contents, unlinked)
    cells = (
        product(tiling.rows, tiling.columns),
        tiling.states.ravel().tolist(),
        grounds.ravel().tolist(),
    )
    for cell, state, ground in zip(*cells, strict=True):
        writer.write(state, tiling.box(cell), ground)
    if tiling.has_gaps:
        _draw_gaps(sheet, tiling, actions, overlay, links)
    return writer


def _links(layout: Layout, route: Sequence[int]) -> dict[int, Way]:
    """The way on from each state of a route. Empty if it ever jumps, as in the wind."""
    ways = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(map(layout.place, route))]
    return dict(zip(route, ways, strict=False)) if {*ways} <= {*DIRECTIONS.values()} else {}


def _draw_gaps(
    sheet: Sheet, tiling: Tiling, actions: Sequence[str], overlay: Overlay, links: dict[int, Way]
) -> None:
    """Frames with their tags, then the route, then the move just made."""
    framed = [
        (box, mark) for state, mark in overlay.frames.items() if (box := tiling.box_of(state))
    ]
    for box, mark in framed:
        sheet.outline(Box(box.x - 1, box.row - 1, box.width + 2, box.rows + 2), mark.paint)
    for box, mark in framed:
        tag = "" if mark == PICKED else f" {mark.sign:2}" if box.width > 8 else mark.sign
        sheet.write(box.x - (box.width < 7), box.bottom, tag, on=mark.paint)
    for state, way in links.items():
        if box := tiling.box_of(state):
            sheet.stroke(*_gap(box, way), "┃" if way[0] else "━", paints.ROUTE)
    if (move := overlay.move) and (box := tiling.box_of(move.state)):
        chosen = MOVES.get(actions[move.action])
        for went, paint in (chosen, move.paint), (move.slip, paints.MISHAP):
            if went and any(went):
                text = f" {ARROWS[went]} " if went[0] else ARROWS[went]
                sheet.centre(*_gap(box, went), text, on=paint)


def _gap(box: Box, way: Way) -> tuple[int, int]:
    """The column and row of the gap that lies that way from a tile."""
    across, down = (box.x - 1, box.middle, box.right), (box.row - 1, box.middle_row, box.bottom)
    return across[way[1] + 1], down[way[0] + 1]
