"""Planning, sweep by sweep: what the agent could do if it knew the world's table."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from textual.app import ComposeResult

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.planning.stepping import Method, Planner
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.tui import palette
from qtui.tui.explain.stage import ASIDE, WORKING, laid_out
from qtui.tui.explain.stepping import explain_backup
from qtui.tui.numbers import counted, number
from qtui.tui.panes.board import Board
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.layers import layer_of
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.keys import Key
from qtui.tui.session.exact import Exact
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, joined, line, padded, spelled, width_of

LAYERS = ("overview", "values", "policy", "mistakes")
Q_LAYERS = ("actions", "error")  # only where the grid shows Q itself
ROOMY_COLUMN = 10  # of the screen for each of the grid's: with less, numbers go before arrows
MOST_SWEEPS = 100_000  # for one key; values that never settle stop there


class _NoAgent(ShownStep):
    @property
    def agent(self) -> None:
        return None


class PlannerView(RunView):
    """A planner's values, shown as if they were a run's.

    A grid draws each row's best value and best actions. `for_grid` has rows made up so that
    those are the policy's value and the actions to point out.
    """

    def __init__(self, learning: RunView, on_exact: Callable[[], None]) -> None:
        self.learning = learning.snapshot
        self.planner = Planner(learning.world, learning.snapshot.settings.gamma)
        has_actions = learning.world.available[learning.centre].any()
        options = replace(
            learning.options, layer=LAYERS[0], focus="grid", zoomed=False, caption=None
        )
        options.pick(learning.centre if has_actions else learning.snapshot.state)
        super().__init__(self._as_step(self.planner.q), options)
        self.for_grid = RunView(self.shown, options, on_exact)

    @property
    def exact(self) -> Exact:
        return self.for_grid.exact

    def show_planner(self, planner: Planner) -> None:
        self.planner, self.shown, table = planner, self._as_step(planner.q), planner.q
        if (policy := planner.policy) is not None:
            pointed = planner.greedy if planner.method is Method.POLICY_EVALUATION else policy > 0
            values = planner.values[:, None]
            others = np.where(self.world.available, values - np.abs(values) - 1, -np.inf)
            table = np.where(pointed, values, others)
        self.for_grid.show(self._as_step(table))

    def _as_step(self, q: Floats) -> ShownStep:
        snapshot = replace(
            self.learning,
            settings=replace(self.learning.settings, init=0.0),
            position=0,
            tables=q[np.newaxis],
            recent=(),
            waiting=(),
            interventions=(),
            prelude=None,
            before=None,
            past=None,
        )
        return _NoAgent(snapshot, None, None)


class PlannerGrid(GridPane):
    def __init__(self, view: PlannerView) -> None:
        super().__init__(view.for_grid)


class PlannerHeader(Pane):
    NAME = "header"
    view: PlannerView

    def body(self, width: int, height: int) -> list[Line]:
        planner = self.view.planner
        policy = f"policy {planner.improvements + (not planner.is_done)}" * (
            planner.method is Method.POLICY_ITERATION
        )
        sweep = Span(f"sweep {planner.sweeps:,}", palette.STRONG)
        clock = joined("  ", [_state_of(planner), policy, sweep])
        method = Span(planner.method.value + " in place" * planner.in_place, palette.STRONG)
        about = line(planner.world.name, " · ", method, f" · γ {planner.gamma:g}")
        room = max(0, width - width_of(clock) - 1)
        titles = line(Span("qtui", palette.KEY), "  ", about), about, line(method)
        fitting = (each for each in titles if width_of(spelled(each)) <= room)
        return [line(padded(spelled(next(fitting, titles[-1])), room), " ", clock)]


class BackupPane(Pane):
    NAME, TITLE = "update", "Backup"
    view: PlannerView

    def details(self) -> list[Part]:
        view, planner, standing = self.view, self.view.planner, self.view.exact.standing
        whose = "π" if planner.method is Method.POLICY_ITERATION else "greedy policy"
        is_optimal = planner.steps and standing and standing.greedy.everywhere
        optimal = Span(f"{whose} is optimal everywhere", palette.GOOD) if is_optimal else ""
        backups = counted(planner.sweeps * int(view.world.acting.sum()), "state")
        steps = counted(view.learning.step, "step")
        return [optimal, f"{backups} backed up; the learner has taken {steps}"]

    def body(self, width: int, height: int) -> list[Line]:
        stages = explain_backup(self.view.planner, self.view.centre, self.view.words)
        ranks = range(ASIDE, WORKING - 1, -1)
        layouts = [laid_out(stages, width, rank) for rank in ranks]
        lines = next((each for each in layouts if len(each) <= height), layouts[-1])
        return lines[-height:]  # the result matters most


class Planning(QtuiScreen[None]):
    def __init__(self, learning: RunView) -> None:
        if not learning.can_be_solved:
            raise InputError(
                "planning needs the world's table, and this log has none. Give --world"
            )
        self._view = PlannerView(learning, lambda: self.app.redraw())
        super().__init__(self._view.options)
        self._board = Board([PlannerHeader, PlannerGrid, QTablePane, BackupPane], self._view)

    def content(self) -> ComposeResult:
        yield self._board

    def on_mount(self) -> None:
        grid = self._view.world.layout
        if grid and self.app.size.width < ROOMY_COLUMN * grid.shape[1]:
            self.options.layer = "values"
        self.action_restart()

    def keymap(self) -> list[Key]:
        has_ties = self._view.planner.method is Method.POLICY_ITERATION
        return [
            Key("space .", self.action_step, "step"),
            Key("backspace ,", self.action_back, "back"),
            Key("]", self.action_settle, "until V settles"),
            Key("m", self.action_next_method, "method"),
            Key("c", self.action_finish, "to the end"),
            Key("o", self.action_toggle_place, "in place"),
            *[Key("t", self.action_toggle_ties, "ties")] * has_ties,
            *(
                Key(key, partial(self.action_pick, *by), "pick" * (key == "up"), "arrows")
                for key, by in DIRECTIONS.items()
            ),
            Key("v", self.action_next_layer, "layer"),
            Key("r [", self.action_restart, "restart"),
            Key("q escape i", self.close, "close"),
        ]

    def is_framed(self, width: int, height: int) -> bool:
        return False

    def action_step(self) -> None:
        planner = self._view.planner
        self._go(planner, lambda later: later.steps > planner.steps)

    def action_back(self) -> None:
        planner = self._view.planner
        self._go(planner.restarted(), lambda later: later.steps >= planner.steps - 1)

    def action_settle(self) -> None:
        planner = self._view.planner
        self._go(planner, lambda p: p.is_done or (p.has_settled and p is not planner))

    def action_finish(self) -> None:
        self._go(self._view.planner, lambda later: later.is_done)

    def action_restart(self) -> None:
        self._view.show_planner(self._view.planner.restarted())

    def action_next_method(self) -> None:
        methods, planner = list(Method), self._view.planner
        method = methods[(methods.index(planner.method) + 1) % len(methods)]
        self.options.layer = LAYERS[0] if self.options.layer in Q_LAYERS else self.options.layer
        self._view.show_planner(replace(planner.restarted(), method=method))

    def action_toggle_place(self) -> None:
        planner = self._view.planner
        self._view.show_planner(replace(planner.restarted(), in_place=not planner.in_place))

    def action_toggle_ties(self) -> None:
        planner = self._view.planner
        self._view.show_planner(replace(planner.restarted(), keeps_ties=not planner.keeps_ties))
        self.say(
            "in a tie, π ", "takes the first action" if planner.keeps_ties else "keeps its action"
        )

    def action_pick(self, down: int, right: int) -> None:
        self._board.panes["grid"].move(down, right)

    def action_next_layer(self) -> None:
        options, planner = self.options, self._view.planner
        layers = LAYERS + (Q_LAYERS if planner.policy is None else ())
        options.layer = layers[(layers.index(options.layer or "") + 1) % len(layers)]
        options.wants_exact |= layer_of(self._view).needs_exact
        self._view.show_planner(planner)

    def _go(self, planner: Planner, is_there: Callable[[Planner], bool]) -> None:
        most = self._view.planner.steps + MOST_SWEEPS

        async def sweep() -> None:
            self._view.show_planner(await self.app.runner.run(_planning(planner, is_there, most)))

        self.attempt(sweep)


def _planning(planner: Planner, is_there: Callable[[Planner], bool], most: int) -> Job[Planner]:
    while not is_there(planner) and planner.steps < most:
        planner = planner.stepped()
        yield Progress("sweeping")
    return planner


def _state_of(planner: Planner) -> Part:
    if planner.switched is not None:
        return Span("π is stable", palette.GOOD) if planner.is_done else "π improved"
    if planner.has_settled:
        return Span("settled", palette.GOOD)
    return f"largest change {number(planner.change)}" if planner.sweeps else ""
