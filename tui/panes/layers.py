"""What the Grid pane can show of each state and action."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.learning.settings import POLICY_ITERATION
from qtui.engine.speedup.events import BoundaryFound, ValuesSet
from qtui.engine.speedup.probes import STRANDED, UNNUMBERED, UNPROBED
from qtui.engine.worlds.definition import Tables
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import Scale
from qtui.tui.drawing.contents import Contents, Face, Label, listed
from qtui.tui.drawing.sheet import keyed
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


LAYERS: dict[str, type[Layer]] = {
    layer.name: layer
    for layer in (
        Overview,
        Boundaries,
        NaiveModel,
        Policy,
        StateValues,
        ActionValues,
        Visits,
        Error,
        Mistakes,
    )
}
_BY_PHASE = {"probes": NaiveModel, "boundaries": Boundaries}


def layer_of(view: RunView) -> type[Layer]:
    """The one that the user chose, or else the one that suits the phase and the world."""
    chosen, snapshot = LAYERS.get(view.options.layer or ""), view.snapshot
    if chosen and chosen.suits(view):
        return chosen
    if snapshot.before:
        return _BY_PHASE.get(snapshot.before.phase, Overview)
    return Policy if isinstance(view.world.picture, Tables) else Overview
