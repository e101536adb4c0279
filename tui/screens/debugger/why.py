"""Why is this value so? The updates that made it, and the way back to where each came from."""

from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.events import best_of
from qtui.engine.runs.interventions import SetValue
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.search import Write
from qtui.engine.runs.sweeps import PlanMoment
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, plot
from qtui.tui.numbers import counted
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.debugger.viewing import pick
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.session import Move, Session
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, line

PAGE, MOST_UNASKED = 200, 12_800  # updates to find at first, and if most of them read the same
Fold = list[Write]  # updates in a row that read the same, the latest first


class Found(NamedTuple):
    """An entry's latest updates."""

    writes: list[Write]  # the latest first
    folds: list[Fold]
    rows: list[Line]  # one for each fold
    samples: list[tuple[int, float]]  # of the entry's value, over the whole run
    is_complete: bool


NOTHING_YET = Found([], [], [], [], is_complete=False)


async def why(debugger: Debugger, entry: str = "") -> None:
    if entry:
        pick(debugger, entry)
    write = await debugger.open(History(debugger.view, debugger.workspace.alone().timeline))
    debugger.options.pick(None)
    await debugger.move_each(partial(_show_write, write=write))
    debugger.say("f follows its bootstrap further back; End goes to the furthest step")


async def follow_bootstrap(debugger: Debugger) -> None:
    await debugger.move(_follow_bootstrap(debugger.workspace.alone()))


class History(QtuiScreen[Write]):
    """One entry over time. It returns the update to go to."""

    def __init__(self, view: RunView, timeline: Timeline) -> None:
        super().__init__(view.options)
        self._view, self._timeline = view, timeline
        self._menu = Menu(
            view.options, "Updates", self._table, self._count, headings=1, on_move=self._on_move
        )
        self._state, self._action = _entry_in_question(view)
        self._found, self._written = NOTHING_YET, cache(view.words.value)
        self.content = [Drawn(self.options, "plot", self._plot, "Why", self._value), self._menu]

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
        if self._menu.cursor == len(self._found.folds) and not self._found.is_complete:
            self.attempt(self._find_older)

    async def _other_action(self, by: int) -> None:
        offered = self._view.world.offered(self._state)
        self._action = offered[(offered.index(self._action) + by) % len(offered)]
        self._found, self._menu.cursor = NOTHING_YET, 0
        await self._find_older()

    def _go(self) -> None:
        if self._menu.cursor < len(self._found.folds):
            self.close(self._found.folds[self._menu.cursor][0])

    async def _find_older(self) -> None:
        self._found = await self.app.runner.run(self._finding())
        self._menu.cursor = max(0, min(self._menu.cursor, self._menu.count - 1))

    def _finding(self) -> Job[Found]:
        """Search four times as far back, and further if that gives few new rows."""
        entry, now = (self._state, self._action), max(0, self._timeline.position)
        writes, wanted_rows = self._found.writes, len(self._found.folds) + PAGE // 10
        while True:
            count = max(PAGE, 4 * len(writes))
            writes = (yield from search.writes(self._timeline, *entry, now, count))[::-1]
            folds = [list(same) for _, same in groupby(writes, self._working)]
            if len(writes) < count or len(folds) > wanted_rows or count >= MOST_UNASKED:
                rows, samples = list(map(self._row, folds)), self._timeline.samples(*entry)
                return Found(writes, folds, rows, samples, is_complete=len(writes) < count)

    def _count(self) -> list[Part]:
        count, is_all = counted(len(self._found.writes), "update"), self._found.is_complete
        return [count if is_all else f"the last {count}; go down for more", "latest first"]

    def _table(self, width: int) -> list[Line]:
        if self._found.is_complete and not self._found.writes:
            return [line("None: this is still its starting value.")]
        paid, last = "cost" if self._view.world.costs else "reward", "  read from"
        names = {"step": "", "before": "", paid: palette.REWARD, "next Q": palette.BOOTSTRAP}
        names |= {"target": "", "after": palette.UPDATED}
        if self._timeline.plans:
            names, last = {"backup": "", "before": "", "after": palette.UPDATED}, "  best action"
        heading = line(" ", [Span(f"{name:>8}", style) for name, style in names.items()], last)
        more = [] if self._found.is_complete else [line("older updates...")]
        return [heading, *self._found.rows, *more]

    def _working(self, write: Write) -> tuple[str, ...]:
        """Updates that read the same are folded into one row."""
        update, value = write.update, self._written
        if self._timeline.plans:
            best_action = self._view.words.action(update.action) * (self._view.world.shape[1] > 1)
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
        value = Span(f" {after:>7}", palette.STRONG)
        return line(cells, value, "  ", source, Span(times, palette.FAINT))

    def _entry(self) -> tuple[str, float, float | None]:
        """Its name, its value, and its exact value if that is known. Planning has V, and not Q."""
        view, exact, entry = self._view, self._view.exact, (self._state, self._action)
        if self._timeline.plans:
            value = float(view.snapshot.values(np.array([self._state]))[0])
            truth = float(exact.plan.truth[self._state]) if exact.plan else None
            return f"V of {view.world.state_name(self._state)}", value, truth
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
        points = {step: sample for step, sample in self._found.samples if step < now} | {now: value}
        if len(view.snapshot.tables) == 1:  # else a write is to one of the two, not their mean
            points |= {write.step - 1: write.update.q_before for write in self._found.writes}
            points |= {write.step: write.update.q_after for write in reversed(self._found.writes)}
        steps, values = np.array(sorted(points.items()), float).T
        level = None if truth is None else world.convert(truth)
        curve = Series(steps, world.convert(values))
        unit = "backup" if self._timeline.plans else "step"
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


