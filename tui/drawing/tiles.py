"""A grid world as tiles that fill their room, with a small map of it if they cannot all show."""

from collections.abc import Sequence

import numpy as np

from qtui.engine.worlds.layout import CLIFF, WALL, Layout
from qtui.tui.drawing import terrain
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.gaps import draw_gaps, links_of
from qtui.tui.drawing.minimap import Minimap
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tile_text import TileWriter
from qtui.tui.drawing.tiling import Box, Tiling, tiling_of
from qtui.tui.text import Line

NARROWEST_CLOSE_UP, NARROWEST_PAIR = 21, 36  # columns
SMALL = 60  # cells; so small a grid needs no map of itself


class TilePicture:
    writer: TileWriter  # once it is drawn

    def __init__(
        self,
        layout: Layout,
        actions: Sequence[str],
        centre: int,
        contents: Contents,
        overlay: Overlay,
        size: tuple[int, int],
        display: Display,
        previous: Tiling | None = None,
    ) -> None:
        self._actions, self._contents, self._overlay = actions, contents, overlay
        self._sheet, (width, height) = Sheet(*size, display), size
        self._minimap, self._room = None, Box(0, 0, width, height)
        self.tiling = tiling_of(layout, centre, self._room, contents, previous)
        shows_little = max(2 * self.tiling.states.size, SMALL) < layout.shape[0] * layout.shape[1]
        if width >= NARROWEST_PAIR and shows_little:
            room = min(width - NARROWEST_CLOSE_UP, max(width // 2, layout.shape[1]))
            self._minimap = Minimap.within(layout, self.tiling.plane, room, max(1, height), display)
            left = self._minimap.width + 2
            self._room = Box(left, 0, width - left, height)
            self.tiling = tiling_of(layout, centre, self._room, contents, previous, magnified=True)

    def state_at(self, x: int, row: int) -> int | None:
        if self._minimap and x < self._room.x:
            return self._minimap.state_at(x, row - self._minimap_row)
        return self.tiling.state_at(x, row)

    def lines(self) -> list[Line]:
        if self._minimap:
            self._minimap.draw(self._sheet, 0, self._minimap_row, self._contents, self._overlay)
        self._draw_tiles()
        return self._sheet.lines()

    @property
    def _minimap_row(self) -> int:
        return (self._sheet.height - self._minimap.height) // 2 if self._minimap else 0

    def _draw_tiles(self) -> None:
        sheet, tiling, contents, overlay = self._sheet, self.tiling, self._contents, self._overlay
        symbols = terrain.symbols_of(tiling.layout)[tiling.area]
        grounds = terrain.grounds_of(symbols, tiling.states, contents)
        is_marked = np.isin(tiling.states, list(overlay.marks))
        written = ~np.isin(symbols, (WALL, CLIFF)) | is_marked
        states = tiling.states[written]
        faces = dict(zip(states.tolist(), contents.faces(states), strict=True))
        self.writer = TileWriter(sheet, tiling, self._actions, contents, overlay, faces)
        terrain.paint_tiles(sheet, tiling, grounds)
        terrain.number_edges(sheet, tiling, self._room)
        terrain.show_wind(sheet, tiling)
        terrain.label_cliffs(sheet, tiling, contents.costs, overlay.move and overlay.move.fell_at)
        is_in_gaps = tiling.has_gaps and links_of(tiling.layout, overlay.route)
        lit = set(() if is_in_gaps else overlay.route)
        for state, paint in zip(faces, grounds[written].tolist(), strict=True):
            self.writer.write(state, paint, is_lit=state in lit)
        if tiling.has_gaps:
            draw_gaps(sheet, tiling, self._actions, overlay)
