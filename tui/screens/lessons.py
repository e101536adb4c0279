"""The list of lessons, over the world that each begins in. It returns the one chosen."""

from textual.app import ComposeResult

from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.script import Lesson, load_lesson
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.screens.preview import Preview
from qtui.tui.session.run_options import opened
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part, line, paragraph


class Lessons(QtuiScreen[Lesson]):
    def __init__(self, options: ViewOptions) -> None:
        super().__init__(options)
        self._lessons, self._preview = list(map(load_lesson, LESSONS)), Preview(options)
        self._menu = Menu(options, "Lessons", self._rows, on_move=self._follow_cursor)

    def content(self) -> ComposeResult:
        yield self._menu
        yield Drawn(self.options, "about", self._about, "About", self._length)
        yield self._preview

    def keymap(self) -> list[Key]:
        return [
            Key("enter space", lambda: self.close(self._chosen), "begin"),
            *self._menu.keymap(),
            Key("q escape l", self.close, "close"),
        ]

    def on_mount(self) -> None:
        self._follow_cursor()

    @property
    def _chosen(self) -> Lesson:
        return self._lessons[self._menu.cursor]

    def _follow_cursor(self) -> None:
        first = self._chosen.stops[0].open or ""
        self.attempt(lambda: self._preview.show(self.app.runner, lambda: opened(first)))

    def _rows(self, width: int) -> list[Line]:
        return [line(f"{n}  {lesson.title}") for n, lesson in enumerate(self._lessons, 1)]

    def _length(self) -> list[Part]:
        return [f"{len(self._chosen.stops)} stops"]

    def _about(self, width: int, height: int) -> list[Line]:
        return paragraph(width, self._chosen.summary)
