"""What all layers have in common, and those that show one number as heat."""

from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.faces import Face, Label
from qtui.tui.drawing.scale import Scale
from qtui.tui.drawing.terrain import is_floor, symbols_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

SAMPLED = 2000  # states, from which a large world's scale is taken


class Layer:
    """Made afresh for each frame. It is the `Contents` of a picture."""

    name = title = symbol = ""
    least_tile, close_tile = (2, 1), (4, 1)
    has_arrows = by_action = shows_route = needs_exact = False

    def __init__(self, view: RunView) -> None:
        self.view, self.world, self.snapshot = view, view.world, view.snapshot
        self.display, self.costs = view.options.display, view.world.costs

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.can_be_solved or not cls.needs_exact

    def grounds(self, states: Ints) -> Ints:
        return np.full(states.shape, paints.BLANK)

    def face(self, state: int) -> Face:
        return Face()

    def label(self, state: int, action: int) -> Label | None:
        return None

    def legend(self) -> list[Line]:
        """Asked for after the picture is drawn. The most important comes first."""
        return []

    def greedy(self, state: int) -> list[int]:
        """None, where nothing has yet set the actions apart."""
        values = self.snapshot.q[state]
        best = best_of(values) if self.world.acting[state] else []
        if best and self.snapshot.position == 0:  # planned values that tie differ in the last bit
            best = np.flatnonzero(values >= values[best[0]] - 1e-12 * abs(values[best[0]])).tolist()
        return [] if 1 < len(best) == np.count_nonzero(self.world.available[state]) else best


class HeatMap(Layer):
    """One number for each state, as heat. Runs that are side by side share one scale."""

    least_tile, close_tile = (4, 1), (5, 1)
    meaning, less_is_better = "", False
    _painted: Floats = np.array([])

    def numbers(self, states: Ints) -> Floats:
        """In the units that users see; NaN for nothing to show."""
        raise NotImplementedError

    def grounds(self, states: Ints) -> Ints:
        return self._heat(self.numbers(states))

    def face(self, state: int) -> Face:
        return Face(value=self._number_of(state))

    def legend(self) -> list[Line]:
        ramp = self.scale.legend(self.display, self._painted)
        return [line(Span(f"{self.meaning} ", palette.FAINT), ramp)]

    @cached_property
    def scale(self) -> Scale:
        return Scale.over(
            np.concatenate([type(self)(side).sample for side in self.view.sides]),
            inverted=self.less_is_better,
        )

    @cached_property
    def sample(self) -> Floats:
        """Counts and distances are measured from 0."""
        return np.append(self.numbers(self._sampled), 0.0)

    @cached_property
    def _sampled(self) -> Ints:
        acting = self.world.acting_states
        states, grid = acting[:: 1 + len(acting) // SAMPLED], self.world.layout
        if grid and len(grid.plane_names) > 1:  # only one is in sight
            return grid.states[..., grid.place(self.view.centre)[2]].ravel()
        if grid and grid.exits:  # which are painted as what they are
            return states[is_floor(symbols_of(grid).ravel()[states])]
        return states

    @cached_property
    def _all_numbers(self) -> list[float] | None:
        count = self.world.shape[0]
        return self.numbers(np.arange(count)).tolist() if count <= 10 * SAMPLED else None

    def _number_of(self, state: int) -> float:
        known = self._all_numbers
        return known[state] if known else float(self.numbers(np.array([state]))[0])

    def _heat(self, numbers: Floats) -> Ints:
        self._painted = np.append(self._painted, numbers)
        return self.scale.paints(numbers)
