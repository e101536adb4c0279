"""One entry of the Q-table, with the marks that tie it to the update."""

from collections.abc import Sequence

import numpy as np

from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.numbers import compact, decimals_for
from qtui.tui.panes.table_rows import EXACT
from qtui.tui.session.breakpoints import entry_condition
from qtui.tui.session.scene import Scene
from qtui.tui.text import Line, Span, line, padded, width_of

NAIVE_PHASES = ("probes", "boundaries")  # before there are values, the table shows Next(s,a)


def shows_model(scene: Scene) -> bool:
    return scene.snapshot.before is not None and scene.snapshot.before.phase in NAIVE_PHASES


class TableCells:
    """Made afresh for each frame, so that the states in sight share one precision."""

    def __init__(self, scene: Scene, states: Sequence[int], width: int, averaged: bool) -> None:
        self._scene, self._width, self._averaged = scene, width, averaged
        values = scene.world.convert(scene.snapshot.q[states])
        values = values[np.isfinite(values)]
        largest = float(np.abs(values).max(initial=0.0))
        before_point = len(f"{largest:.0f}") + bool((values < 0).any())
        self._decimals = max(1, min(decimals_for([largest]), width - 3 - before_point))

    def cell(self, state: int, table: int, action: int) -> Line:
        scene, pair = self._scene, (state, action)
        if not scene.world.available[pair] or (table == EXACT and not scene.exact.solution):
            return [Span(" " * self._width)]
        if shows_model(scene) and table != EXACT:
            return self._right_aligned([self._next(*pair)], "")
        if table == EXACT and scene.exact.solution:
            value, best = scene.exact.solution.q[pair], scene.exact.solution.optimal[pair]
        else:
            value, best = scene.snapshot.tables[table, state, action], self._is_greedy(table, *pair)
        text = compact(scene.world.convert(float(value)), self._width - 2, self._decimals)
        breakpoints = scene.moment.breakpoints
        stops = breakpoints and breakpoints.get(entry_condition(scene.world, *pair))
        sign = [Span("◆", palette.ALERT)] if stops and table != EXACT else []
        return self._right_aligned(
            [*sign, Span(text, self._style(table, pair))], "*" if best else " "
        )

    def _is_greedy(self, table: int, state: int, action: int) -> bool:
        """Under Double Q it is the mean that counts. Where all tie, none is marked."""
        greedy = best_of(self._scene.snapshot.q[state])
        all_tie = 1 < len(greedy) == self._scene.world.available[state].sum()
        return action in greedy and not all_tie and not (self._averaged and table)

    def _style(self, table: int, pair: tuple[int, int]) -> str:
        moment, look = self._scene.moment, self._scene.look
        written = moment.update.table if moment.update else 0
        if table == EXACT:
            return palette.GREEN
        if pair == (look.picked, look.picked_action):
            return f"reverse {palette.STRONG}"
        if table == written and pair == moment.updated:
            return f"reverse {palette.UPDATED}"
        if table == (3 - written if written else 0) and pair in moment.bootstrapped:
            return f"underline {palette.BOOTSTRAP}"
        return f"underline {palette.BLUE}" if pair in moment.further_pairs else ""

    def _next(self, state: int, action: int) -> Span:
        world, outcome = self._scene.world, self._scene.snapshot.probed(state, action)
        if outcome is None:
            return Span("· ", palette.FAINT)
        name = world.state_name(int(outcome["next_state"]))
        name = name.strip("()") if world.layout else name
        style = f"underline {palette.RED}" if outcome["slip"] else ""
        return Span(name, self._style(0, (state, action)) or style)

    def _right_aligned(self, spans: Line, after: str) -> Line:
        spans = line(spans, after)
        return padded(line(" " * (self._width - width_of(spans)), spans), self._width)
