"""The layers that show how far learning has come."""

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.tui.drawing import paints
from qtui.tui.drawing.faces import Face, Label
from qtui.tui.drawing.sheet import keyed
from qtui.tui.panes.layers.layer import HeatMap, Layer
from qtui.tui.text import Line


class Visits(HeatMap):
    name = title = meaning = "visits"
    symbol = "×"

    def numbers(self, states: Ints) -> Floats:
        return np.where(self.world.acting[states], self.snapshot.visits[states].sum(axis=1), np.nan)

    def grounds(self, states: Ints) -> Ints:
        return np.where(self.numbers(states) > 0, super().grounds(states), paints.BLANK)

    def label(self, state: int, action: int) -> Label | None:
        count = np.array([self.snapshot.visits[state, action] or np.nan], float)
        return Label(int(self._heat(count)[0]), float(np.nan_to_num(count[0])), self.symbol)


class Error(HeatMap):
    name, title = "error", "distance from Q*"
    meaning, symbol, needs_exact = "largest |Q − Q*|", "off", True
    less_is_better = True

    def numbers(self, states: Ints) -> Floats:
        return np.where(self.world.acting[states], best_values(self._errors(states)), np.nan)

    def label(self, state: int, action: int) -> Label | None:
        error = self._errors(np.array([state]))[:, action]
        return Label(int(self._heat(error)[0]), float(error[0]), self.symbol)

    def _errors(self, states: Ints) -> Floats:
        solution = self.view.exact.solution
        with np.errstate(all="ignore"):
            errors = np.abs(self.snapshot.q[states] - (solution.q[states] if solution else np.nan))
        return np.where(self.world.available[states], errors, 0.0)


class Mistakes(Layer):
    name, title = "mistakes", "greedy against optimal"
    has_arrows = needs_exact = True
    least_tile = 3, 1

    def grounds(self, states: Ints) -> Ints:
        if not self.view.exact.solution:
            return super().grounds(states)
        ground = np.where(self._is_wrong(states), paints.STRANDED, paints.CALM)
        return np.where(self.world.acting[states], ground, paints.BLANK)

    def face(self, state: int) -> Face:
        is_wrong = self.view.exact.solution and self._is_wrong(np.array([state]))[0]
        return Face(self.greedy(state), boundary="✕" if is_wrong else "")

    def legend(self) -> list[Line]:
        return [keyed(self.display, "✕", paints.STRANDED, "a greedy action is not optimal")]

    def _is_wrong(self, states: Ints) -> Bools:
        assert self.view.exact.solution
        q, optimal = self.snapshot.q[states], self.view.exact.solution.optimal[states]
        greedy = (q == q.max(axis=-1, keepdims=True)) & self.world.available[states]
        return np.asarray((greedy & ~optimal).any(axis=-1))
