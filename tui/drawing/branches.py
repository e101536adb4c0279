"""A world too tangled for a row of states: each state with its actions branching below it."""

import math

import numpy as np
from rich.cells import cell_len

from qtui.engine.arrays import Bools
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.diagram_text import label_chip, paint_of, reward_text
from qtui.tui.drawing.sheet import Sheet, chip
from qtui.tui.drawing.tiling import following
from qtui.tui.numbers import percent, table_number
from qtui.tui.text import Line, Span, fitted, joined, line, padded, spelled, width_of

LONGEST_NAME = 16
MOST_OUTCOMES = 12  # of one action; more would never fit on its line


class BranchPicture:
    """`known` has the pairs whose outcomes are known, if not all are."""

    def __init__(
        self,
        sheet: Sheet,
        world: World,
        centre: int,
        contents: Contents,
        overlay: Overlay,
        known: Bools | None,
    ) -> None:
        self._sheet, self._world, self._contents, self._overlay = sheet, world, contents, overlay
        self._states = np.full((sheet.height, sheet.width), -1)  # that a click on each cell picks
        row = 0
        for state in _states_around(world, centre, sheet.height):
            offered = [a for a in world.offered(state) if known is None or known[state, a]]
            row = self._branches(row, state, offered)

    def state_at(self, x: int, row: int) -> int | None:
        return next((int(s) for s in self._states[row : row + 1, x : x + 1].flat if s >= 0), None)

    def _branches(self, row: int, state: int, offered: list[int]) -> int:
        """Returns the row after them."""
        sheet, world, overlay, face = (
            self._sheet,
            self._world,
            self._overlay,
            self._contents.face(state),
        )
        value = "" if math.isnan(face.value) else table_number(face.value, 7)
        about = joined("  ", [value, face.corner and f"boundary {face.corner}"])
        about = about if world.acting[state] else [Span("an end", palette.FAINT)]
        sign = (
            chip(mark.sign, mark.paint, sheet.display) if (mark := overlay.marks.get(state)) else ""
        )
        self._put(0, row, state, joined(" ", [self._node(state), about, sign]))

        lit = next((i for i, a in enumerate(offered) if (state, a) == overlay.updated), 0)
        room = max(1, sheet.height - 1)
        shown = offered[following(0, room, len(offered), lit) :][:room]
        names = min(
            sheet.width // 4, max((cell_len(world.action_names[a]) for a in shown), default=0)
        )
        chips = [
            label_chip(world, self._contents, overlay, (state, a), 10, sheet.display) for a in shown
        ]
        for below, (action, label) in enumerate(zip(shown, chips, strict=True), row + 1):
            style = palette.STRONG if action in face.actions else palette.FAINT
            branch = Span(" ╰─ " if action == offered[-1] else " ├─ ", palette.FAINT)
            name = Span(fitted(world.action_names[action], names) + " ", style)
            start = line(branch, name, padded(label, max(map(width_of, chips))), Span(" ─▶", style))
            self._outcomes(self._put(0, below, state, start), below, state, action)
        return row + 1 + len(shown)

    def _outcomes(self, x: int, row: int, state: int, action: int) -> None:
        """Where an action leads, the likeliest first, with the mean reward of going there."""
        outcomes = self._world.outcomes[state, action]
        outcomes = outcomes[outcomes["probability"] > 0]
        targets, firsts, which = np.unique(outcomes["next_state"], True, True)
        chances = np.bincount(which, outcomes["probability"])
        means = outcomes[firsts]
        means["reward"] = np.bincount(which, outcomes["probability"] * outcomes["reward"]) / chances
        for index in np.argsort(-chances, kind="stable")[:MOST_OUTCOMES]:
            target, mean = int(targets[index]), means[index]
            odds = Span(percent(chances[index]), palette.FAINT) if len(chances) > 1 else ""
            reward = reward_text(self._world, mean, 12) if mean["reward"] or mean["noise"] else ""
            x = self._put(x + 1, row, target, joined(" ", [self._node(target), odds, reward])) + 1

    def _put(self, x: int, row: int, state: int, spans: Line) -> int:
        """Half of a number would be another number, so what does not fit is left out."""
        fits = x + width_of(spelled(spans)) <= self._sheet.width or not x
        end = self._sheet.put(x, row, spans if fits else [Span("…".ljust(self._sheet.width))])
        self._states[row : row + 1, x:end] = state
        return end

    def _node(self, state: int) -> Span:
        name, display = self._world.state_name(state), self._sheet.display
        name = fitted(name, min(cell_len(name), LONGEST_NAME))
        if state == self._overlay.agent:
            return chip(f"●{name} ", paints.AGENT, display)
        paint = paint_of(self._world, self._contents, state)
        return Span(f" {name} ", paints.ground(paint, display) or palette.STRONG)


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
