"""What the Grid pane can write in its cells."""

import math
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.planning.model import best_values
from qtui.engine.runs.events import best_of
from qtui.engine.speedup.boundaries import STRANDED
from qtui.engine.speedup.events import BoundaryFound, ValuesSet
from qtui.engine.worlds.layout import DIRECTIONS
from qtui.tui import palette
from qtui.tui.drawing.grid import ARROWS, Face, arrows
from qtui.tui.drawing.plot import tidy_range
from qtui.tui.numbers import compact, signed
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

SLIPPED = f"underline {palette.ALERT}"


class Layer:
    """Made afresh for each frame. It says what a state's cell and an action's arrow show."""

    name = title = ""
    cell_sizes: tuple[tuple[int, int], ...] = ((3, 1),)  # the least it needs, the best first
    needs_exact = False
    in_tenths = False  # of its range, where cells prove too narrow for their numbers

    def __init__(self, view: RunView) -> None:
        self.view, self.world, self.snapshot = view, view.world, view.snapshot

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.can_be_solved or not cls.needs_exact

    def face(self, state: int, width: int) -> Face:
        return Face()

    def label(self, state: int, action: int) -> Span:
        """The action and its mean reward."""
        outcomes = self.world.outcomes[state, action]
        reward = self.world.convert(float(outcomes["probability"] @ outcomes["reward"]))
        name = self.world.action_names[action]
        return Span(f"{name}: {signed(reward)}" if name.isdigit() else f"{name} {signed(reward)}")

    def legend(self) -> Line:
        return []

    def _greedy(self, state: int) -> list[int]:
        return best_of(self.snapshot.q[state]) if self.world.available[state].any() else []

    def _named(self, actions: list[int], width: int) -> str:
        if not self.world.layout:
            return "tie" if len(actions) > 1 else self.view.words.actions(actions)
        return arrows(self.world, actions) if len(actions) <= width else "+"


class Boundaries(Layer):
    name = title = "boundaries"

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.prelude is not None

    def face(self, state: int, width: int) -> Face:
        assert self.snapshot.boundaries is not None
        number, event = int(self.snapshot.boundaries[state]), self.snapshot.event
        if number == STRANDED:
            return Face("!", f"reverse {palette.ALERT}")
        if number <= 0:
            return Face()
        fresh = isinstance(event, BoundaryFound) and event.number == number
        return Face(compact(number, width + 1), f"reverse {palette.UPDATED}" if fresh else "")

    def legend(self) -> Line:
        stranded = self.snapshot.prelude and self.snapshot.prelude.stranded
        return line(
            "probed moves to the goal",
            line("; ", Span("!", palette.ALERT), " stranded") if stranded else "",
        )


class NaiveModel(Boundaries):
    name, title = "model", "naive model"
    cell_sizes = ((5, 1), (4, 1))

    def face(self, state: int, width: int) -> Face:
        if not (self.world.layout and self.world.available[state].any()):
            return Face()
        names = enumerate(self.world.action_names)
        return Face(sides={name: self._arrow(state, a) for a, name in names if name in DIRECTIONS})

    def label(self, state: int, action: int) -> Span:
        name = self.world.action_names[action]
        if (outcome := self.snapshot.probed(state, action)) is None:
            return Span(f"{name} ?", palette.FAINT)
        return Span(f"{name} → {self.world.state_name(int(outcome['next_state']))}")

    def legend(self) -> Line:
        if not self.world.layout:
            return line("where each action's probe led")
        slipped = Span("slipped", SLIPPED)
        return line("where ◂▴▾▸ each led; ∘ stayed, ", slipped)

    def _arrow(self, state: int, action: int) -> Span:
        assert self.world.layout
        if (outcome := self.snapshot.probed(state, action)) is None:
            return Span(" ")
        here, there = (self.world.layout.place(int(s)) for s in (state, outcome["next_state"]))
        move = there[0] - here[0], there[1] - here[1]
        way = next((way for way, offset in DIRECTIONS.items() if offset == move), None)
        glyph = ARROWS[way] if way else "∘" if move == (0, 0) else "~"
        # Cells are shaded like a chessboard, since their arrows may run together.
        shade = palette.FAINT if sum(here) % 2 else ""
        return Span(glyph, SLIPPED if outcome["slip"] else shade)


class Policy(Layer):
    name, title = "policy", "greedy policy"

    def face(self, state: int, width: int) -> Face:
        greedy = self._greedy(state)
        undecided = len(greedy) > 1 and len(greedy) == self.world.available[state].sum()
        return Face() if undecided else Face(self._named(greedy, width))

    def label(self, state: int, action: int) -> Span:
        text = super().label(state, action).text
        return Span(text, palette.STRONG if action in self._greedy(state) else palette.FAINT)

    def legend(self) -> Line:
        return line("greedy action", "; + a tie, · all tie" if self.world.layout else "")


