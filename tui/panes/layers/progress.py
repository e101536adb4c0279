"""The layers that show how far learning has come."""

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Face, Label
from qtui.tui.drawing.sheet import keyed
from qtui.tui.panes.layers.layer import HeatLayer, Layer
from qtui.tui.session.view import RunView
from qtui.tui.text import Line


class Visits(HeatLayer):
    name = title = meaning = "visits"
    symbol = "×"

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return not view.snapshot.plan

    def numbers(self, states: Ints) -> Floats:
        counts = self.snapshot.visits[states].sum(axis=1)
        return np.where(counts > 0, counts, np.nan)

    def labels(self, state: int) -> dict[int, Label]:
        counts = self.snapshot.visits[state].astype(float)
        return self.labelled(state, counts, counts > 0, self.symbol)


class Error(HeatLayer):
    name, title, meaning, symbol = "error", "distance from true Q", "largest error", "off"
    needs_exact = less_is_better = True

    def numbers(self, states: Ints) -> Floats:
        largest = best_values(self._errors(states))
        return np.where(largest > -np.inf, largest, np.nan)

    def labels(self, state: int) -> dict[int, Label]:
        return self.labelled(state, self._errors(np.array([state]))[0], True, self.symbol)

    def _errors(self, states: Ints) -> Floats:
        """NaN for an action that is not offered."""
        solution = self.view.exact.solution
        with np.errstate(all="ignore"):
            return np.abs(self.snapshot.q[states] - (solution.q[states] if solution else np.nan))


class Mistakes(Layer):
    name, title = "mistakes", "✕ greedy is not optimal"
    has_arrows = needs_exact = True
    least_tile = 3, 1

    def grounds(self, states: Ints) -> Ints:
        is_judged = self.world.acting[states] & bool(self.view.exact.solution)
        ground = np.where(self._is_wrong(states), paints.MISHAP, paints.CALM)
        return np.where(is_judged, ground, paints.BLANK)

    def faces(self, states: Ints) -> list[Face]:
        judged = zip(self.greedy(states), self._is_wrong(states).tolist(), strict=True)
        return [Face(greedy, corner="✕" * is_wrong) for greedy, is_wrong in judged]

    def legend(self) -> list[Line]:
        return [keyed(self.display, "✕", paints.MISHAP, "a greedy action is not optimal")]

    def _is_wrong(self, states: Ints) -> Bools:
        chosen, solution = self.snapshot.actions(states), self.view.exact.solution
        return np.asarray(
            (chosen & ~(solution.optimal[states] if solution else chosen)).any(axis=1)
        )
