"""Why is this value so? One entry over time, and the updates that made it. It returns one."""

from functools import cache, partial
from itertools import groupby

import numpy as np
from textual.app import ComposeResult

from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.events import best_of
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, plot
from qtui.tui.numbers import counted
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, line

PAGE, LARGEST_PAGE = 200, 12_800  # updates found at a time
Fold = list[search.Write]  # updates in a row that read the same, the latest first


class History(QtuiScreen[search.Write]):
    def __init__(self, view: RunView, timeline: Timeline) -> None:
        super().__init__(view.options)
        self._view, self._timeline = view, timeline
        self._menu = Menu(
            view.options, "Updates", self._table, self._count, headings=1, on_move=self._on_move
        )
        self._state, self._action = _entry_in_question(view)
        self._writes: list[search.Write] = []  # the latest first
        self._folds: list[Fold] = []
        self._rows: list[Line] = []
        self._written = cache(view.words.value)
        self._samples: list[tuple[int, float]] = []
        self._complete = False

    def content(self) -> ComposeResult:
        yield Drawn(self.options, "plot", self._plot, "Why", self._value)
        yield self._menu

    def keymap(self) -> list[Key]:
        return [
            Key("enter", self._go, "go to this update"),
            *self._menu.keymap("other updates" + " and actions" * (not self._timeline.plans)),
            Key("right", partial(self._other_action, 1)),
            Key("left", partial(self._other_action, -1)),
            Key("q escape w", self.close, "close"),
        ]

    def on_mount(self) -> None:
        self.attempt(self._find_older)

    def _on_move(self) -> None:
        if self._menu.cursor == len(self._folds) and not self._complete:
            self.attempt(self._find_older)

    async def _other_action(self, by: int) -> None:
        offered = self._view.world.offered(self._state)
        self._action = offered[(offered.index(self._action) + by) % len(offered)]
        self._writes, self._folds, self._rows, self._samples = [], [], [], []
        self._complete, self._menu.cursor = False, 0
        await self._find_older()

    def _go(self) -> None:
        if self._menu.cursor < len(self._folds):
            self.close(self._folds[self._menu.cursor][0])

    async def _find_older(self) -> None:
        self._writes, self._folds, self._complete = await self.app.runner.run(self._finding())
        self._rows = [self._row(fold) for fold in self._folds]
        self._menu.cursor = max(0, min(self._menu.cursor, self._menu.count - 1))

    def _finding(self) -> Job[tuple[list[search.Write], list[Fold], bool]]:
        """Where most updates fold away, it looks further back, to have something to show."""
        entry, writes, count = (self._state, self._action), self._writes, PAGE
        while True:
            # A step may update one entry several times, so the oldest known is searched again.
            until = writes[-1].step if writes else max(0, self._timeline.position)
            repeated = sum(write.step == until for write in writes)
            found = yield from search.writes(self._timeline, *entry, until, count + repeated)
            writes, is_complete = writes + found[::-1][repeated:], len(found) < count + repeated
            folds = [list(same) for _, same in groupby(writes, self._working)]
            if is_complete or len(folds) - len(self._folds) > PAGE // 10 or count >= LARGEST_PAGE:
                self._samples = self._timeline.samples(*entry)
                return writes, folds, is_complete
            count *= 4

    def _count(self) -> list[Part]:
        count = counted(len(self._writes), "update")
        return [count if self._complete else f"the last {count}; go down for more", "latest first"]

    def _table(self, width: int) -> list[Line]:
        if self._complete and not self._writes:
            return [line("None: this is still its starting value.")]
        paid, last = "cost" if self._view.world.costs else "reward", "  read from"
        names = {"step": "", "before": "", paid: palette.REWARD, "next Q": palette.BOOTSTRAP}
        names |= {"target": "", "after": palette.UPDATED}
        if self._timeline.plans:
            names, last = {"backup": "", "before": "", "after": palette.UPDATED}, "  best action"
        heading = line(" ", [Span(f"{name:>8}", style) for name, style in names.items()], last)
        return [heading, *self._rows, *([] if self._complete else [line("older updates...")])]

    def _working(self, write: search.Write) -> tuple[str, ...]:
        """Updates that read the same are folded into one row."""
        update, value = write.update, self._written
        if self._timeline.plans:
            best_action = self._view.words.action(update.action)
            return value(update.q_before), value(update.q_after), best_action
        ended = update.next_state < 0
        return (
            ("", "Q₁ ", "Q₂ ")[update.table] + value(update.q_before),
            value(update.rewards),
            "" if ended else value(update.next_value),
            value(update.target),
            value(update.q_after),
            "the end" if ended else self._view.world.state_name(update.next_state),
        )

    def _row(self, fold: Fold) -> Line:
        *numbers, after, source = self._working(fold[0])
        cells = f"{fold[0].step:>9,}" + "".join(f" {text:>7}" for text in numbers)
        times = f"  ×{len(fold):,} from {fold[-1].step:,}" if fold[1:] else ""
        return line(
            cells, Span(f" {after:>7}", palette.STRONG), "  ", source, Span(times, palette.FAINT)
        )

    def _entry(self) -> tuple[str, float, float | None]:
        """Its name, its value, and its exact value if that is known. Planning has V, and not Q."""
        view, exact, entry = self._view, self._view.exact, (self._state, self._action)
        if plan := view.snapshot.plan:
            truth = float(exact.plan.truth[self._state]) if exact.plan else None
            return f"V of {view.world.state_name(self._state)}", plan.values[self._state], truth
        truth = float(exact.solution.q[entry]) if exact.solution else None
        return f"Q of {view.words.pair(*entry)}", float(view.snapshot.q[entry]), truth

    def _value(self) -> list[Part]:
        (name, value, truth), written = self._entry(), self._written
        symbol = "the exact V" if self._timeline.plans else "Q*"
        exact = "" if truth is None else f"the level grey line is {symbol}, {written(truth)}"
        return [Span(f"{name} is {written(value)}", palette.UPDATED), exact]

    def _plot(self, width: int, height: int) -> list[Line]:
        view, (_, value, truth) = self._view, self._entry()
        world, now = view.world, view.snapshot.step
        points = {step: sample for step, sample in self._samples if step < now} | {now: value}
        if len(view.snapshot.tables) == 1:  # else a write is to one of the two, not their mean
            points |= {write.step - 1: write.update.q_before for write in self._writes}
            points |= {write.step: write.update.q_after for write in reversed(self._writes)}
        steps, values = np.array(sorted(points.items()), float).T
        level = None if truth is None else world.convert(truth)
        curve = Series(steps, world.convert(values))
        unit = "backup" if view.snapshot.plan else "step"
        return plot([curve], width - 1, height, level=level, x_label=unit)


def _entry_in_question(view: RunView) -> tuple[int, int]:
    """The picked entry; or the picked state's greedy action; or the pair just updated."""
    options, world = view.options, view.world
    if options.picked is None and view.shown.updated:
        return view.shown.updated
    if not world.available[view.centre].any():
        raise InputError(f"{world.state_name(view.centre)} has no actions, so it has no values")
    offered = world.offered(view.centre)
    greedy = best_of(view.snapshot.q[view.centre]) or offered
    return view.centre, greedy[0] if options.picked_action is None else options.picked_action
