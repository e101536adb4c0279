"""A lesson in progress: its caption under the panes, while every other key works as usual."""

from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING

from qtui.engine.runs.jobs import Job
from qtui.tui import palette
from qtui.tui.drawing.rule import rule
from qtui.tui.lessons.script import Lesson
from qtui.tui.lessons.staging import Staged, staged
from qtui.tui.screens.debugger import doors, looking, runs
from qtui.tui.session.session import Session
from qtui.tui.text import Line, Span, spelled, wrapped

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

WIDEST = 110


def teach(debugger: "Debugger", lesson: Lesson) -> None:
    runs.leave(debugger, lambda: _show(debugger, lesson, 0))


def _show(debugger: "Debugger", lesson: Lesson, index: int) -> None:
    ready: list[Staged] = []

    def staging() -> Job[list[Session]]:
        ready.append((yield from staged(lesson, index)))
        return ready[0].sessions

    def arrange() -> None:
        stop, options = lesson.stops[index], debugger.options
        debugger.tutor = Tutor(debugger, lesson, index, ready[0])
        debugger.has_unsaved_map = False
        options.layer, options.zoomed, options.focus = None, bool(stop.zoom), stop.zoom or "grid"
        if options.focus == "table" and len(debugger.views) > 1:
            options.focus = "grid"
        options.pick(*ready[0].pick)
        if stop.layer:
            looking.show_layer(debugger, stop.layer)

    debugger.replace(staging(), arrange)


@dataclass(frozen=True)
class Tutor:
    debugger: "Debugger"
    lesson: Lesson
    index: int
    stop: Staged

    @property
    def _is_last(self) -> bool:
        return self.index == len(self.lesson.stops) - 1

    def press(self, key: str) -> bool:
        if key == "enter" and self._is_last:
            self.debugger.tutor = None
            doors.lessons(self.debugger)
        elif key in ("enter", "\\"):
            _show(self.debugger, self.lesson, max(0, self.index + (1 if key == "enter" else -1)))
        elif key == "L":
            self.debugger.tutor = None
        return key in ("enter", "\\", "L")

    def hints(self) -> list[tuple[str, str]]:
        onward = "more lessons" if self._is_last else "next"
        back = [("\\", "previous")] if self.index else []
        return [("enter", onward), *back, ("L", "leave the lesson")]

    def caption(self, width: int) -> list[Line]:
        ascii_only = self.debugger.options.ascii_only
        text = list(map(Span, self.stop.caption, cycle(("", palette.STRONG))))
        if self.stop.false_claims:
            text.append(
                Span(f" Not so in this run: {'; '.join(self.stop.false_claims)}.", palette.ALERT)
            )
        where = f"{self.index + 1} of {len(self.lesson.stops)}"
        title = rule("Lesson", [where, self.lesson.title], width, ascii_only=ascii_only)
        title = [
            Span(words, palette.GREEN if style == palette.FAINT else style)
            for words, style in title
        ]
        return [title, *wrapped(spelled(text, ascii_only), min(width, WIDEST))]
