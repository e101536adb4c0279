"""A whole grid as text, a line to a row, for the command line's reports."""

from collections.abc import Callable
from typing import NamedTuple

from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE, START, WALL, Layout
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import lettering
from qtui.tui.drawing.tiling import margin_of
from qtui.tui.text import Line, Span

_LANDMARKS = {
    GOAL: Span("G", palette.GOOD),
    HOLE: Span("H", palette.ALERT),
    START: Span("S", palette.STRONG),
}
_SOLID = {WALL: Span("░", palette.FAINT), CLIFF: Span("~", palette.RED)}


class Face(NamedTuple):
    text: str = ""
    style: str = ""


def whole_grid(world: World, faces: Callable[[int, int], Face], cell_width: int = 4) -> list[Line]:
    """`faces` is given a state, and the most characters that its text may take."""
    layout = world.layout
    assert layout
    margin, columns = margin_of(layout), range(layout.shape[1])
    lines = [_ruler(margin, cell_width, [str(column) for column in columns])]
    for row, states in enumerate(layout.states[..., 0].tolist()):
        cells = (_cell(layout, state, faces, cell_width) for state in states)
        lines.append([Span(f"{row:>{margin - 1}} ", palette.FAINT), *cells])
    if layout.wind:
        lines.append(_ruler(margin, cell_width, [f"↑{n}" if n else "" for n in layout.wind]))
    return lines


def arrows(world: World, actions: list[int]) -> str:
    """Actions as arrows, or by their initials where they are not moves."""
    small = dict(zip("▲▶▼◀", "▴▸▾◂", strict=True))  # which every terminal draws one cell wide
    drawn = (lettering.arrows([world.action_names[action]], 1, True) for action in actions)
    return "".join(small.get(arrow, arrow) for arrow in drawn)


def _cell(layout: Layout, state: int, faces: Callable[[int, int], Face], width: int) -> Span:
    symbol = layout.symbol(state)
    if symbol in _SOLID:
        return Span(_SOLID[symbol].text * width, _SOLID[symbol].style)
    (text, style), landmark = faces(state, width - 1), _LANDMARKS.get(symbol)
    if not text:
        text, style = landmark or Span("·", palette.FAINT)
    elif landmark and symbol != START and len(text) < width - 1:
        text = landmark.text + text
    return Span(_centred(text[:width], width), style)


def _ruler(margin: int, width: int, labels: list[str]) -> Line:
    every = 1 if max(map(len, labels)) < width else 2
    texts = (_centred("" if i % every else label, width) for i, label in enumerate(labels))
    return [Span(" " * margin + "".join(texts), palette.FAINT)]


def _centred(text: str, width: int) -> str:
    return (text + " " * ((width - len(text)) // 2)).rjust(width)
