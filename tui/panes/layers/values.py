"""The layers that show what has been learned."""

import math
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.speedup.boundaries import STRANDED
from qtui.engine.speedup.events import ValuesSet
from qtui.engine.worlds.definition import Tables
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.faces import Face, Label
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import keyed
from qtui.tui.panes.layers.layer import HeatMap
from qtui.tui.panes.layers.speedup import Boundaries
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, joined, line


class StateValues(HeatMap):
    name, title, symbol = "values", "state values", "V"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.meaning = "cost" if self.world.costs else "value"
        self.less_is_better = self.world.costs

    def numbers(self, states: Ints) -> Floats:
        return self._best(self.snapshot.q[states])

    def grounds(self, states: Ints) -> Ints:
        """States that learning has not touched stay blank, so that it is seen to spread."""
        heat = self._heat(np.where(self._untouched(states), np.nan, self.numbers(states)))
        if isinstance(event := self.snapshot.event, ValuesSet):
            return np.where(np.isin(states, event.states), paints.AGENT, heat)
        return heat

    def label(self, state: int, action: int) -> Label | None:
        return self._labels(state)[action]

    @cached_property
    def sample(self) -> Floats:
        """Starting values count too, with room to fall, so that the scale stays still."""
        states, prelude = self._sampled, self.snapshot.prelude
        if self.by_action or not (self.world.layout or self.world.shape[0] > 30):  # each Q shows
            values = self.snapshot.q[states]
            return self.world.convert(values[values > -np.inf])
        if not prelude:  # while all are 0, the first rewards tell which way they will go
            paid = self.world.outcomes[self.snapshot.state]["reward"]
            values = self.numbers(states)
            return values if values.any() else np.append(values, self.world.convert(paid.max()))
        guided = states[prelude.boundaries[states] != STRANDED]  # the others begin at the fallback
        start, states = prelude.q[guided], guided if 2 * len(guided) > len(states) else states
        return np.append(self.numbers(states), self._best(np.minimum(start, 1.25 * start)))

    def _best(self, q: Floats) -> Floats:
        best = best_values(np.where(np.isnan(q), -np.inf, q))
        return self.world.convert(np.where(best == -np.inf, np.nan, best))

    def _untouched(self, states: Ints) -> Bools:
        q, start = self.snapshot.q[states], self.snapshot.settings.init
        start = 0.0 if isinstance(start, str) else self.world.convert(float(start))
        return np.asarray(((q == start) | (q == -np.inf)).all(axis=1))

    def _labels(self, state: int) -> list[Label]:
        if state not in self._labelled:
            values, greedy = self.world.convert(self.snapshot.q[state]), self.greedy(state)
            hidden = ~self.world.available[state] | self._untouched(np.array([state]))
            heat = self._heat(np.where(hidden, np.nan, values)).tolist()
            self._labelled[state] = [
                Label(paint, value, "Q", strong=action in greedy)
                for action, (paint, value) in enumerate(zip(heat, values.tolist(), strict=True))
            ]
        return self._labelled[state]

    @cached_property
    def _labelled(self) -> dict[int, list[Label]]:
        return {}


class Overview(StateValues):
    name, title = "overview", "value, greedy move"
    close_tile, has_arrows, shows_route = (4, 1), True, True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self._boundaries = Boundaries(view) if Boundaries.suits(view) else None
        self.least_tile = (3, 1) if self._boundaries else (2, 1)
        self.title += ", boundary" if self._boundaries else ""

    def face(self, state: int) -> Face:
        boundary = self._boundaries.face(state).boundary if self._boundaries else ""
        return Face(self.greedy(state), self._number_of(state), boundary)

    def grounds(self, states: Ints) -> Ints:
        """Until it is first visited, a stranded state has only the fallback for a value."""
        heat, numbers = super().grounds(states), self.snapshot.boundaries
        if numbers is None:
            return heat
        is_lost = (numbers[states] == STRANDED) & ~self.snapshot.visits[states].any(axis=-1)
        return np.where(is_lost, paints.STRANDED, heat)

    def legend(self) -> list[Line]:
        if not self._boundaries:
            return super().legend()
        number = line(Span("3", palette.STRONG), Span(" in a corner: boundary", palette.FAINT))
        return [*super().legend(), *self._boundaries.stranded_key(), number]


class Policy(StateValues):
    name, title = "policy", "greedy policy"
    least_tile, has_arrows, shows_route = (2, 1), True, True

    def face(self, state: int) -> Face:
        return Face(self.greedy(state))

    def grounds(self, states: Ints) -> Ints:
        """In tables, where actions have no arrows, each has a colour."""
        if not isinstance(self.world.picture, Tables):
            return super().grounds(states)
        return np.array([self._paint_of(self.greedy(state)) for state in states.tolist()])

    def legend(self) -> list[Line]:
        if not isinstance(self.world.picture, Tables):
            return super().legend()
        names = enumerate(self.world.action_names)
        keys = (
            keyed(self.display, name[:1].upper(), self._paint_of([a]), name) for a, name in names
        )
        return [joined("   ", keys)]

    def _paint_of(self, greedy: list[int]) -> Paint:
        if len(greedy) != 1:
            return paints.BLANK
        return int(paints.heat(np.array(0.15 + 0.8 * greedy[0] / max(1, self.world.shape[1] - 1))))


class ActionValues(StateValues):
    name, title = "actions", "action values"
    by_action = has_arrows = True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.meaning = "Q"
        self.close_tile = (16, 3) if sum(map(bool, self.world.moves)) > 4 else (12, 3)
        # Wedges alone say much, where there are colours for them.
        self.least_tile = (6, 2) if self.display.colours > 16 else (self.close_tile[0] - 2, 3)

    def face(self, state: int) -> Face:
        return Face(self.greedy(state), math.nan if self.world.layout else self._number_of(state))

    def legend(self) -> list[Line]:
        return [*super().legend(), [Span("the greedy one is bright", palette.FAINT)]]
