"""The layers of Speedup Q-learning's phases: the naive model and its boundaries."""

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.speedup.events import BoundaryFound
from qtui.engine.speedup.probes import STRANDED, UNPROBED
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Face, Label
from qtui.tui.drawing.sheet import keyed
from qtui.tui.panes.layers.layer import HeatLayer, Layer
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line


def stranded_key(view: RunView) -> list[Line]:
    numbers = view.snapshot.boundaries
    has_any = numbers is not None and (numbers == STRANDED).any()
    return [keyed(view.options.display, "!", paints.STRANDED, "stranded")] if has_any else []


class Boundaries(HeatLayer):
    """Rings round the goal. While they grow, the newest is lit."""

    name = title = "boundaries"
    meaning, symbol = "moves to the goal", "k"
    counts_moves = less_is_better = True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        prelude, numbers = self.snapshot.prelude, self.snapshot.boundaries
        self._numbers = np.zeros(0, int) if numbers is None else numbers
        self._last = int(prelude.boundaries.max()) if prelude else 0
        self.least_tile = max(3, len(str(self._last)) + 1), 1

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.prelude is not None and view.snapshot.prelude.has_boundaries

    def numbers(self, states: Ints) -> Floats:
        return np.where(self._numbers[states] >= 0, self._numbers[states], np.nan)

    def sample(self) -> Floats:
        """All the rings, even those still to come."""
        return np.array([0.0, self._last])

    def grounds(self, states: Ints) -> Ints:
        rings, event = super().grounds(states), self.snapshot.event
        if isinstance(event, BoundaryFound):
            rings = np.where(self._numbers[states] == event.number, paints.UPDATED, rings)
        return np.where(self._numbers[states] == STRANDED, paints.STRANDED, rings)

    def faces(self, states: Ints) -> list[Face]:
        found = zip(self.numbers(states).tolist(), self._numbers[states].tolist(), strict=True)
        return [Face(value=value, corner="!" * (k == STRANDED)) for value, k in found]

    def legend(self) -> list[Line]:
        is_growing = isinstance(self.snapshot.event, BoundaryFound)
        newest = [keyed(self.display, " ", paints.UPDATED, "newest")] * is_growing
        return [*stranded_key(self.view), *super().legend(), *newest]


class NaiveModel(Layer):
    name, title = "model", "naive model"
    least_tile, close_tile, by_action = (5, 1), (5, 1), True

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.prelude is not None

    def grounds(self, states: Ints) -> Ints:
        assert self.snapshot.naive_model is not None
        is_probed = (self.snapshot.naive_model[states] != UNPROBED).any(axis=-1)
        return np.where(is_probed, paints.CALM, paints.BLANK)

    def labels(self, state: int) -> dict[int, Label]:
        labels = {}
        for action in self.world.offered(state):
            if (met := self.snapshot.probed(state, action)) is not None:
                paint = paints.MISHAP if met["slip"] else paints.CALM
                labels[action] = Label(paint, led_to=int(met["next_state"]), strong=True)
        return labels

    def legend(self) -> list[Line]:
        about = line(Span("where each probe led", palette.FAINT))
        if not self.world.layout:
            return [about]
        stayed = keyed(self.display, "○", paints.CALM, "stayed")
        return [keyed(self.display, "▲", paints.MISHAP, "slipped"), stayed, about]
