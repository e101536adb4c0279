"""The list of lessons."""

from typing import TYPE_CHECKING

from qtui.tui import palette
from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.script import load_lesson
from qtui.tui.screens.debugger.lesson import teach
from qtui.tui.text import Line, Span, line, wrapped
from qtui.tui.widgets.keys import Key
from qtui.tui.widgets.menu import Menu, cursor_keys
from qtui.tui.widgets.page import Page

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger


class Lessons(Page):
    KEYS = (
        *cursor_keys(lambda page, by: page.menu.move(by)),
        Key("enter space", "begin", lambda page: page.begin()),
        Key("arrows", "choose", lambda page: None),
        Key("q escape l", "close", Page.close),
    )

    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._lessons = debugger, [load_lesson(name) for name in LESSONS]
        self.menu = Menu(
            "Lessons", self._rows, self.begin, heading=lambda width: [[]], ending=self._summary
        )
        super().__init__({"menu": self.menu})

    def begin(self) -> None:
        teach(self._debugger, self._lessons[self.menu.index])

    def _rows(self, width: int) -> list[Line]:
        return [
            line(f"{number}  {lesson.title}", Span(f"  {len(lesson.stops)} stops", palette.FAINT))
            for number, lesson in enumerate(self._lessons, 1)
        ]

    def _summary(self, width: int) -> list[Line]:
        advice = "A lesson runs the real engine. Enter goes on; every other key still works."
        summary = self._lessons[self.menu.index].summary
        return [
            [],
            *wrapped(line(summary), width),
            [],
            *wrapped([Span(advice, palette.FAINT)], width),
        ]
