"""Why is this value so? One entry over time, and the updates that made it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from textual.geometry import Region

from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.events import best_of
from qtui.engine.runs.jobs import Job
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, plot
from qtui.tui.drawing.rule import rule
from qtui.tui.numbers import counted
from qtui.tui.session.bootstrap_trail import show_write
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, line
from qtui.tui.widgets.keys import Key
from qtui.tui.widgets.menu import Menu, cursor_keys
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.pane import Drawn

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

PAGE = 200  # updates found at a time


class History(Page):
    KEYS = (
        *cursor_keys(lambda page, by: page.move(by)),
        Key("enter", "go to this update", lambda page: page.jump()),
        Key("arrows", "other updates and actions", lambda page: None),
        Key("left", "", lambda page: page.other_action(-1)),
        Key("right", "", lambda page: page.other_action(1)),
        Key("q escape w", "close", Page.close),
    )

    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._view = debugger, debugger.view
        self._timeline = debugger.alone().timeline
        self._state, self._action = _entry_in_question(debugger.view)
        self._writes: list[search.Write] = []  # the latest first
        self._rows: list[Line] = []
        self._samples: list[tuple[int, float]] = []
        self._complete = False
        self.menu = Menu(
            "Updates",
            lambda width: self._rows,
            self.jump,
            details=self._count,
            heading=self._heading,
        )
        super().__init__({"plot": Drawn(self._draw_plot), "menu": self.menu})

    def on_open(self) -> None:
        self._find_older()

    def arrange(self, width: int, height: int) -> dict[str, Region]:
        top = height * 2 // 5 + 1
        return {"plot": Region(0, 0, width, top), "menu": Region(0, top, width, height - top)}

    def move(self, by: int) -> None:
        self.menu.move(by)
        if by > 0 and self.menu.index >= len(self._writes) - 1 and not self._complete:
            self._find_older()

    def other_action(self, by: int) -> None:
        offered = self._view.world.offered(self._state)
        self._action = offered[(offered.index(self._action) + by) % len(offered)]
        self._writes, self._rows, self._samples, self._complete = [], [], [], False
        self.menu.index = 0
        self._find_older()

    def jump(self) -> None:
        if self._writes:
            write, debugger = self._writes[self.menu.index], self._debugger
            self.close()
            debugger.options.pick(None)
            advice = "f follows its bootstrap further back; End goes to the furthest step"
            debugger.act(partial(show_write, write=write), then=partial(debugger.say, advice))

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
            self._rows += map(self._row, found)

        self.do(finding(), add)

    def _count(self) -> list[Part]:
        count = counted(len(self._writes), "update")
        return [
            count if self._complete else f"the last {count}; go down for more",
            "latest first",
        ]

    def _heading(self, width: int) -> list[Line]:
        if self._complete and not self._writes:
            return [line("None: this is still its starting value.")]
        paid = "cost" if self._view.world.costs else "reward"
        names = "step", "before", paid, "next Q", "target", "after"
        text = "  " + "".join(f"{name:>11}" for name in names)
        return [[Span(f"{text}  read from", palette.FAINT)]]

    def _row(self, write: search.Write) -> Line:
        words, update = self._view.words, write.update
        ended = update.next_state < 0
        source = "the end" if ended else words.world.state_name(update.next_state)
        cells = (
            Span(f"{write.step:,}"),
            Span(("", "Q₁ ", "Q₂ ")[update.table] + words.value(update.q_before)),
            Span(words.value(update.rewards), palette.PURPLE),
            Span("" if ended else words.value(update.next_value), palette.ORANGE),
            Span(words.value(update.target)),
            Span(words.value(update.q_after), palette.UPDATED),
        )
        return line([Span(f"{text:>11}", style) for text, style in cells], "  ", source)

    def _draw_plot(self, width: int, height: int) -> list[Line]:
        view, entry = self._view, (self._state, self._action)
        world, words, now = view.world, view.words, view.snapshot.step
        value, solution = float(view.snapshot.q[entry]), view.exact.solution
        details: list[Part] = [
            Span(f"Q of {words.pair(*entry)} is {words.value(value)}", palette.UPDATED)
        ]
        if solution:
            details.append(f"the dotted line is Q*, {words.value(solution.q[entry])}")
        points = {step: sample for step, sample in self._samples if step < now} | {now: value}
        if len(view.snapshot.tables) == 1:  # else a write is to one of the two, not their mean
            points |= {write.step - 1: write.update.q_before for write in self._writes}
            points |= {write.step: write.update.q_after for write in reversed(self._writes)}
        steps, values = np.array(sorted(points.items()), float).T
        level = world.convert(float(solution.q[entry])) if solution else None
        curve = Series(steps, world.convert(values))
        title = rule("Why", details, width, ascii_only=self.app.ascii_only)
        return [title, *plot([curve], width - 1, height - 1, level=level, x_label="step")]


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
