"""What is happening on a grid, drawn over its tiles: the route, the move, marks and the agent."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE, Cell, Layout
from qtui.engine.worlds.moves import MOVES
from qtui.tui.drawing import paints, shapes
from qtui.tui.drawing.faces import BOOTSTRAPPED, PICKED, Mark, Move
from qtui.tui.drawing.lettering import ARROWS, LARGE, TIE, Lettering
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.shapes import Offset
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tiling import Box, Tiling

ENDS = paints.GOAL, paints.HOLE, paints.CLIFF
EVENTS = {
    "explored": paints.EXPLORED,
    "slipped": paints.MISHAP,
    "fell": paints.MISHAP,
    "blown": paints.WIND,
    "blocked": paints.WALL,
}


class Leg(NamedTuple):
    start: Cell
    end: Cell
    paint: Paint


class Course(NamedTuple):
    """How a move really went."""

    legs: list[Leg]
    events: dict[str, Paint]
    slip: Offset | None = None
    fell_at: Cell | None = None


def course_of(layout: Layout, actions: Sequence[str], move: Move) -> Course:
    events = {word: EVENTS[word] for word in ("explored",) * move.explored + tuple(move.mishaps)}
    if move.next_state is None:
        return Course([], events)
    slip = MOVES.get(move.slip, (0, 0)) if move.slip else None
    ahead = layout.neighbour(move.state, *(slip or MOVES.get(actions[move.action], (0, 0))))
    here, aimed, there = (layout.place(state)[:2] for state in (move.state, ahead, move.next_state))
    paint = paints.MISHAP if slip else move.paint
    if "fell" in events and layout.symbol(move.next_state) != HOLE:
        fell_at = aimed if layout.symbol(ahead) == CLIFF else None
        return Course([Leg(here, aimed, paint)], events, slip, fell_at)
    if "blown" in events:
        return Course([Leg(here, aimed, paint), Leg(aimed, there, paints.WIND)], events, slip)
    return Course([Leg(here, there, paint)], events, slip)


@dataclass(frozen=True)
class OverlayPainter:
    sheet: Sheet
    tiling: Tiling
    lettering: Lettering

    def route(self, states: Sequence[int]) -> None:
        if self.tiling.height > 1 or not self.sheet.display.colours:
            for start, end in pairwise(map(self._cell, states)):
                self.line(start, end, paints.ROUTE)

    def stations(self, states: Sequence[int]) -> None:
        """The route's arrows, lit, since small tiles leave little room for its line."""
        if self.tiling.height > 1 and self.sheet.display.colours and not self._in_pixels:
            for state in states[:-1]:
                if self.tiling.shows(cell := self._cell(state)):
                    self._chip(self.tiling.box(cell), self.lettering.arrow(state, 1), paints.ROUTE)

    def line(self, start: Cell, end: Cell, paint: Paint) -> None:
        """From tile to tile, up to the edge of an end."""
        sheet, tiling = self.sheet, self.tiling
        if start == end or not (tiling.shows(start) and tiling.shows(end)):
            return
        (x0, row0), (x1, row1) = (self.lettering.anchor(tiling.box(cell)) for cell in (start, end))
        glyph = "━" if row0 == row1 else "┃" if x0 == x1 else "•"
        if glyph == "•" and tiling.height < 3:  # the dots would run into the numbers
            return
        in_pixels = self._in_pixels or (glyph == "•" and sheet.display.has_half_blocks)
        count = max(abs(x1 - x0), 2 * abs(row1 - row0)) if in_pixels or row0 == row1 else 0
        count = count or abs(row1 - row0) * (2 if x0 != x1 else 1)
        for step in range(1, count):
            x = x0 + round((x1 - x0) * step / count)
            y = 2 * row0 + round(2 * (row1 - row0) * step / count)
            if y >= len(sheet.pixels) or x >= sheet.width or sheet.pixels[y | 1, x] in ENDS:
                continue
            is_lost = paint == paints.ROUTE and not sheet.display.dark  # white, on a white page
            if in_pixels:
                sheet.fill(x, y, 1, 1, paints.BLACK if is_lost else paint)
            else:
                sheet.stroke(x, y // 2, glyph, paints.BLACK if is_lost else paint)

    def mark(self, state: int, mark: Mark, has_agent: bool) -> None:
        """A frame in the gaps and a sign in a corner, or on small tiles a chip under the arrow."""
        if not self.tiling.shows(cell := self._cell(state)):
            return
        sheet, box = self.sheet, self.tiling.box(cell)
        is_plain_to_see = has_agent and mark == BOOTSTRAPPED and self._has_room_for_disc(box)
        is_framed = mark.framed and not is_plain_to_see and self._frame(box, mark.paint)
        if (has_agent and self.tiling.layout.stops) or (is_framed and mark == PICKED):
            return
        if box.rows > 1 and box.width >= (9 if mark.framed and sheet.display.colours else 3):
            sheet.write(box.right - len(mark.sign), box.row, mark.sign, on=mark.paint)
        elif not is_framed:
            arrow = self.lettering.arrow(state, 1) if sheet.display.colours else ""
            if mark.framed:
                self._chip(box, arrow or mark.sign[0], mark.paint)
            else:
                sheet.write(*self.lettering.anchor(box), arrow or mark.sign, on=mark.paint)

    def move(self, move: Move, course: Course) -> None:
        """The chosen way out of the tile and, after a slip, the real one."""
        sheet, tiling, cell = self.sheet, self.tiling, self._cell(move.state)
        if course.fell_at and tiling.shows(course.fell_at):
            box = tiling.box(course.fell_at)
            top = tiling.gap and sheet.display.has_half_blocks
            sheet.stamp(
                box.x,
                2 * box.row - top,
                np.ones((2 * box.rows + top, box.width), bool),
                paints.MISHAP,
            )
            sheet.centre(box.middle, box.arrow_row, "FELL" if box.width >= 5 else "✕")
        if not tiling.shows(cell):
            return
        box, chosen = tiling.box(cell), MOVES.get(self.lettering.actions[move.action])
        ways = [(chosen, move.paint), (course.slip, paints.MISHAP)]
        if not tiling.gap:
            if chosen and move.next_state not in (None, move.state):
                self._chip(box, ARROWS[chosen], move.paint)
            return
        self._tag(box, course, upward=any(way and way[0] < 0 for way, _ in ways))
        for way, paint in ways:
            if way and any(way):
                self._exit(box, way, paint)

    def agent(self, state: int) -> None:
        """A token that carries its tile's arrow, so that it hides nothing."""
        if not self.tiling.shows(cell := self._cell(state)):
            return
        sheet, tiling, lettering, box = (
            self.sheet,
            self.tiling,
            self.lettering,
            self.tiling.box(cell),
        )
        (x, row), arrow = lettering.anchor(box), lettering.arrow(state, 1).strip(TIE)
        if not sheet.display.colours:
            arrow = "●" + arrow * lettering.free_beside(box)[1]
        if tiling.layout.symbol(state) in (GOAL, HOLE):  # beside the end's label, not over it
            self._frame(box, paints.AGENT)
            sheet.write(box.right - 1, box.row + box.rows - 1, "●", on=paints.AGENT)
        elif (trip := tiling.layout.trip(tiling.plane)) and box.width >= 7:
            self._cab(x, row, arrow or " ", is_taken=trip.passenger is None)
        elif self._has_room_for_disc(box):
            top, bottom = 2 * box.row - 1, 2 * box.value_row
            size = max(5, min(bottom - top, box.width - 6, 13) - 1 | 1)
            y = min(max(top, 2 * row + 1 - size // 2), bottom - size)
            sheet.stamp(x - size // 2, y, shapes.disc(size, size), paints.AGENT)
            if size >= 9 and (way := lettering.way(state)):
                sheet.stamp(x - size // 2 + 2, y + 2, shapes.arrowhead(size - 4, way), paints.BLACK)
            else:
                sheet.centre(x, (y + size // 2) // 2, arrow or "●", on=paints.AGENT)
        else:
            self._chip(box, arrow or "●", paints.AGENT)

    def _has_room_for_disc(self, box: Box) -> bool:
        is_large = self.tiling.gap and box.rows > 2 and box.width >= 7
        return is_large and self.sheet.display.has_half_blocks and not self.lettering.is_crowded

    def _cab(self, x: int, row: int, arrow: str, is_taken: bool) -> None:
        self.sheet.fill(x - 1, 2 * row - self.tiling.gap, 3, 1, paints.AGENT)  # its roof
        self.sheet.centre(x, row, f"CAB{arrow}   "[:7], on=paints.AGENT)
        if is_taken:
            self.sheet.write(x + 2, row, "P", on=paints.REWARD)

    def _frame(self, box: Box, paint: Paint) -> bool:
        """Returns whether there were gaps to draw it in."""
        if has_gaps := self.tiling.gap and self.sheet.display.has_half_blocks:
            shape = shapes.frame(box.width + 2, 2 * box.rows + 3)
            self.sheet.stamp(box.x - 1, 2 * box.row - 2, shape, paint)
        return has_gaps

    def _chip(self, box: Box, text: str, paint: Paint) -> None:
        (x, row), (left, right) = self.lettering.anchor(box), self.lettering.free_beside(box)
        self.sheet.write(x - left, row, " " * left + text.ljust(1 + right), on=paint)

    @property
    def _in_pixels(self) -> bool:
        return self.tiling.height > LARGE and self.sheet.display.has_half_blocks

    def _cell(self, state: int) -> Cell:
        return self.tiling.layout.place(state)[:2]

    def _exit(self, box: Box, way: Offset, paint: Paint) -> None:
        (x, row), (down, right) = self.lettering.anchor(box), way
        x, row = (
            (box.x - 1, x, box.right)[right + 1],
            (box.row - 1, row, box.row + box.rows)[down + 1],
        )
        is_wide = box.width >= 11 or not right
        row = min(row, self.sheet.height - 1)
        self.sheet.centre(x, row, f" {ARROWS[way]} " if is_wide else ARROWS[way], on=paint)

    def _tag(self, box: Box, course: Course, upward: bool) -> None:
        """What was out of the ordinary, on the edge of the tile that the move leaves free."""
        row = box.row + box.rows if upward else box.row - 1
        row = row if row < self.sheet.height else box.row - 1
        words = course.events
        x = min(box.x, self.sheet.width - sum(len(word) + 1 for word in words))
        for word, paint in words.items():
            x = self.sheet.write(x, row, word, on=paint) + 1
