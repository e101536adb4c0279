"""Fitting a grid into a pane: how large its cells are, and which part of it shows."""

from collections.abc import Sequence

from qtui.engine.worlds.layout import Layout
from qtui.tui.drawing.grid import Window, margin_of

WIDEST_CELL = 9


def following(first: int, shown: int, total: int, wanted: int) -> int:
    """The first of `shown` places, moved only when `wanted` nears an edge, and then to centre it.

    Scrolling a line at a time would resend the whole pane at every step.
    """
    edge = min(1, (shown - 1) // 4)
    if not first + edge <= wanted < first + shown - edge:
        first = wanted - shown // 2
    return max(0, min(first, total - shown))


def window_on(
    layout: Layout,
    state: int,
    width: int,
    height: int,
    cell_sizes: Sequence[tuple[int, int]] = ((3, 1),),
    previous: Window | None = None,
) -> Window:
    """The largest cells that show the whole grid; failing that, the part around `state`."""
    (rows, columns), (row, column, plane) = layout.shape, layout.place(state)
    width, height = width - margin_of(layout), height - 1 - bool(layout.wind)
    cell_width, cell_height = _cell_size(layout.shape, width, height, cell_sizes)
    shown_rows = max(1, min(rows, height // cell_height))
    shown_columns = max(1, min(columns, width // cell_width))
    top = following(previous.top if previous else 0, shown_rows, rows, row)
    left = following(previous.left if previous else 0, shown_columns, columns, column)
    return Window(top, left, shown_rows, shown_columns, cell_width, cell_height, plane)


def _cell_size(
    shape: tuple[int, int], width: int, height: int, least: Sequence[tuple[int, int]]
) -> tuple[int, int]:
    """The first size that shows the most of the grid, grown into any room that is left."""
    rows, columns = shape

    def merit(size: tuple[int, int]) -> tuple[bool, bool, int]:
        return size[1] * rows <= height, size[0] * columns <= width, min(3, height // size[1])

    cell_width, cell_height = max(least, key=merit)
    if 3 * rows <= height and 6 * columns <= width:
        cell_height = 3
    return max(
        cell_width, min(width // columns, WIDEST_CELL if cell_height > 1 else 7)
    ), cell_height
