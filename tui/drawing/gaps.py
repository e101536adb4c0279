"""What is drawn in the gaps between tiles: frames, the greedy route and the move just made."""

from collections.abc import Sequence
from itertools import pairwise

from qtui.engine.worlds.layout import Layout
from qtui.engine.worlds.moves import DIRECTIONS, MOVES
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import PICKED, Mark, Overlay, Way
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tile_text import ARROWS
from qtui.tui.drawing.tiling import Box, Tiling


def links_of(layout: Layout, route: Sequence[int]) -> dict[int, Way]:
    """The way on from each state of a route. Empty if it ever jumps, as in the wind."""
    links = {}
    for state, after in pairwise(route):
        here, there = layout.place(state), layout.place(after)
        links[state] = there[0] - here[0], there[1] - here[1]
    return links if set(links.values()) <= set(DIRECTIONS.values()) else {}


def draw_gaps(sheet: Sheet, tiling: Tiling, actions: Sequence[str], overlay: Overlay) -> None:
    for state, mark in overlay.marks.items():
        if mark.framed and (box := tiling.box_of(state)):
            _frame(sheet, box, mark)
    for state, way in links_of(tiling.layout, overlay.route).items():
        if box := tiling.box_of(state):
            sheet.stroke(*_beside(box, way), "┃" if way[0] else "━", paints.ROUTE)
    if (move := overlay.move) and (box := tiling.box_of(move.state)):
        chosen = MOVES.get(actions[move.action])
        for went, paint in (chosen, move.paint), (move.slip, paints.MISHAP):
            if went and any(went):
                text = f" {ARROWS[went]} " if went[0] else ARROWS[went]
                sheet.centre(*_beside(box, went), text, on=paint)


def _frame(sheet: Sheet, box: Box, mark: Mark) -> None:
    top, bottom = box.row - 1, box.row + box.rows
    for row, ends in (top, "╭╮"), (bottom, "╰╯"):
        sheet.stroke(box.x - 1, row, ends[0] + "─" * box.width + ends[1], mark.paint)
    for row in range(box.row, bottom):
        for x in box.x - 1, box.right:
            sheet.stroke(x, row, "│", mark.paint)
    if mark != PICKED:
        tag = f" {mark.sign}".ljust(3) if box.width > 8 else mark.sign
        sheet.write(box.x - (box.width < 7), bottom, tag, on=mark.paint)


def _beside(box: Box, way: Way) -> tuple[int, int]:
    """The column and row of the gap that lies that way from a tile."""
    across, down = (box.x - 1, box.middle, box.right), (-1, (box.rows - 1) // 2, box.rows)
    return across[way[1] + 1], box.row + down[way[0] + 1]
