"""Value iteration, sweep by sweep: what the agent could do if it knew the world's table."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from qtui.engine.errors import InputError
from qtui.engine.planning.sweeps import ValueIteration
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.tui import palette
from qtui.tui.explain.backup import explain_backup
from qtui.tui.explain.stage import laid_out
from qtui.tui.numbers import counted, number
from qtui.tui.panes.board import Board
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.layers import layer_of
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, line, padded, spelled, width_of

LAYERS = ("values", "policy", "actions", "error", "mistakes")
MOST_SWEEPS = 100_000


class SweepsView(RunView):
    """The planner's values, shown as if they were a run's."""

    def __init__(self, learning: RunView, on_exact: Callable[[], None]) -> None:
        self.learning = learning.snapshot
        self.sweeps = ValueIteration(learning.world, learning.snapshot.settings.gamma)
        has_actions = learning.world.available[learning.centre].any()
        options = replace(
            learning.options, layer=LAYERS[0], focus="grid", zoomed=False, caption=None
        )
        options.pick(learning.centre if has_actions else learning.snapshot.state)
        super().__init__(self._as_step(), options, on_exact)

    def show_sweeps(self, sweeps: ValueIteration) -> None:
        self.sweeps = sweeps
        self.show(self._as_step())

    def _as_step(self) -> ShownStep:
        blank = {"recent": (), "before": None, "prelude": None, "waiting": (), "interventions": ()}
        snapshot = replace(self.learning, tables=self.sweeps.q[np.newaxis], position=0, **blank)  # type: ignore[arg-type]
        return ShownStep(snapshot, None, None)


class SweepsHeader(Pane):
    NAME = "header"
    view: SweepsView

    def body(self, width: int, height: int) -> list[Line]:
        sweeps = self.view.sweeps
        change = Span(f"largest change {number(sweeps.change)}  " if sweeps.count else "")
        change = Span("settled  ", palette.GOOD) if sweeps.has_settled else change
        clock = line(change, Span(f"sweep {sweeps.count:,}", palette.STRONG))
        about = f"  {sweeps.world.name} · value iteration · γ {sweeps.gamma:g}"
        title = spelled(line(Span("qtui", palette.KEY), about), self.options.ascii_only)
        return [line(padded(title, max(0, width - width_of(clock) - 1)), " ", clock)]


class BackupPane(Pane):
    NAME, TITLE = "update", "Backup"
    view: SweepsView

    def details(self) -> list[Part]:
        view = self.view
        backups = counted(view.sweeps.count * int(view.world.available.sum()), "backup")
        optimal = Span("greedy policy is optimal", palette.GOOD) if view.exact.is_optimal else ""
        return [optimal, f"{backups}, against the learner's {counted(view.learning.step, 'step')}"]

    def body(self, width: int, height: int) -> list[Line]:
        stages = explain_backup(self.view.sweeps, self.view.centre, self.view.words)
        return laid_out(stages, width, self.options.ascii_only)


class Planning(QtuiScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,.", "sweep(1)", "one sweep"),
        Binding("backspace,comma", "sweep(-1)", "back"),
        Binding("],c", "settle", "until it settles"),
        *(
            Binding(key, f"pick{by}", "pick" * (key == "up"), key == "up", "arrows")
            for key, by in DIRECTIONS.items()
        ),
        Binding("v", "next_layer", "layer"),
        Binding("r,[", "restart", "restart"),
        Binding("q,escape,i", "close", "close"),
    ]

    def __init__(self, learning: RunView) -> None:
        if not learning.can_be_solved:
            raise InputError(
                "planning needs the world's table, and this log has none. Give --world"
            )
        self._view = SweepsView(learning, lambda: self.app.redraw())
        super().__init__(self._view.options)
        self._board = Board([SweepsHeader, GridPane, QTablePane, BackupPane], self._view)

    def content(self) -> ComposeResult:
        yield self._board

    def on_mount(self) -> None:
        self._view.show(self._view.shown)

    def action_sweep(self, by: int) -> None:
        self._go(self._view.sweeps.count + by)

    def action_settle(self) -> None:
        self._go(MOST_SWEEPS, settle=True)

    def action_restart(self) -> None:
        self._go(0)

    def action_pick(self, down: int, right: int) -> None:
        self._board.panes["grid"].move(down, right)

    def action_next_layer(self) -> None:
        options = self.options
        options.layer = LAYERS[(LAYERS.index(options.layer or "") + 1) % len(LAYERS)]
        options.wants_exact |= layer_of(self._view).needs_exact
        self._view.show(self._view.shown)

    def _go(self, count: int, *, settle: bool = False) -> None:
        self.do(_sweeping(self._view.sweeps, max(0, count), settle), self._view.show_sweeps)


def _sweeping(sweeps: ValueIteration, count: int, settle: bool) -> Job[ValueIteration]:
    if count < sweeps.count:
        sweeps = ValueIteration(sweeps.world, sweeps.gamma)
    while sweeps.count < count and not (settle and sweeps.has_settled):
        sweeps = sweeps.swept()
        yield Progress("sweeping")
    return sweeps
