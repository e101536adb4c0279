"""One entry of the Q-table, with the marks that tie it to the update."""

from collections.abc import Sequence

import numpy as np

from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.numbers import decimals_for, table_number
from qtui.tui.panes.table_rows import EXACT
from qtui.tui.session.breakpoints import entry_condition
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line, padded, width_of

NAIVE_PHASES = ("probes", "boundaries")  # before there are values, the table shows Next(s,a)


def shows_model(view: RunView) -> bool:
    return view.snapshot.before is not None and view.snapshot.before.phase in NAIVE_PHASES


class TableCells:
    """Made afresh for each frame, so that the states in sight share one precision."""

    def __init__(self, view: RunView, states: Sequence[int], width: int, averaged: bool) -> None:
        self._view, self._width, self._averaged = view, width, averaged
        values = view.world.convert(view.snapshot.q[states])
        values = values[np.isfinite(values)]
        largest = float(np.abs(values).max(initial=0.0))
        before_point = len(f"{largest:.0f}") + bool((values < 0).any())
        self._decimals = max(1, min(decimals_for([largest]), width - 3 - before_point))

    def cell(self, state: int, table: int, action: int) -> Line:
        view, pair = self._view, (state, action)
        if not view.world.available[pair] or (table == EXACT and not view.exact.solution):
            return [Span(" " * self._width)]
        if shows_model(view) and table != EXACT:
            return self._right_aligned([self._next(*pair)], "")
        if table == EXACT and view.exact.solution:
            value, best = view.exact.solution.q[pair], view.exact.solution.optimal[pair]
        else:
            value, best = view.snapshot.tables[table, state, action], self._is_greedy(table, *pair)
        text = table_number(view.world.convert(float(value)), self._width - 2, self._decimals)
        breakpoints = view.shown.breakpoints
        stops = breakpoints and breakpoints.get(entry_condition(view.world, *pair))
        sign = [Span("◆", palette.ALERT)] if stops and table != EXACT else []
        return self._right_aligned(
            [*sign, Span(text, self._style(table, pair) or palette.FAINT * (not value))],
            "*" if best else " ",
        )

    def _is_greedy(self, table: int, state: int, action: int) -> bool:
        """Under Double Q it is the mean that counts. Where all tie, none is marked."""
        greedy = best_of(self._view.snapshot.q[state])
        all_tie = 1 < len(greedy) == self._view.world.available[state].sum()
        return action in greedy and not all_tie and not (self._averaged and table)

    def _style(self, table: int, pair: tuple[int, int]) -> str:
        shown, options = self._view.shown, self._view.options
        written = shown.update.table if shown.update else 0
        if table == EXACT:
            return palette.GREEN
        if pair == (options.picked, options.picked_action):
            return f"reverse {palette.STRONG}"
        if table == written and pair == shown.updated:
            return f"reverse {palette.UPDATED}"
        if table == (shown.update.next_table if shown.update else 0) and pair in shown.bootstrapped:
            return f"reverse underline {palette.BOOTSTRAP}"
        return f"underline {palette.BLUE}" if pair in shown.further_pairs else ""

    def _next(self, state: int, action: int) -> Span:
        world, outcome = self._view.world, self._view.snapshot.probed(state, action)
        if outcome is None:
            return Span("· ", palette.FAINT)
        name = world.state_name(int(outcome["next_state"]))
        name = name.strip("()") if world.layout else name
        style = f"underline {palette.RED}" if outcome["slip"] else ""
        return Span(name, self._style(0, (state, action)) or style)

    def _right_aligned(self, spans: Line, after: str) -> Line:
        spans = line(spans, after)
        return padded(line(" " * (self._width - width_of(spans)), spans), self._width)
