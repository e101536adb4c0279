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
    whole = [(w, h) for w, h in cell_sizes if w * columns <= width and h * rows <= height]
    roomy = [
        (w, h) for w, h in cell_sizes if 3 * h <= height and (h == 1) == (cell_sizes[-1][1] == 1)
    ]
    cell_width, cell_height = (whole or roomy or cell_sizes[-1:])[0]
    if whole:
        cell_height = 3 if 3 * rows <= height and 7 * columns <= width else cell_height
        cell_width = max(cell_width, min(width // columns, WIDEST_CELL if cell_height > 1 else 7))
    shown_rows = max(1, min(rows, height // cell_height))
    shown_columns = max(1, min(columns, width // cell_width))
    top = following(previous.top if previous else 0, shown_rows, rows, row)
    left = following(previous.left if previous else 0, shown_columns, columns, column)
    return Window(top, left, shown_rows, shown_columns, cell_width, cell_height, plane)


def neighbour(layout: Layout, state: int, down: int, right: int) -> int:
    """The cell so far from a state's, stopping at the edges."""
    (rows, columns), (row, column, plane) = layout.shape, layout.place(state)
    row, column = min(max(row + down, 0), rows - 1), min(max(column + right, 0), columns - 1)
    return int(layout.states[row, column, plane])
