"""The layers of Speedup Q-learning's phases: the naive model and its boundaries."""

from functools import cached_property

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.speedup.boundaries import STRANDED
from qtui.engine.speedup.events import BoundaryFound
from qtui.engine.speedup.probes import UNPROBED
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.faces import Face, Label
from qtui.tui.drawing.scale import Scale
from qtui.tui.drawing.sheet import keyed
from qtui.tui.panes.layers.layer import Layer
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line


class Boundaries(Layer):
    """Rings round the goal. While they grow, the newest is lit."""

    name = title = "boundaries"
    least_tile = 3, 1

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.prelude is not None

    def grounds(self, states: Ints) -> Ints:
        assert self.snapshot.boundaries is not None
        numbers, event = self.snapshot.boundaries[states], self.snapshot.event
        rings = self._scale.paints(np.where(numbers > 0, numbers, np.nan))
        if isinstance(event, BoundaryFound):
            rings = np.where(numbers == event.number, paints.AGENT, rings)
        return np.where(numbers == STRANDED, paints.STRANDED, rings)

    def face(self, state: int) -> Face:
        assert self.snapshot.boundaries is not None
        number = int(self.snapshot.boundaries[state])
        return Face(boundary="!" if number == STRANDED else str(number) if number > 0 else "")

    def legend(self) -> list[Line]:
        rings = line(
            Span("moves to the goal ", palette.FAINT), self._scale.legend(self.display, np.ones(1))
        )
        is_growing = isinstance(self.snapshot.event, BoundaryFound)
        return [
            *self.stranded_key(),
            rings,
            *[keyed(self.display, " ", paints.AGENT, "newest")] * is_growing,
        ]

    def stranded_key(self) -> list[Line]:
        numbers = self.snapshot.boundaries
        has_any = numbers is not None and (numbers == STRANDED).any()
        return [keyed(self.display, "!", paints.STRANDED, "stranded")] if has_any else []

    @cached_property
    def _scale(self) -> Scale:
        preludes = [side.snapshot.prelude for side in self.view.sides]
        last = max(2, *(int(prelude.boundaries.max()) for prelude in preludes if prelude))
        return Scale(Axis(1, last), inverted=True)


class NaiveModel(Layer):
    name, title = "model", "naive model"
    least_tile, close_tile, by_action = (4, 1), (5, 1), True

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return Boundaries.suits(view)

    def grounds(self, states: Ints) -> Ints:
        assert self.snapshot.naive_model is not None
        is_probed = (self.snapshot.naive_model[states] != UNPROBED).any(axis=-1)
        return np.where(is_probed, paints.CALM, paints.BLANK)

    def label(self, state: int, action: int) -> Label | None:
        if (outcome := self.snapshot.probed(state, action)) is None:
            return None
        paint = paints.MISHAP if outcome["slip"] else paints.CALM
        return Label(paint, led_to=int(outcome["next_state"]), strong=True)

    def legend(self) -> list[Line]:
        about = line(Span("where each probe led", palette.FAINT))
        if not self.world.layout:
            return [about]
        stayed = keyed(self.display, "○", paints.CALM, "stayed")
        return [keyed(self.display, "▲", paints.MISHAP, "slipped"), stayed, about]
