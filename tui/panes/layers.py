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
from qtui.tui.drawing import contents, paints
from qtui.tui.drawing.axis import Scale
from qtui.tui.drawing.contents import Contents, Face, Label, Mark, listed
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

SAMPLED = 2000  # states, from which a large world's scale is taken
FEW_STATES = 30  # in a diagram of so many, every Q shows


class Layer(Contents):
    """It is made afresh for each frame. Most layers show one number for each state, as heat."""

    name = title = meaning = ""
    least_tile, close_tile, has_values = (4, 1), (5, 1), True
    shows_route = needs_exact = less_is_better = False
    keys: Sequence[Mark] = ()  # for the legend
    _painted: Floats = np.array([])

    def __init__(self, view: RunView) -> None:
        self.view, self.world, self.snapshot = view, view.world, view.snapshot
        self.costs, self.action_names = view.world.costs, view.world.action_names
        self.is_mean = len(self.snapshot.tables) > 1

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.knows_world or not cls.needs_exact

    def titles(self, shows_values: bool) -> list[str]:
        """For tiles, longest first."""
        return [self.title, self.title.partition(":")[0]]

    def numbers(self, states: Ints) -> Floats:
        """In the units that users see; NaN for nothing to show."""
        return np.full(len(states), np.nan)

    def corners(self, states: Ints) -> list[str]:
        return [""] * len(states)

    def guessed(self, states: Ints) -> Bools:
        return np.zeros(len(states), bool)

    def boundaries(self, states: Ints) -> Ints:
        numbers = self.snapshot.boundaries
        return np.full(len(states), UNNUMBERED) if numbers is None else numbers[states]

    def greedy(self, states: Ints) -> list[list[int]]:
        """None, where nothing has yet set a state's actions apart."""
        chosen, offered = self.snapshot.actions(states), self.world.available[states]
        if self.snapshot.prelude and not self.snapshot.position:
            q = self.snapshot.q[states]  # solved values that tie may differ in the last bit
            chosen = np.isclose(q, q.max(axis=1, keepdims=True), rtol=1e-12, atol=0) & offered
        all_tie = (chosen == offered).all(axis=1) & (offered.sum(axis=1) > 1)
        return listed(chosen & ~all_tie[:, None] & (self.world.shape[1] > 1))

    def faces(self, states: Ints) -> list[Face]:
        greedy = self.greedy(states) if self.has_arrows else [[]] * len(states)
        values = self.numbers(states).tolist() if self.has_values else [np.nan] * len(states)
        return list(map(Face, greedy, values, self.corners(states), self.guessed(states).tolist()))

    def grounds(self, states: Ints) -> Ints:
        return self._heat(self.numbers(states))

    def labelled(self, state: int, numbers: Floats, is_hot: Bools, symbol: str) -> dict[int, Label]:
        """A number for each action that a state offers."""
        offered, (greedy,) = self.world.offered(state), self.greedy(np.array([state]))
        heat = self._heat(np.where(is_hot & self.world.available[state], numbers, np.nan)).tolist()
        return {a: Label(heat[a], float(numbers[a]), symbol, None, a in greedy) for a in offered}

    def ramp(self) -> Line:
        """The key to the heat that has been painted so far."""
        if np.isnan(self._painted).all():
            return []
        ramp = self._scale.legend(self.view.options.display, self._painted)
        return line(Span(f"{self.meaning}: ", palette.FAINT), ramp)

    def sample(self, states: Ints) -> Floats:
        """The numbers that the scale is to cover. Counts and distances are measured from 0."""
        return np.append(self.numbers(states), 0.0)

    def _heat(self, numbers: Floats) -> Ints:
        self._painted = np.append(self._painted, numbers)
        return self._scale.paints(numbers)

    @cached_property
    def _scale(self) -> Scale:
        """Runs that are side by side share it."""
        samples = [type(self)(side).sample(_sampled_states(side)) for side in self.view.sides]
        return Scale.over(np.concatenate(samples), inverted=self.less_is_better)


