"""A grid world as tiles that fill their room, with a small map of it if they cannot all show."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qtui.engine.worlds.layout import Layout
from qtui.tui.drawing import paints, terrain
from qtui.tui.drawing.faces import Contents, Overlay
from qtui.tui.drawing.lettering import Lettering, write_labels
from qtui.tui.drawing.minimap import Minimap
from qtui.tui.drawing.overlay import Course, OverlayPainter, course_of
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tiling import Box, Tiling, tiling_of
from qtui.tui.text import Line

NARROWEST_CLOSE_UP, NARROWEST_PAIR = 21, 36  # columns


class TilePicture:
    lettering: Lettering  # once it is drawn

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
        self.tiling = tiling_of(layout, centre, self._room, contents, display, previous)
        shows_little = 2 * self.tiling.states.size < layout.shape[0] * layout.shape[1]
        if width >= NARROWEST_PAIR and not self.tiling.is_whole and shows_little:
            room = min(width - NARROWEST_CLOSE_UP, max(width // 2, layout.shape[1]))
            self._minimap = Minimap.within(layout, self.tiling.plane, room, max(1, height), display)
            left = self._minimap.width + 2
            self._room = Box(left, 0, width - left, height)
            self.tiling = tiling_of(
                layout, centre, self._room, contents, display, previous, magnified=True
            )

    @cached_property
    def course(self) -> Course | None:
        move = self._overlay.move
        return course_of(self.tiling.layout, self._actions, move) if move else None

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
        """From the bottom up: paint, paths, text, and then what marks the present step."""
        sheet, tiling, actions = self._sheet, self.tiling, self._actions
        contents, overlay, course = self._contents, self._overlay, self.course
        symbols = terrain.symbols_of(tiling.layout)[tiling.area]
        grounds = terrain.grounds_of(symbols, tiling.states, contents)
        floor = terrain.is_floor(symbols)
        if tiling.height == 1 and sheet.display.colours:  # there is no room for a line
            grounds[floor & np.isin(tiling.states, overlay.route)] = paints.ROUTE
        terrain.paint_tiles(sheet, tiling, grounds)
        terrain.number_edges(sheet, tiling, self._room)

        states = tiling.states[floor].tolist()
        boxes = [tiling.box(tiling.layout.place(state)[:2]) for state in states]
        faces = {state: contents.face(state) for state in states}
        self.lettering = lettering = Lettering(sheet, tiling, actions, faces, contents)
        painter = OverlayPainter(sheet, tiling, lettering)
        if contents.by_action:
            write_labels(sheet, tiling, actions, contents, dict(zip(states, boxes, strict=True)))
        else:
            painter.route(overlay.route)
            for leg in course.legs if course else ():
                painter.line(*leg)
        terrain.label_terrain(sheet, tiling, contents.costs, course.fell_at if course else None)
        for state, box, paint in zip(states, boxes, grounds[floor].tolist(), strict=True):
            lettering.write(box, state, paint, has_agent=state == overlay.agent)

        terrain.show_trip(sheet, tiling)
        painter.stations(overlay.route)
        for state, mark in overlay.marks.items():
            painter.mark(state, mark, has_agent=state == overlay.agent)
        if overlay.agent is not None:
            painter.agent(overlay.agent)
        if overlay.move and course:
            painter.move(overlay.move, course)
