"""A world too tangled for a row of states: each state with its actions branching below it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rich.cells import cell_len

from qtui.engine.arrays import Bools
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.diagram_text import label_chip, paint_of, reward_text
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import chip
from qtui.tui.drawing.viewport import following
from qtui.tui.numbers import percent, table_number
from qtui.tui.text import Line, Span, fitted, joined, line, padded, width_of

LONGEST_NAME = 16
MOST_OUTCOMES = 12  # of one action; more would never fit on its line

# A line in pieces, each with the state that a click on it picks.
Row = list[tuple[int, Line]]


@dataclass(frozen=True)
class BranchPicture:
    world: World
    centre: int
    contents: Contents
    overlay: Overlay
    size: tuple[int, int]
    display: Display
    known: Bools | None = None  # the pairs whose outcomes are, if not all

    def lines(self) -> list[Line]:
        return [line(*(spans for _, spans in row)) for row in self._rows]

    def state_at(self, x: int, row: int) -> int | None:
        for state, spans in self._rows[row] if 0 <= row < len(self._rows) else ():
            if (x := x - width_of(spans)) < 0:
                return state
        return None

    @cached_property
    def _rows(self) -> list[Row]:
        states = _states_around(self.world, self.centre, self.size[1])
        return [row for state in states for row in self._branches(state)]

    def _branches(self, state: int) -> Iterator[Row]:
        world, face, (width, height) = self.world, self.contents.face(state), self.size
        offered, mark = world.offered(state), self.overlay.marks.get(state)
        value = "" if math.isnan(face.value) else table_number(face.value, 7)
        about = joined("  ", [value, face.corner and f"boundary {face.corner}"])
        about = about if offered else [Span("an end", palette.FAINT)]
        sign = chip(mark.sign, mark.paint, self.display) if mark else ""
        yield [(state, joined(" ", [self._node(state), about, sign]))]

        offered = [action for action in offered if self.known is None or self.known[state, action]]
        lit = next((i for i, a in enumerate(offered) if (state, a) == self.overlay.updated), 0)
        first = following(0, max(1, height - 1), len(offered), lit)
        shown = offered[first : first + max(1, height - 1)]
        names = min(width // 4, max((cell_len(world.action_names[a]) for a in shown), default=0))
        chips = {
            a: label_chip(world, self.contents, self.overlay, (state, a), 10, self.display)
            for a in shown
        }
        widest = max(map(width_of, chips.values()), default=0)
        for action, label in chips.items():
            style = palette.STRONG if action in face.actions else palette.FAINT
            branch = Span(" ╰─ " if action == offered[-1] else " ├─ ", palette.FAINT)
            name = Span(fitted(world.action_names[action], names) + " ", style)
            start = line(branch, name, padded(label, widest), Span(" ─▶", style))
            yield [(state, start), *self._outcomes(state, action)]

    def _outcomes(self, state: int, action: int) -> Iterator[tuple[int, Line]]:
        outcomes = self.world.outcomes[state, action]
        chances = list(chances_of(self.world, state, action).items())[:MOST_OUTCOMES]
        for target, chance in chances:
            own = outcomes[(outcomes["next_state"] == target) & (outcomes["probability"] > 0)]
            mean = own[0].copy()
            mean["reward"] = own["probability"] @ own["reward"] / chance
            odds = Span(percent(chance), palette.FAINT) if len(chances) > 1 else ""
            reward = reward_text(self.world, mean, 12) if mean["reward"] or mean["noise"] else ""
            yield target, line(" ", joined(" ", [self._node(target), odds, reward]), " ")

    def _node(self, state: int) -> Span:
        name = self.world.state_name(state)
        name = fitted(name, min(cell_len(name), LONGEST_NAME))
        if state == self.overlay.agent:
            return chip(f"●{name} ", paints.AGENT, self.display)
        paint = paint_of(self.world, self.contents, state)
        return Span(f" {name} ", paints.ground(paint, self.display) or palette.STRONG)


def chances_of(world: World, state: int, action: int) -> dict[int, float]:
    """Where an action leads, the likeliest first."""
    outcomes = world.outcomes[state, action]
    targets, which = np.unique(outcomes["next_state"], return_inverse=True)
    chances = np.bincount(which, outcomes["probability"])
    order = np.argsort(-chances, kind="stable")
    return {int(targets[i]): float(chances[i]) for i in order if chances[i] > 0}


def _states_around(world: World, centre: int, height: int) -> list[int]:
    """Every state if all their branches fit; else one, and as many as fit of those it leads to."""
    acting = world.acting_states
    if len(acting) <= height and len(acting) + world.available[acting].sum() <= height:
        return [int(state) for state in acting]
    outcomes, shown = world.outcomes[centre], [centre]
    height -= 1 + world.available[centre].sum()
    for state in dict.fromkeys(outcomes["next_state"][outcomes["probability"] > 0].tolist()):
        if state != centre and 1 < (tall := 1 + world.available[state].sum()) <= height:
            shown, height = [*shown, state], height - tall
    return shown
