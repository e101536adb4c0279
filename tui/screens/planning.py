"""Value iteration, sweep by sweep: what the agent could do if it knew the world's table."""

from dataclasses import replace

import numpy as np
from textual.geometry import Region

from qtui.engine.errors import InputError
from qtui.engine.planning.sweeps import ValueIteration
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.worlds.layout import DIRECTIONS
from qtui.tui import palette
from qtui.tui.drawing.rule import rule
from qtui.tui.explain.backup import explain_backup
from qtui.tui.explain.stage import laid_out
from qtui.tui.numbers import counted, number
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.layers import layer_of
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.screens.debugger import layout
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Span, line, padded, spelled, width_of
from qtui.tui.widgets.keys import Key, keys_for
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.pane import Drawn

LAYERS = ("values", "policy", "actions", "error", "mistakes")
MOST_SWEEPS = 100_000


class Planning(Page):
    KEYS = (
        Key("space .", "one sweep", lambda page: page.go(page.sweeps.count + 1)),
        Key("backspace ,", "back", lambda page: page.go(page.sweeps.count - 1)),
        Key("] c", "until it settles", lambda page: page.go(MOST_SWEEPS, settle=True)),
        Key("arrows", "pick", lambda page: None),
        *keys_for(DIRECTIONS, lambda page, by: page.grid.move(*by)),
        Key("v", "layer", lambda page: page.next_layer()),
        Key("r [", "restart", lambda page: page.go(0)),
        Key("q escape i", "close", Page.close),
    )

    def __init__(self, learning: RunView) -> None:
        if not learning.can_be_solved:
            raise InputError(
                "planning needs the world's table, and this log has none. Give --world"
            )
        self._learning = learning.snapshot
        self.sweeps = ValueIteration(learning.world, learning.snapshot.settings.gamma)
        has_actions = learning.world.available[learning.centre].any()
        picked = learning.centre if has_actions else learning.snapshot.state
        self._options = ViewOptions(LAYERS[0], picked, ascii_only=learning.options.ascii_only)
        self._view = RunView(self._moment(), self._options, self.paint)
        self.grid, self._table = GridPane(self._view), QTablePane(self._view)
        panes = {"header": Drawn(self._draw_header), "grid": self.grid}
        super().__init__(panes | {"table": self._table, "update": Drawn(self._draw_backup)})

    def on_open(self) -> None:
        self._view.show(self._moment())

    def arrange(self, width: int, height: int) -> dict[str, Region]:
        places = layout.single(
            self._view.world.layout, self._table.least_width, width, height + 1, False, "grid"
        )
        if update := places.get("update"):
            places["update"] = update._replace(height=height - update.y)
        return {name: place for name, place in places.items() if name in self.panes}

    def go(self, count: int, *, settle: bool = False) -> None:
        def show(sweeps: ValueIteration) -> None:
            self.sweeps = sweeps
            self._view.show(self._moment())

        self.do(_sweeping(self.sweeps, max(0, count), settle), show)

    def next_layer(self) -> None:
        self._options.layer = LAYERS[(LAYERS.index(self._options.layer or "") + 1) % len(LAYERS)]
        self._options.wants_exact |= layer_of(self._view).needs_exact
        self._view.show(self._view.shown)

    def _moment(self) -> ShownStep:
        blank = {"recent": (), "before": None, "prelude": None, "waiting": (), "interventions": ()}
        snapshot = replace(self._learning, tables=self.sweeps.q[np.newaxis], position=0, **blank)  # type: ignore[arg-type]
        return ShownStep(snapshot, None, None)

    def _draw_header(self, width: int, height: int) -> list[Line]:
        sweeps = self.sweeps
        change = Span(f"largest change {number(sweeps.change)}  " if sweeps.count else "")
        change = Span("settled  ", palette.GOOD) if sweeps.has_settled else change
        clock = line(change, Span(f"sweep {sweeps.count:,}", palette.STRONG))
        about = f"  {sweeps.world.name} · value iteration · γ {sweeps.gamma:g}"
        title = spelled(line(Span("qtui", palette.KEY), about), self._options.ascii_only)
        return [line(padded(title, max(0, width - width_of(clock) - 1)), " ", clock)]

    def _draw_backup(self, width: int, height: int) -> list[Line]:
        view, sweeps, ascii_only = self._view, self.sweeps, self._options.ascii_only
        backups = counted(sweeps.count * int(sweeps.world.available.sum()), "backup")
        effort = f"{backups}, against the learner's {counted(self._learning.step, 'step')}"
        optimal = Span("greedy policy is optimal", palette.GOOD) if view.exact.is_optimal else ""
        title = rule("Backup", [optimal, effort], width, ascii_only=ascii_only)
        return [
            title,
            *laid_out(explain_backup(sweeps, view.centre, view.words), width, ascii_only),
        ]


def _sweeping(sweeps: ValueIteration, count: int, settle: bool) -> Job[ValueIteration]:
    if count < sweeps.count:
        sweeps = ValueIteration(sweeps.world, sweeps.gamma)
    while sweeps.count < count and not (settle and sweeps.has_settled):
        sweeps = sweeps.swept()
        yield Progress("sweeping")
    return sweeps
