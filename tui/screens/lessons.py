"""The list of lessons. It returns the one chosen."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from qtui.tui.lessons.script import Lesson
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.menu import Menu
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Span

ADVICE = "A lesson runs the real engine. Enter goes on; every other key still works."


class Lessons(QtuiScreen[Lesson]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "begin", "begin", priority=True),
        Binding("q,escape,l", "close", "close"),
    ]

    def __init__(self, options: ViewOptions, lessons: list[Lesson]) -> None:
        super().__init__(options)
        self._lessons = lessons

    def content(self) -> ComposeResult:
        rows = (
            self.text(Span(f"{number}  {lesson.title}", "bold"), f"  {len(lesson.stops)} stops")
            + "\n"
            + self.text(Span(lesson.summary, "dim"))
            for number, lesson in enumerate(self._lessons, 1)
        )
        yield Menu(*(part for row in rows for part in (row, None)), title="Lessons")
        yield Static(ADVICE, classes="advice")

    def action_begin(self) -> None:
        self.dismiss(self._lessons[self.query_one(Menu).highlighted or 0])

    def on_option_list_option_selected(self) -> None:
        self.action_begin()
