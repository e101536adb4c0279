"""A place for each thing on a tile. No two overlap, so nothing is drawn over anything else.

    5    ▲    r      S ▲▶ r      ▲▶ r
    ◀  −5.5   ▶       −5.5
    start▼   +2

As tiles shrink, the arrows leave the edges for a row of their own, and then the value goes.
"""

from typing import NamedTuple

from qtui.tui.drawing.contents import Way

EDGES_FROM = 5, 3  # columns and rows
WIDEST_NUMBER = 7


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
        return _with_edges(width, rows, edge, ways)
    if rows > 1:
        room, value = max(min(3, width - 1), width - 2), min(WIDEST_NUMBER, width - 1)
        arrows, left = Place(1, 0, room), Place(0, 0, 1)
        right = Place(width - 1, 0, 1) if room < width - 1 else left
        middle = Place((width - value + 1) // 2, 1, value)
        return Places(middle, arrows, {}, (left, right, left, right))
    middle, corner = Place(0, 0, width - 1), Place(width - 1, 0, 1)
    in_a_row = (0, -1), (-1, 0), (1, 0), (0, 1)
    edges = {way: Place(x, 0, 1) for x, way in enumerate(in_a_row) if by_action and x < width - 1}
    return Places(middle, middle, edges, (corner, corner, corner, corner))


def _with_edges(width: int, rows: int, edge: int, ways: set[Way]) -> Places:
    across, down = (0, (width - edge) // 2, width - edge), (0, (rows - 1) // 2, rows - 1)
    room = min(WIDEST_NUMBER, width - 2 * edge)
    middle = Place((width - room) // 2, (rows - 1) // 2 if rows > 2 else 0, room)
    edges = {(y, x): Place(across[x + 1], down[y + 1], edge) for y, x in ways}
    inset = edge * any(map(all, ways))  # diagonal moves have the very corners
    room = across[1] - inset
    left, right = Place(inset, 0, room, -1), Place(width - inset - room, 0, room, 1)
    if rows == 2:  # the upper corners would be on the row of the left and right edges
        left, right = left._replace(row=1), right._replace(row=1)
    corners = left, right, left._replace(row=rows - 1), right._replace(row=rows - 1)
    return Places(middle, None, edges, corners)
