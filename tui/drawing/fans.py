"""A world too tangled for a row of states: each state with its actions fanning out below it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.graph import Lettering
from qtui.tui.drawing.viewport import following
from qtui.tui.numbers import percent
from qtui.tui.text import Line, Span, line, padded, width_of

LONGEST_NAME = 16
MOST_OUTCOMES = 12  # of one action; more would never fit on its line

# A line in pieces, each with the state that a click on it picks.
Row = list[tuple[int, Line]]


@dataclass(frozen=True)
class FanPicture:
    world: World
    lettering: Lettering
    states: list[int]
    width: int
    height: int
    known: Bools | None = None  # the pairs whose outcomes are, if not all

    def lines(self) -> list[Line]:
        return [line(*(spans for _, spans in row)) for row in self._rows]

    def state_at(self, x: int, y: int) -> int | None:
        for state, spans in self._rows[y] if 0 <= y < len(self._rows) else ():
            if (x := x - width_of(spans)) < 0:
                return state
        return None

    @cached_property
    def _rows(self) -> list[Row]:
        return [row for state in self.states for row in self._fan(state)]

    def _fan(self, state: int) -> Iterator[Row]:
        lettering, face = self.lettering, self.lettering.faces(state, 8)
        offered = self.world.offered(state)
        about = Span(face.text, face.style) if offered else Span("an end", palette.FAINT)
        offered = [action for action in offered if self.known is None or self.known[state, action]]
        yield [(state, line(lettering.node(self.world, state, LONGEST_NAME), " ", about))]
        lit = next((i for i, action in enumerate(offered) if (state, action) == lettering.lit), 0)
        room = max(1, self.height - 1)
        first = following(0, room, len(offered), lit)
        labels = {a: lettering.label(state, a) for a in offered[first : first + room]}
        longest = min(self.width // 2, max((width_of([x]) for x in labels.values()), default=0))
        for action, label in labels.items():
            style, text = label.style or palette.FAINT, padded([label], longest)[0]
            branch = Span(" ╰─ " if action == offered[-1] else " ├─ ", style)
            shaft = Span(f" {'─' * (longest - width_of([text]))}─▸", style)
            yield [(state, [branch, text, shaft]), *self._outcomes(state, action)]

    def _outcomes(self, state: int, action: int) -> Row:
        chances = list(chances_of(self.world, state, action).items())[:MOST_OUTCOMES]
        return [
            (
                target,
                line(
                    " ",
                    self.lettering.node(self.world, target, LONGEST_NAME),
                    Span(f" {percent(chance)}" if len(chances) > 1 else "", palette.FAINT),
                ),
            )
            for target, chance in chances
        ]


def chances_of(world: World, state: int, action: int) -> dict[int, float]:
    """Where an action leads, the likeliest first."""
    outcomes = world.outcomes[state, action]
    targets, which = np.unique(outcomes["next_state"], return_inverse=True)
    chances = np.bincount(which, outcomes["probability"])
    order = np.argsort(-chances, kind="stable")
    return {int(targets[i]): float(chances[i]) for i in order if chances[i] > 0}


def states_around(world: World, centre: int, height: int) -> list[int]:
    """Every state if all their fans fit; else one, and as many as fit of those it leads to."""
    acting = world.acting_states
    if len(acting) <= height and len(acting) + world.available[acting].sum() <= height:
        return [int(state) for state in acting]
    outcomes, shown = world.outcomes[centre], [centre]
    height -= 1 + world.available[centre].sum()
    for state in dict.fromkeys(outcomes["next_state"][outcomes["probability"] > 0].tolist()):
        if state != centre and 1 < (tall := 1 + world.available[state].sum()) <= height:
            shown, height = [*shown, state], height - tall
    return shown
