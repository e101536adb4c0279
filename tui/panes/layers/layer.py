"""What all layers have in common, and those that show one number as heat."""

from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.tui import palette
from qtui.tui.drawing.contents import Contents, Face, Label, listed
from qtui.tui.drawing.scale import Scale
from qtui.tui.drawing.terrain import is_floor, symbols_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

SAMPLED = 2000  # states, from which a large world's scale is taken


class Layer(Contents):
    """It is made afresh for each frame."""

    name = title = ""
    shows_route = needs_exact = False

    def __init__(self, view: RunView) -> None:
        self.view, self.world, self.snapshot = view, view.world, view.snapshot
        self.display, self.costs = view.options.display, view.world.costs
        self.action_names = view.world.action_names

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.can_be_solved or not cls.needs_exact

    def titles(self, shows_values: bool) -> list[str]:
        """Longest first."""
        return [self.title]

    def legend(self) -> list[Line]:
        """It is asked for after the picture is drawn. The most important comes first."""
        return []

    def greedy(self, states: Ints) -> list[list[int]]:
        """None, where nothing has yet set a state's actions apart."""
        chosen, offered = self.snapshot.actions(states), self.world.available[states]
        if self.snapshot.prelude and not self.snapshot.position:
            q = self.snapshot.q[states]  # solved values that tie may differ in the last bit
            chosen = np.isclose(q, q.max(axis=1, keepdims=True), rtol=1e-12, atol=0) & offered
        all_tie = (chosen == offered).all(axis=1) & (offered.sum(axis=1) > 1)
        return listed(chosen & ~all_tie[:, None])


class HeatLayer(Layer):
    """One number for each state, as heat. Runs that are side by side share one scale."""

    least_tile, close_tile, has_values = (4, 1), (5, 1), True
    meaning, less_is_better = "", False
    _painted: Floats = np.array([])

    def numbers(self, states: Ints) -> Floats:
        """In the units that users see; NaN for nothing to show."""
        raise NotImplementedError

    def grounds(self, states: Ints) -> Ints:
        return self.heat(self.numbers(states))

    def faces(self, states: Ints) -> list[Face]:
        return [Face(value=value) for value in self.numbers(states).tolist()]

    def heat(self, numbers: Floats) -> Ints:
        self._painted = np.append(self._painted, numbers)
        return self.scale.paints(numbers)

    def labelled(
        self, state: int, numbers: Floats, is_hot: Bools | bool, symbol: str
    ) -> dict[int, Label]:
        """A number for each action that a state offers."""
        offered, (greedy,) = self.world.offered(state), self.greedy(np.array([state]))
        heat = self.heat(np.where(is_hot & self.world.available[state], numbers, np.nan)).tolist()
        return {a: Label(heat[a], float(numbers[a]), symbol, strong=a in greedy) for a in offered}

    def legend(self) -> list[Line]:
        if np.isnan(self._painted).all():
            return []
        ramp = self.scale.legend(self.display, self._painted)
        return [line(Span(f"{self.meaning}: ", palette.FAINT), ramp)]

    @cached_property
    def scale(self) -> Scale:
        samples = [type(self)(side).sample() for side in self.view.sides]
        return Scale.over(np.concatenate(samples), inverted=self.less_is_better)

    def sample(self) -> Floats:
        """The numbers that the scale is to cover. Counts and distances are measured from 0."""
        return np.append(self.numbers(self._sampled()), 0.0)

    def _sampled(self) -> Ints:
        acting = self.world.acting_states
        states, grid = acting[:: 1 + len(acting) // SAMPLED], self.world.layout
        if grid and len(grid.plane_names) > 1:  # only one is in sight
            return grid.states[..., grid.place(self.view.centre)[2]].ravel()
        if grid and grid.exits:  # which are painted as what they are
            return states[is_floor(symbols_of(grid).ravel()[states])]
        return states