def _sampled_states(view: RunView) -> Ints:
    acting, grid = view.world.acting_states, view.world.layout
    states = acting[:: 1 + len(acting) // SAMPLED]
    if grid and len(grid.plane_names) > 1:  # only one is in sight
        return grid.states[..., grid.place(view.centre)[2]].ravel()
    if grid and grid.exits:  # which are painted as what they are
        return np.extract(view.world.available[states].sum(axis=1) > 1, states)
    return states


def _stranded_key(view: RunView) -> list[Mark]:
    numbers = view.snapshot.boundaries
    return [contents.STRANDED] if numbers is not None and STRANDED in numbers else []


class StateValues(Layer):
    name, title, symbol = "values", "state values", "V"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        is_v = view.shown.plans or self.world.shape[1] == 1
        self.meaning = "Q" if self.by_action else "V" if is_v else "best Q"
        self.less_is_better = self.costs
        self.chooser = "policy" if self.snapshot.settings.planner is POLICY_ITERATION else "greedy"

    def numbers(self, states: Ints) -> Floats:
        """States that learning has not touched stay empty, so that it is seen to spread."""
        values = self.world.convert(self.snapshot.values(states))
        return np.where(self._untouched(states), np.nan, values)

    def guessed(self, states: Ints) -> Bools:
        """Those that still have the values which the probes gave them, and have not been tried."""
        if not (prelude := self.snapshot.prelude) or self.snapshot.before:
            return super().guessed(states)
        is_same = self.snapshot.q[states] == prelude.q[states]
        return np.asarray((is_same & (self.snapshot.visits[states] == 0)).all(axis=1))

    def grounds(self, states: Ints) -> Ints:
        heat = super().grounds(states)
        if isinstance(event := self.snapshot.event, ValuesSet):
            return np.where(np.isin(states, event.states), paints.UPDATED, heat)
        return heat if self.by_action else np.where(self.guessed(states), paints.faded(heat), heat)

    def labels(self, state: int) -> dict[int, Label]:
        is_touched = ~self._untouched(np.array([state]))
        labels = self.labelled(state, self.world.convert(self.snapshot.q[state]), is_touched, "Q")
        return labels if is_touched[0] or not self.world.layout else {}

    def sample(self, states: Ints) -> Floats:
        """Starting values count too, with room to fall, so that the scale stays still."""
        snapshot, world = self.snapshot, self.world
        if self.by_action or not (world.layout or world.shape[0] > FEW_STATES):
            return world.convert(snapshot.q[states])
        if not (prelude := snapshot.prelude):
            values, paid = snapshot.values(states), world.outcomes[snapshot.state]["reward"].max()
            # While all are 0, the first rewards tell which way they will go.
            return world.convert(values if values.any() else np.append(values, paid))
        guided = states[prelude.boundaries[states] != STRANDED]  # the others begin at the fallback
        start, states = prelude.q[guided], guided if 2 * len(guided) > len(states) else states
        lower = best_values(np.minimum(start, 1.25 * start))
        return world.convert(np.append(snapshot.values(states), lower))

    def _untouched(self, states: Ints) -> Bools:
        if plan := self.snapshot.plan:
            return np.asarray(~plan.backed_up[states])
        q, start = self.snapshot.q[states], self.snapshot.settings.init
        start = 0.0 if isinstance(start, str) else self.world.convert(float(start))
        return np.asarray(((q == start) | (q == -np.inf)).all(axis=1))


class Overview(StateValues):
    name, least_tile, close_tile, has_arrows = "overview", (2, 1), (4, 1), True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.title = f"{self.meaning}, {self.chooser} moves" if self.action_names[1:] else "value V"
        # A route through untested guesses would look like the answer.
        self.shows_route = not self.snapshot.prelude or self.snapshot.episodes.count > 0
        self.keys = _stranded_key(view)

    def titles(self, shows_values: bool) -> list[str]:
        value, move = self.meaning, f"{self.chooser} move"
        if not shows_values:
            return [f"colour: {value} · arrow: a {move}", move]
        return [f"each tile: its {self.title.replace(', ', ', and its ')}", self.title, value]

    def grounds(self, states: Ints) -> Ints:
        """Until it is first visited, a stranded state has only the fallback for a value."""
        is_lost = (self.boundaries(states) == STRANDED) & ~self.snapshot.visits[states].any(axis=1)
        return np.where(is_lost, paints.STRANDED, super().grounds(states))

    def corners(self, states: Ints) -> list[str]:
        numbers = self.boundaries(states).tolist()
        return ["!" if k == STRANDED else str(k) if k >= 0 else "" for k in numbers]


class Policy(StateValues):
    """In tables, where actions have no arrows, each has a colour."""

    name, least_tile, has_values, has_arrows, shows_route = "policy", (2, 1), False, True, True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.title = f"{self.chooser} moves" if self.snapshot.plan else "greedy policy"
        if isinstance(self.world.picture, Tables):
            names = self.action_names
            colours = zip(names, paints.heat(np.linspace(0.15, 0.95, len(names))), strict=True)
            self.keys = [Mark(name[:1].upper(), int(paint), name) for name, paint in colours]

    def grounds(self, states: Ints) -> Ints:
        if not self.keys:
            return super().grounds(states)
        greedy = self.greedy(states)
        return np.array([self.keys[g[0]].paint if len(g) == 1 else paints.BLANK for g in greedy])


class ActionValues(StateValues):
    name, title = "actions", "action values"
    by_action = has_arrows = True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        has_many = sum(move is not None for move in self.world.moves) > 4
        self.least_tile, self.close_tile = ((14, 4), (16, 4)) if has_many else ((12, 4), (12, 4))
        self.keys = [Mark("each edge:", paints.PAPER, "the Q of that move")] * any(self.world.moves)


class Boundaries(Layer):
    """Rings round the goal. While they grow, the newest is lit."""

    name = title = "boundaries"
    meaning, symbol = "moves to the goal", "k"
    counts_moves = less_is_better = True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        prelude, event = self.snapshot.prelude, self.snapshot.event
        self._last = int(prelude.boundaries.max()) if prelude else 0
        self._newest = [event.number] if isinstance(event, BoundaryFound) else []
        self.least_tile = max(3, len(str(self._last)) + 1), 1
        self.keys = _stranded_key(view) + [Mark(" ", paints.UPDATED, "newest")] * len(self._newest)

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.prelude is not None and view.snapshot.prelude.has_boundaries

    def numbers(self, states: Ints) -> Floats:
        return np.where(self.boundaries(states) >= 0, self.boundaries(states), np.nan)

    def corners(self, states: Ints) -> list[str]:
        return ["!" * (k == STRANDED) for k in self.boundaries(states).tolist()]

    def sample(self, states: Ints) -> Floats:
        """All the rings, even those still to come."""
        return np.array([0.0, self._last])

    def grounds(self, states: Ints) -> Ints:
        kinds = self.boundaries(states) == STRANDED, np.isin(self.boundaries(states), self._newest)
        return np.select(kinds, [paints.STRANDED, paints.UPDATED], super().grounds(states))


class NaiveModel(Layer):
    name, title = "model", "naive model: where each probe led"
    least_tile, has_values, by_action = (5, 1), False, True

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        if self.world.layout:
            self.keys = Mark("▲", paints.MISHAP, "slipped"), Mark("○", paints.CALM, "stayed")

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return view.snapshot.prelude is not None

    def grounds(self, states: Ints) -> Ints:
        assert self.snapshot.naive_model is not None
        is_probed = (self.snapshot.naive_model[states] != UNPROBED).any(axis=-1)
        return np.where(is_probed, paints.CALM, paints.BLANK)

    def labels(self, state: int) -> dict[int, Label]:
        return {
            action: Label(paints.MISHAP if met["slip"] else paints.CALM, led_to=met["next_state"])
            for action in self.world.offered(state)
            if (met := self.snapshot.probed(state, action)) is not None
        }


class Visits(Layer):
    name = title = meaning = "visits"
    symbol = "×"

    @classmethod
    def suits(cls, view: RunView) -> bool:
        return not view.shown.plans

    def numbers(self, states: Ints) -> Floats:
        counts = self.snapshot.visits[states].sum(axis=1)
        return np.where(counts > 0, counts, np.nan)

    def labels(self, state: int) -> dict[int, Label]:
        counts = self.snapshot.visits[state].astype(float)
        return self.labelled(state, counts, counts > 0, self.symbol)


class Error(Layer):
    name, title, meaning, symbol = "error", "distance from true Q", "largest error", "off"
    needs_exact = less_is_better = True

    def numbers(self, states: Ints) -> Floats:
        largest = best_values(self._errors(states))
        return np.where(largest > -np.inf, largest, np.nan)

    def labels(self, state: int) -> dict[int, Label]:
        return self.labelled(state, self._errors(state), self.world.available[state], self.symbol)

    def _errors(self, states: Ints | int) -> Floats:
        """NaN for an action that is not offered."""
        solution = self.view.exact.solution
        with np.errstate(all="ignore"):
            return np.abs(self.snapshot.q[states] - (solution.q[states] if solution else np.nan))


class Mistakes(Layer):
    name, title = "mistakes", "✕ greedy is not optimal"
    least_tile, has_values, has_arrows, needs_exact = (3, 1), False, True, True
    keys = (Mark("✕", paints.MISHAP, "a greedy action is not optimal"),)

    def grounds(self, states: Ints) -> Ints:
        is_judged = self.world.acting[states] & bool(self.view.exact.solution)
        ground = np.where(np.array(self.corners(states)) == "✕", paints.MISHAP, paints.CALM)
        return np.where(is_judged, ground, paints.BLANK)

    def corners(self, states: Ints) -> list[str]:
        chosen, solution = self.snapshot.actions(states), self.view.exact.solution
        wrong = chosen & ~(solution.optimal[states] if solution else chosen)
        return ["✕" if is_wrong else "" for is_wrong in np.asarray(wrong.any(axis=1))]


_OF_TABLE = Overview, Boundaries, NaiveModel, Policy, StateValues, ActionValues
_OF_PROGRESS = Visits, Error, Mistakes
LAYERS: dict[str, type[Layer]] = {layer.name: layer for layer in _OF_TABLE + _OF_PROGRESS}
_BY_PHASE = {"probes": NaiveModel, "boundaries": Boundaries}


def layer_of(view: RunView) -> type[Layer]:
    """The one that the user chose, or else the one that suits the phase and the world."""
    chosen, snapshot = LAYERS.get(view.options.layer or ""), view.snapshot
    if chosen and chosen.suits(view):
        return chosen
    if snapshot.before:
        return _BY_PHASE.get(snapshot.before.phase, Overview)
    return Policy if isinstance(view.world.picture, Tables) else Overview
