"""What a picture needs of the panes: that they are up to date, and where they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textual.geometry import Region

from qtui.engine.errors import unknown
from qtui.tui.panes.board import Board


def is_waiting(board: Board) -> bool:
    """Whether exact figures are still to come for what the panes show."""
    return any(view.awaits_exact for view in board.view.sides)


def bring_into_view(board: Board, pane: str, *, focus: bool = False) -> None:
    """A pane that has no room of its own shows while it has the focus."""
    if pane not in board.stops:
        raise unknown("pane", pane, board.stops)
    if focus or not board.panes[pane].display:
        board.view.options.focus = pane


@contextmanager
def drawn_for(path: Path, board: Board) -> Iterator[None]:
    """Keys do nothing in a file, and a text file is drawn as for a terminal with no colours."""
    options = board.view.options
    before = options.interactive, options.colours
    options.interactive, options.colours = False, options.colours * (path.suffix.lower() != ".txt")
    try:
        yield
    finally:
        options.interactive, options.colours = before


def region_of(board: Board, pane: str = "") -> Region:
    """That of all the panes, or of one with its border; side by side, of both runs' panes."""
    shown = [each for each in board.panes.values() if each.display and pane in ("", each.NAME)]
    return Region.from_union([each.region for each in shown])
