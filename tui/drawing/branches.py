"""A world too tangled for a row of states: each state with its actions branching below it."""

import math

import numpy as np
from rich.cells import cell_len

from qtui.engine.arrays import Bools
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.diagram import Diagram
from qtui.tui.drawing.sheet import Box, chip
from qtui.tui.drawing.tiling import following
from qtui.tui.numbers import percent, table_number
from qtui.tui.text import Line, Span, fitted, joined, line, padded, shortened, spelled, width_of

LONGEST_NAME = 16
MOST_OUTCOMES = 12  # of one action; more would never fit on its line


class Branches(Diagram):
    def draw(self, centre: int, known: Bools) -> None:
        """Every state if all fit; else `centre`, and as many as fit of those that it leads to.

        `known` has the state-action pairs whose outcomes are known.
        """
        world, height, row = self.world, self.sheet.height, 0
        states, outcomes = world.acting_states, world.outcomes[centre]
        if len(states) > height or len(states) + world.available[states].sum() > height:
            states = np.append(centre, outcomes["next_state"][outcomes["probability"] > 0])
        for state in dict.fromkeys(states.tolist()):
            actions = np.flatnonzero(known[state]).tolist()
            if not row or (world.acting[state] and row + len(actions) < height):
                self._state(row, state)
                self._actions(row + 1, state, actions)
                row += 1 + len(actions)

    def _state(self, row: int, state: int) -> None:
        face, mark = self.contents.face(state), self.overlay.marks.get(state)
        value = "" if math.isnan(face.value) else table_number(face.value, 7)
        about = joined("  ", [value, face.corner and f"boundary {face.corner}"])
        about = about if self.world.acting[state] else [Span("an end", palette.FAINT)]
        sign = chip(mark.sign, mark.paint, self.sheet.display) if mark else ""
        self._put(0, row, state, joined(" ", [self._node(state), about, sign]))

    def _actions(self, top: int, state: int, actions: list[int]) -> None:
        names, greedy = self.world.action_names, self.contents.face(state).actions
        lit = next((i for i, a in enumerate(actions) if (state, a) == self.overlay.updated), 0)
        room = max(1, self.sheet.height - 1)
        shown = actions[following(0, room, len(actions), lit) :][:room]
        labels = {action: self.label(state, action, 10) for action in shown}
        wide = min(self.sheet.width // 4, max((cell_len(names[a]) for a in shown), default=0))
        for row, action in enumerate(shown, top):
            style = palette.STRONG if action in greedy else palette.FAINT
            branch = Span(" ╰─ " if action == actions[-1] else " ├─ ", palette.FAINT)
            name = Span(fitted(names[action], wide) + " ", style)
            label = padded(labels[action], max(map(width_of, labels.values())))
            x = self._put(0, row, state, line(branch, name, label, Span(" ─▶", style)))
            self._outcomes(x, row, state, action)

    def _outcomes(self, x: int, row: int, state: int, action: int) -> None:
        """Where an action leads, the likeliest first, with the mean reward of going there."""
        outcomes = self.world.outcomes[state, action]
        outcomes = outcomes[outcomes["probability"] > 0]
        targets, firsts, which = np.unique(outcomes["next_state"], True, True)
        chances, means = np.bincount(which, outcomes["probability"]), outcomes[firsts]
        means["reward"] = np.bincount(which, outcomes["probability"] * outcomes["reward"]) / chances
        for index in np.argsort(-chances, kind="stable")[:MOST_OUTCOMES]:
            target, mean = int(targets[index]), means[index]
            odds = Span(percent(chances[index]), palette.FAINT) if len(chances) > 1 else ""
            reward = self.reward(mean, 12) if mean["reward"] or mean["noise"] else ""
            x = self._put(x + 1, row, target, joined(" ", [self._node(target), odds, reward])) + 1

    def _put(self, x: int, row: int, state: int, spans: Line) -> int:
        """Half of a number would be another number, so what does not fit is left out."""
        fits = x + width_of(spelled(spans)) <= self.sheet.width or not x
        end = self.sheet.put(x, row, spans if fits else [Span("…".ljust(self.sheet.width))])
        self.sheet.link(Box(x, row, end - x, 1), state)
        return end

    def _node(self, state: int) -> Span:
        name, display = shortened(self.world.state_name(state), LONGEST_NAME), self.sheet.display
        if state == self.overlay.agent:
            return chip(f"●{name} ", paints.AGENT, display)
        return Span(f" {name} ", paints.ground(self.paint(state), display) or palette.STRONG)