def _follow_bootstrap(session: Session) -> Move:
    """Go to whatever last wrote the value which the update on show bootstrapped from."""
    shown, words = session.shown(), session.words
    if (plan := shown.snapshot.plan) and plan.made:
        return (yield from _follow_backup(session, plan))
    if not (shown.step and shown.shows("target")):
        raise InputError("f follows an update's target back. Press space to work one out")
    if not shown.bootstrapped:
        raise InputError("this update bootstraps from nothing, so the trail starts here")
    write = yield from _last_write(session, shown)
    for change in reversed(session.interventions):
        since = (write.step if write else 0) <= change.step < shown.step.step
        entry = (change.state, change.action) if isinstance(change, SetValue) else None
        if since and entry and entry in shown.bootstrapped:
            yield from session.goto(change.step)
            return f"{words.pair(*entry)} was set by hand here"
    if not write:
        return f"{words.pair(*shown.bootstrapped[0])} still had its starting value"
    yield from _show_write(session, write)
    pair, value = words.pair(*write.update.pair), words.value(write.update.q_after)
    return f"step {write.step:,} wrote {value} to {pair}; f follows it further back"


def _follow_backup(session: Session, plan: PlanMoment) -> Move:
    """To the backup that wrote the value of the best action's most likely next state."""
    sweep, timeline = plan.sweep, session.timeline
    action = max(sweep.actions_read(plan.state), key=lambda action: sweep.q[plan.state, action])
    term = max(sweep.terms(plan.state, action), key=lambda term: term.probability)
    if term.terminated:
        raise InputError("the best action here ends the episode, so the trail starts here")
    name = timeline.world.state_name(term.next_state)
    until = timeline.position - (1 if sweep.in_place else plan.made)
    for write in (yield from search.writes(timeline, term.next_state, 0, until, 1)):
        yield from session.goto(write.step)
        value = session.words.value(write.update.q_after)
        return f"backup {write.step:,} wrote {value} to {name}; f follows it further back"
    return f"{name} still had its starting value"


def _show_write(session: Session, write: Write) -> Move:
    """Go to an update, which may be one of many in its step."""
    yield from session.goto(write.step)
    story = session.shown().story
    if story and write.update in story.step.updates[1:]:
        session.revealed = len(story.stages) + story.step.updates.index(write.update)
    return None


def _last_write(session: Session, shown: ShownStep) -> Job[Write | None]:
    step, update = shown.step, shown.update
    assert step and update
    if (further := shown.snapshot.settings.rule.further) and further.chained:
        for earlier in reversed(step.updates[: shown.update_index]):
            if earlier.pair in shown.bootstrapped:
                return Write(step.step, earlier)
    table = update.next_table or None
    found: list[Write] = []
    for pair in shown.bootstrapped:
        found += yield from search.writes(session.timeline, *pair, step.step - 1, 1, table)
    return max(found, key=lambda write: write.step, default=None)
