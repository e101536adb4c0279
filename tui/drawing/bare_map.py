"""A grid with nothing learned on it, for the editor and for previews."""

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import Layout
from qtui.tui.drawing import faces, paints
from qtui.tui.drawing.faces import Face, Overlay
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.tiles import TilePicture


class _Nothing:
    least_tile, close_tile = (2, 1), (3, 1)
    symbol = ""
    has_arrows = by_action = False

    def __init__(self, costs: bool) -> None:
        self.costs = costs

    def grounds(self, states: Ints) -> Ints:
        return np.full(states.shape, paints.BLANK)

    def face(self, state: int) -> Face:
        return Face()

    def label(self, state: int, action: int) -> None:
        return None


def bare_map(
    layout: Layout,
    size: tuple[int, int],
    display: Display,
    *,
    costs: bool = False,
    cursor: int | None = None,
    previous: TilePicture | None = None,
) -> TilePicture:
    overlay = Overlay(marks={} if cursor is None else {cursor: faces.PICKED})
    drawn = _Nothing(costs), overlay, size, display
    return TilePicture(layout, (), cursor or 0, *drawn, previous.tiling if previous else None)
