"""What a picture needs of the panes: that they are up to date, and where one of them is."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size, split_text
from textual.geometry import Region

from qtui.engine.errors import unknown
from qtui.tui.panes.board import Board
from qtui.tui.text import Line, Span


def is_waiting(board: Board) -> bool:
    """Whether exact figures are still to come for what the panes show."""
    return any(view.awaits_exact for view in board.view.sides)


def bring_into_view(board: Board, pane: str, *, focus: bool = False) -> None:
    """A pane that has no room of its own shows while it has the focus."""
    if pane not in board.stops:
        raise unknown("pane", pane, board.stops)
    if focus or not board.panes[pane].display:
        board.view.options.focus = pane


def pane_of(screen: Sequence[Line], board: Board, pane: str) -> list[Line]:
    """With its border; side by side, that of both runs."""
    shown = [each.region for each in board.panes.values() if each.display and pane == each.NAME]
    region = Region.from_union(shown)
    return [_between(spans, region.x, region.right) for spans in screen[region.y : region.bottom]]


def _between(spans: Line, left: int, right: int) -> Line:
    kept = []
    for text, style in spans:
        width = cell_len(text)
        if left < width and right > 0:
            text = set_cell_size(text, min(right, width))
            kept.append(Span(split_text(text, left)[1] if left > 0 else text, style))
        left, right = left - width, right - width
    return kept
