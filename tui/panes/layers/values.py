"""The layers that show what has been learned."""

from collections.abc import Sequence

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.learning.settings import POLICY_ITERATION
from qtui.engine.speedup.events import ValuesSet
from qtui.engine.speedup.probes import STRANDED, UNNUMBERED
from qtui.engine.worlds.definition import Tables
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Face, Label
from qtui.tui.drawing.sheet import keyed
from qtui.tui.panes.layers.layer import HeatLayer
from qtui.tui.panes.layers.speedup import stranded_key
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

FEW_STATES = 30  # in a diagram of so many, every Q shows


class StateValues(HeatLayer):
    name, title, symbol = "values", "state values", "V"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        is_v = view.shown.plans or self.world.shape[1] == 1
        self.meaning, self.less_is_better = "V" if is_v else "best Q", self.costs
        self._chooser = "policy" if self.snapshot.settings.planner is POLICY_ITERATION else "greedy"

    def numbers(self, states: Ints) -> Floats:
        """States that learning has not touched stay empty, so that it is seen to spread."""
        values = self.world.convert(self.snapshot.values(states))
        return np.where(self._untouched(states), np.nan, values)

    def grounds(self, states: Ints) -> Ints:
        heat = super().grounds(states)
        if isinstance(event := self.snapshot.event, ValuesSet):
            return np.where(np.isin(states, event.states), paints.UPDATED, heat)
        return heat if self.by_action else np.where(self._guessed(states), paints.faded(heat), heat)

    def faces(self, states: Ints) -> list[Face]:
        greedy = (
            self.greedy(states)
            if self.has_arrows and self.world.shape[1] > 1
            else [[]] * len(states)
        )
        values = self.numbers(states) if self.has_values else np.full(len(states), np.nan)
        corners, guessed = self._corners(states), self._guessed(states).tolist()
        return list(map(Face, greedy, values.tolist(), corners, guessed))

    def labels(self, state: int) -> dict[int, Label]:
        is_touched = not self._untouched(np.array([state]))[0]
        labels = self.labelled(state, self.world.convert(self.snapshot.q[state]), is_touched, "Q")
        return labels if is_touched or not self.world.layout else {}

    def sample(self) -> Floats:
        """Starting values count too, with room to fall, so that the scale stays still."""
        states, prelude, world = self._sampled(), self.snapshot.prelude, self.world
        if self.by_action or not (world.layout or world.shape[0] > FEW_STATES):
            values = self.snapshot.q[states]
            return world.convert(values[values > -np.inf])
        if not prelude:  # while all are 0, the first rewards tell which way they will go
            values, paid = self.snapshot.values(states), world.outcomes[self.snapshot.state]
            return world.convert(
                values if values.any() else np.append(values, paid["reward"].max())
            )
        guided = states[prelude.boundaries[states] != STRANDED]  # the others begin at the fallback
        start, states = prelude.q[guided], guided if 2 * len(guided) > len(states) else states
        lower = best_values(np.minimum(start, 1.25 * start))
        return world.convert(np.append(self.snapshot.values(states), lower))

    def _corners(self, states: Ints) -> list[str]:
        return [""] * len(states)

    def _guessed(self, states: Ints) -> Bools:
        """Those that still have the values which the probes gave them, and have not been tried."""
        if not (prelude := self.snapshot.prelude) or self.snapshot.before:
            return np.zeros(len(states), bool)
        is_same = self.snapshot.q[states] == prelude.q[states]
        return np.asarray((is_same & (self.snapshot.visits[states] == 0)).all(axis=1))

    def _untouched(self, states: Ints) -> Bools:
        if plan := self.snapshot.plan:
            return np.asarray(~plan.backed_up[states])
        q, start = self.snapshot.q[states], self.snapshot.settings.init
        start = 0.0 if isinstance(start, str) else self.world.convert(float(start))
        return np.asarray(((q == start) | (q == -np.inf)).all(axis=1))


class Overview(StateValues):
    name, title = "overview", "value, greedy move"
    least_tile, close_tile, has_arrows = (2, 1), (4, 1), True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        # A route through untested guesses would look like the answer.
        self.shows_route = not self.snapshot.prelude or self.snapshot.episodes.count > 0

    def titles(self, shows_values: bool) -> list[str]:
        value, move = self.meaning, f"{self._chooser} move"
        if self.world.shape[1] == 1:  # there is no move to choose
            return [f"each tile: its {value}", value]
        if shows_values:
            return [f"each tile: its {value}, and its {move}s", f"{value}, {move}s", value]
        return [f"colour: {value} · arrow: a {move}", move]

    def grounds(self, states: Ints) -> Ints:
        """Until it is first visited, a stranded state has only the fallback for a value."""
        is_lost = (self._boundaries(states) == STRANDED) & ~self.snapshot.visits[states].any(axis=1)
        return np.where(is_lost, paints.STRANDED, super().grounds(states))

    def legend(self) -> list[Line]:
        return [*super().legend(), *stranded_key(self.view)]

    def _corners(self, states: Ints) -> list[str]:
        numbers = self._boundaries(states).tolist()
        return ["!" if k == STRANDED else str(k) if k >= 0 else "" for k in numbers]

    def _boundaries(self, states: Ints) -> Ints:
        numbers = self.snapshot.boundaries
        return np.full(len(states), UNNUMBERED) if numbers is None else numbers[states]


class Policy(StateValues):
    name, title = "policy", "greedy policy"
    least_tile, has_values, has_arrows, shows_route = (2, 1), False, True, True

    def titles(self, shows_values: bool) -> list[str]:
        return [f"{self._chooser} moves" if self.snapshot.plan else self.title]

    def grounds(self, states: Ints) -> Ints:
        """In tables, where actions have no arrows, each has a colour."""
        if not isinstance(self.world.picture, Tables):
            return super().grounds(states)
        return self._colours(
            [each[0] if len(each) == 1 else np.nan for each in self.greedy(states)]
        )

    def legend(self) -> list[Line]:
        if not isinstance(self.world.picture, Tables):
            return super().legend()
        names = self.world.action_names
        colours = zip(names, self._colours(range(len(names))).tolist(), strict=True)
        return [keyed(self.display, name[:1].upper(), paint, name) for name, paint in colours]

    def _colours(self, actions: Sequence[float]) -> Ints:
        return paints.heat(0.15 + 0.8 * np.array(actions) / max(1, self.world.shape[1] - 1))


class ActionValues(StateValues):
    name, title = "actions", "action values"
    by_action = has_arrows = True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        has_many = sum(move is not None for move in self.world.moves) > 4
        self.meaning = "Q"
        self.least_tile, self.close_tile = ((14, 4), (16, 4)) if has_many else ((12, 4), (12, 4))

    def legend(self) -> list[Line]:
        about = line(Span("each edge: the Q of that move", palette.FAINT))
        return [*super().legend(), *[about] * bool(self.world.layout)]
