"""What the Grid pane can show of each state and action."""

import math
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.runs.events import best_of
from qtui.engine.speedup.boundaries import STRANDED
from qtui.engine.speedup.events import BoundaryFound, ValuesSet
from qtui.engine.speedup.probes import UNPROBED
from qtui.engine.worlds.definition import Tables
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.faces import Face, Label
from qtui.tui.drawing.paints import Display, Paint
from qtui.tui.drawing.scale import Scale
from qtui.tui.drawing.sheet import chip
from qtui.tui.drawing.terrain import is_floor, symbols_of
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Span, joined, line

SAMPLED = 2000  # states, from which a large world's scale is taken


def display_of(options: ViewOptions) -> Display:
    return Display(options.colours, options.ascii_only, options.dark)


class Layer:
    """Made afresh for each frame. It is the `Contents` of a picture."""

    name = title = symbol = ""
    least_tile, close_tile = (2, 1), (4, 1)
    has_arrows = by_action = shows_route = needs_exact = False

    def __init__(self, view: RunView) -> None:
        self.view, self.world, self.snapshot = view, view.world, view.snapshot
        self.display, self.costs = display_of(view.options), view.world.costs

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

    def _key(self, sign: str, paint: Paint, meaning: str) -> Line:
        return line(chip(sign, paint, self.display), Span(f" {meaning}", palette.FAINT))


class HeatMap(Layer):
    """One number for each state, as heat. Runs that are side by side share one scale."""

    least_tile, close_tile = (4, 1), (5, 1)
    meaning = ""
    _painted: Floats = np.array([])

    def numbers(self, states: Ints) -> Floats:
        """In the units that users see; NaN for nothing to show."""
        raise NotImplementedError

    def grounds(self, states: Ints) -> Ints:
        return self._heat(self.numbers(states))

    def face(self, state: int) -> Face:
        return Face(value=self._number_of(state))

    def legend(self) -> list[Line]:
        scale = self.scale.including(self._painted)
        return [line(Span(f"{self.meaning} ", palette.FAINT), scale.legend(self.display))]

    @cached_property
    def scale(self) -> Scale:
        return Scale.over(np.concatenate([type(self)(side).sample for side in self.view.sides]))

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


class StateValues(HeatMap):
    name, title, symbol = "values", "state values", "V"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.meaning = "cost" if self.world.costs else "value"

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
    def scale(self) -> Scale:
        return super().scale._replace(inverted=self.world.costs)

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
        start = prelude.q[states[prelude.boundaries[states] != STRANDED]]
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
        keys = (self._key(name[:1].upper(), self._paint_of([a]), name) for a, name in names)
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

    def numbers(self, states: Ints) -> Floats:
        return np.where(self.world.acting[states], best_values(self._errors(states)), np.nan)

    def label(self, state: int, action: int) -> Label | None:
        error = self._errors(np.array([state]))[:, action]
        return Label(int(self._heat(error)[0]), float(error[0]), self.symbol)

    @cached_property
    def scale(self) -> Scale:
        return super().scale._replace(inverted=True)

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
        return [self._key("✕", paints.STRANDED, "a greedy action is not optimal")]

    def _is_wrong(self, states: Ints) -> Bools:
        assert self.view.exact.solution
        q, optimal = self.snapshot.q[states], self.view.exact.solution.optimal[states]
        greedy = (q == q.max(axis=-1, keepdims=True)) & self.world.available[states]
        return np.asarray((greedy & ~optimal).any(axis=-1))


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
        rings = line(Span("moves to the goal ", palette.FAINT), self._scale.legend(self.display))
        is_growing = isinstance(self.snapshot.event, BoundaryFound)
        return [*self.stranded_key(), rings, *[self._key(" ", paints.AGENT, "newest")] * is_growing]

    def stranded_key(self) -> list[Line]:
        numbers = self.snapshot.boundaries
        has_any = numbers is not None and (numbers == STRANDED).any()
        return [self._key("!", paints.STRANDED, "stranded")] if has_any else []

    @cached_property
    def _scale(self) -> Scale:
        preludes = [side.snapshot.prelude for side in self.view.sides]
        last = max(2, *(int(prelude.boundaries.max()) for prelude in preludes if prelude))
        return Scale(1, last, 1, last, inverted=True)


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
        stayed = self._key("○", paints.CALM, "stayed")
        return [self._key("▲", paints.MISHAP, "slipped"), stayed, about]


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