class HeatMap(Layer):
    """One number for each state, on a background that shows its size."""

    cell_sizes = ((5, 1), (4, 1), (3, 1))
    meaning = ""

    @cached_property
    def numbers(self) -> Floats:
        """In the units that users see; NaN for nothing to show."""
        raise NotImplementedError

    @cached_property
    def _sample(self) -> Floats:
        sample = self.numbers[self.world.acting_states[:: 1 + len(self.numbers) // 2000]]
        return sample[np.isfinite(sample)]

    @cached_property
    def _range(self) -> tuple[float, float]:
        return tidy_range(self._sample) if len(self._sample) else (0.0, 1.0)

    @cached_property
    def _fits_two_digits(self) -> bool:
        return bool(((self._sample < 100) & (self._sample == np.floor(self._sample))).all())

    def face(self, state: int, width: int) -> Face:
        value, (low, high) = float(self.numbers[state]), self._range
        if math.isnan(value) or not self.world.available[state].any():
            return Face()
        text = compact(value, max(3, min(width, 6)))
        if not self.world.layout or math.isinf(value):
            return Face(text)
        share = min(max((value / 2 - low / 2) / (high / 2 - low / 2), 0.0), 0.999)
        self.in_tenths = width < 3 and low >= 0 and not self._fits_two_digits
        return Face(
            str(int(share * 10)) if self.in_tenths else text, palette.heat(share), fills=True
        )

    def legend(self) -> Line:
        if not self.world.layout:
            return line(self.meaning)
        low, high = (compact(limit, 6) for limit in self._range)
        scale = [Span("·", heat) for heat in palette.HEAT[::2]]
        return line(self.meaning, f": {low} ", scale, f" {high}")


class StateValues(HeatMap):
    name, title = "values", "state values"

    @property
    def meaning(self) -> str:  # type: ignore[override]
        return self.view.words.formula("max Q")

    @cached_property
    def numbers(self) -> Floats:
        q = self.snapshot.q
        best = best_values(np.where(np.isnan(q), -np.inf, q) if np.isnan(q).any() else q)
        return self.world.convert(np.where(best == -np.inf, np.nan, best))

    def face(self, state: int, width: int) -> Face:
        face, event = super().face(state, width), self.snapshot.event
        fresh = isinstance(event, ValuesSet) and state in event.states
        return Face(face.text, f"reverse {palette.UPDATED}") if fresh else face

    def label(self, state: int, action: int) -> Span:
        return ActionValues(self.view).label(state, action)


class ActionValues(Layer):
    name, title = "actions", "action values"
    cell_sizes = ((14, 3), (11, 3), (12, 2))

    def face(self, state: int, width: int) -> Face:
        if not (self.world.layout and self.world.available[state].any()):
            return Face()
        names, room = enumerate(self.world.action_names), min(6, (width - 2) // 2)
        sides = {n: self._value(state, a, room) for a, n in names if n in DIRECTIONS}
        return Face(sides=sides, ruled=True)

    def label(self, state: int, action: int) -> Span:
        text, style = self._value(state, action, 6)
        return Span(f"{self.world.action_names[action]}={text}", style)

    def legend(self) -> Line:
        return line("Q of each action; the greedy one is ", Span("bold", palette.STRONG))

    def _value(self, state: int, action: int, width: int) -> Span:
        style = palette.STRONG if action in self._greedy(state) else palette.FAINT
        return Span(
            compact(self.world.convert(float(self.snapshot.q[state, action])), width), style
        )


class Visits(HeatMap):
    name = title = "visits"
    meaning = "visits"

    @cached_property
    def numbers(self) -> Floats:
        visits = self.snapshot.visits @ np.ones(self.world.shape[1], np.int64)
        return np.where(visits > 0, visits, np.nan)

    def label(self, state: int, action: int) -> Span:
        return Span(
            f"{self.world.action_names[action]} ×{compact(self.snapshot.visits[state, action], 5)}"
        )


class Error(HeatMap):
    name, title = "error", "error against Q*"
    meaning, needs_exact = "largest |Q − Q*|", True

    @cached_property
    def _errors(self) -> Floats:
        solution = self.view.exact.solution
        with np.errstate(all="ignore"):
            errors = np.abs(self.snapshot.q - (solution.q if solution else np.nan))
        return np.where(self.world.available, errors, 0.0)

    @cached_property
    def numbers(self) -> Floats:
        return best_values(self._errors)

    def label(self, state: int, action: int) -> Span:
        return Span(f"{self.world.action_names[action]} {compact(self._errors[state, action], 6)}")


class Mistakes(Layer):
    name, title = "mistakes", "greedy against optimal"
    needs_exact = True

    def face(self, state: int, width: int) -> Face:
        solution, greedy = self.view.exact.solution, self._greedy(state)
        if not (solution and greedy):
            return Face()
        if solution.optimal[state, greedy].all():
            return Face(self._named(greedy, width), palette.GREEN)
        return Face("x" + self._named(greedy, width - 1), f"reverse {palette.ALERT}")

    def legend(self) -> Line:
        return line(Span("x", f"reverse {palette.ALERT}"), " a greedy action is not optimal")


LAYERS: dict[str, type[Layer]] = {
    layer.name: layer
    for layer in (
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
    """The one that the user chose, or else the one that suits the phase."""
    chosen, snapshot = LAYERS.get(view.options.layer or ""), view.snapshot
    if chosen and chosen.suits(view):
        return chosen
    if snapshot.before:
        return _BY_PHASE.get(snapshot.before.phase, StateValues)
    return Boundaries if snapshot.settings.init == "boundaries" and snapshot.prelude else Policy
