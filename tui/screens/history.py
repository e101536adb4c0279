"""Why is this value so? One entry over time, and the updates that made it. It returns one."""

from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.events import best_of
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, plot
from qtui.tui.numbers import counted
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import Menu, QtuiScreen
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, line

PAGE = 200  # updates found at a time


class History(QtuiScreen[search.Write]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "go", "go to this update", priority=True),
        Binding(
            "right",
            "other_action(1)",
            "other updates and actions",
            key_display="arrows",
            priority=True,
        ),
        Binding("left", "other_action(-1)", show=False, priority=True),
        Binding("q,escape,w", "close", "close"),
    ]

    def __init__(self, view: RunView, timeline: Timeline) -> None:
        super().__init__(view.options)
        self._view, self._timeline, self._menu = view, timeline, Menu()
        self._state, self._action = _entry_in_question(view)
        self._writes: list[search.Write] = []  # the latest first
        self._samples: list[tuple[int, float]] = []
        self._complete = False

    def content(self) -> ComposeResult:
        yield Drawn(self.options, "plot", self._plot, "Why", self._value)
        yield Drawn(self.options, "heading", self._heading, "Updates", self._count)
        yield self._menu

    def on_mount(self) -> None:
        self._find_older()

    def on_option_list_option_highlighted(self, event: Menu.OptionHighlighted) -> None:
        if event.option_index == len(self._writes) - 1 and not self._complete:
            self._find_older()

    def on_option_list_option_selected(self) -> None:
        self.action_go()

    def action_other_action(self, by: int) -> None:
        offered = self._view.world.offered(self._state)
        self._action = offered[(offered.index(self._action) + by) % len(offered)]
        self._writes, self._samples, self._complete = [], [], False
        self._menu.clear_options()
        self._find_older()

    def action_go(self) -> None:
        if self._writes:
            self.dismiss(self._writes[self._menu.highlighted or 0])

    def _find_older(self) -> None:
        entry, known = (self._state, self._action), self._writes

        def finding() -> Job[list[search.Write]]:
            # A step may update one entry several times, so the oldest known is searched again.
            until = known[-1].step if known else max(0, self._timeline.position)
            repeated = sum(write.step == until for write in known)
            found = yield from search.writes(self._timeline, *entry, until, PAGE + repeated)
            self._samples = self._timeline.samples(*entry)
            return found[::-1][repeated:]

        def add(found: list[search.Write]) -> None:
            self._writes, self._complete = known + found, len(found) < PAGE
            self._menu.add_options(self.text(self._row(write)) for write in found)
            self._menu.highlighted = self._menu.highlighted or 0

        self.do(finding(), add)

    def _count(self) -> list[Part]:
        count = counted(len(self._writes), "update")
        return [
            count if self._complete else f"the last {count}; go down for more",
            "latest first",
        ]

    def _heading(self, width: int, height: int) -> list[Line]:
        if self._complete and not self._writes:
            return [line("None: this is still its starting value.")]
        paid = "cost" if self._view.world.costs else "reward"
        names = "step", "before", paid, "next Q", "target", "after"
        styles = "", "", palette.REWARD, palette.BOOTSTRAP, "", palette.UPDATED
        return [line([*map(Span, (f"{name:>11}" for name in names), styles)], "  read from")]

    def _row(self, write: search.Write) -> Line:
        words, update = self._view.words, write.update
        ended = update.next_state < 0
        source = "the end" if ended else words.world.state_name(update.next_state)
        cells = (
            Span(f"{write.step:,}"),
            Span(("", "Q₁ ", "Q₂ ")[update.table] + words.value(update.q_before)),
            Span(words.value(update.rewards)),
            Span("" if ended else words.value(update.next_value)),
            Span(words.value(update.target)),
            Span(words.value(update.q_after), palette.STRONG),
        )
        return line([Span(f"{text:>11}", style) for text, style in cells], "  ", source)

    def _value(self) -> list[Part]:
        view, entry = self._view, (self._state, self._action)
        value, solution = view.words.value(float(view.snapshot.q[entry])), view.exact.solution
        exact = f"the dotted line is Q*, {view.words.value(solution.q[entry])}" if solution else ""
        return [Span(f"Q of {view.words.pair(*entry)} is {value}", palette.UPDATED), exact]

    def _plot(self, width: int, height: int) -> list[Line]:
        view, entry = self._view, (self._state, self._action)
        world, now, solution = view.world, view.snapshot.step, view.exact.solution
        value = float(view.snapshot.q[entry])
        points = {step: sample for step, sample in self._samples if step < now} | {now: value}
        if len(view.snapshot.tables) == 1:  # else a write is to one of the two, not their mean
            points |= {write.step - 1: write.update.q_before for write in self._writes}
            points |= {write.step: write.update.q_after for write in reversed(self._writes)}
        steps, values = np.array(sorted(points.items()), float).T
        level = world.convert(float(solution.q[entry])) if solution else None
        curve = Series(steps, world.convert(values))
        return plot([curve], width - 1, height, level=level, x_label="step")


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
