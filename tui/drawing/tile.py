"""A place for each thing on a tile. No two overlap, so nothing is drawn over anything else.

    5    ▲    r      S ▲▶ r      ▲▶ r
    ◀  −5.5   ▶       −5.5
    start▼   +2

As tiles shrink, the arrows leave the edges for a row of their own, and then the value goes.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Ints
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Way
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import Box, Sheet
from qtui.tui.text import spelled_width

EDGES_FROM = 7, 3  # columns and rows
WIDEST_NUMBER = 7
# From 0 to 9. Each is three pixels by five, a row to an octal digit.
DIGITS = "75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717"


class Place(NamedTuple):
    x: int  # from the tile's upper left corner
    row: int
    width: int
    side: int = 0  # where its text goes: −1 on the left, 0 in the middle, 1 on the right


class Places(NamedTuple):
    middle: Place  # for the value
    arrows: Place | None  # for all of them together, if they are not on the edges
    edges: dict[Way, Place]  # for each move's arrow or label
    corners: tuple[Place, Place, Place, Place]  # in reading order; on a small tile, some are one


def places_on(width: int, rows: int, edge: int, ways: set[Way], *, by_action: bool) -> Places:
    """`edge` is the width that each of the `ways` out of the tile needs."""
    if (width >= EDGES_FROM[0] and rows >= EDGES_FROM[1]) or (by_action and rows > 1):
        across, down = (0, (width - edge) // 2, width - edge), (0, (rows - 1) // 2, rows - 1)
        edges = {(y, x): Place(across[x + 1], down[y + 1], edge) for y, x in ways}
        # A number keeps clear of the left arrow, which would take its minus sign for a shaft.
        value = min(WIDEST_NUMBER, width - 2 * edge - (not by_action) * (1 + (width > 8)))
        inset = edge * any(map(all, ways))  # diagonal moves have the very corners
        room, top = across[1] - inset, int(rows == 2)  # of two rows, the upper is for the edges
        left, right = Place(inset, top, room, -1), Place(width - inset - room, top, room, 1)
        corners = left, right, left._replace(row=rows - 1), right._replace(row=rows - 1)
        return Places(Place((width - value + 1) // 2, down[1], value), None, edges, corners)
    if rows > 1:
        arrows, value = max(min(3, width - 1), min(5, width - 2)), min(WIDEST_NUMBER, width - 1)
        x, beside = (width - arrows + 1) // 2, (width - value) // 2
        left = Place(0, 0, x, -1)
        right = Place(x + arrows, 0, width - x - arrows, 1) if x + arrows < width else left
        lower = (
            (Place(0, 1, beside, -1), Place(width - beside, 1, beside, 1))
            if beside
            else (left, right)
        )
        return Places(
            Place(width - value - beside, 1, value), Place(x, 0, arrows), {}, (left, right, *lower)
        )
    middle, corner = Place(0, 0, width - 1), Place(width - 1, 0, 1)
    edges = {way: Place(x, 0, 1) for x, way in enumerate([(0, -1), (-1, 0), (1, 0), (0, 1)])}
    return Places(middle, middle, edges, (corner, corner, corner, corner))


class Tile(NamedTuple):
    sheet: Sheet
    box: Box

    def put(
        self, at: Place, texts: Iterable[str], style: str = "", on: Paint | None = None
    ) -> None:
        """Write the first text that fits. In a corner, it keeps a space from the edge."""
        for text in texts:
            if (spare := at.width - spelled_width(text)) >= 0:
                inset = spare > 0 and self.box.width > 8 and on is None
                centred = (spare + (self.box.rows == 1)) // 2  # a corner is on its right
                x = self.box.x + at.x + (inset, centred, spare - inset)[at.side + 1]
                self.sheet.write(x, self.box.row + at.row, text, style, on)
                return

    def put_large(self, number: str, most_digits: int, ground: Paint) -> bool:
        """Digits of pixels, if they fit. The same number is hidden in a corner, as real text."""
        sheet, box = self
        scale = min((box.width - 2 * most_digits) // (4 * most_digits - 1), 2 * box.rows // 5, 2)
        if scale > 0:
            bits = [" ".join(f"{int(DIGITS[int(n)][y]):03b}" for n in number) for y in range(5)]
            shape = (np.array([list(row) for row in bits]) == "1").repeat(scale, 0).repeat(scale, 1)
            x, y = box.middle - shape.shape[1] // 2, 2 * box.row + box.rows - (len(shape) + 1) // 2
            sheet.paste(x, y, np.where(shape, paints.ink_on(ground, sheet.display), ground))
            sheet.stroke(box.x, box.row, number, ground)
        return scale > 0

    def paint_wedges(self, colours: Mapping[Way, Paint]) -> None:
        which = _wedges(self.box.width, 2 * self.box.rows, tuple(colours))
        self.sheet.paste(self.box.x, 2 * self.box.row, np.array(list(colours.values()))[which])


@cache
def _wedges(width: int, height: int, ways: tuple[Way, ...]) -> Ints:
    """For each pixel, the way that it lies nearest to. More than four ways make nine squares."""
    down, right = np.indices((height, width))
    places = np.stack([(2 * down + 1) / height - 1, (2 * right + 1) / width - 1], axis=-1)
    return np.asarray(np.square(places[:, :, None] - np.array(ways) * 2 / 3).sum(-1).argmin(-1))
