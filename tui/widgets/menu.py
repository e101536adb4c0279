"""A list under a title, with a cursor: the body of most of the small screens."""

from collections.abc import Callable, Sequence
from typing import Any

from qtui.tui import palette
from qtui.tui.drawing.rule import rule
from qtui.tui.text import Line, Part, Span, line
from qtui.tui.widgets.keys import Key, keys_for
from qtui.tui.widgets.pane import Pane


class Menu(Pane):
    def __init__(
        self,
        title: str,
        rows: Callable[[int], Sequence[Line]],
        choose: Callable[[], None],
        *,
        details: Callable[[], list[Part]] = list,
        heading: Callable[[int], list[Line]] = lambda width: [],
        ending: Callable[[int], list[Line]] = lambda width: [],
    ) -> None:
        """`rows`, `heading` and `ending` are given the width. A second click chooses a row."""
        self.index = 0
        self._title, self._rows, self._choose = title, rows, choose
        self._details, self._heading, self._ending = details, heading, ending
        self._first = self._top = 0

    def move(self, by: int) -> None:
        self.index = max(0, min(self.index + by, len(self._rows(80)) - 1))

    def scroll(self, lines: int) -> None:
        self.move(lines)

    def click(self, x: int, y: int) -> None:
        index = self._first + y - self._top
        if y >= self._top and index == self.index:
            self._choose()
        elif y >= self._top and index < len(self._rows(80)):
            self.index = index

    def draw(self, width: int, height: int) -> list[Line]:
        rows, ending = self._rows(width - 2), self._ending(width)[: height // 2]
        top = [rule(self._title, self._details(), width), *self._heading(width)]
        self._top, room = len(top), max(1, height - len(top) - len(ending))
        self.index = max(0, min(self.index, len(rows) - 1))
        self._first = max(0, min(self._first, self.index, len(rows) - room), self.index - room + 1)
        shown = [
            line(Span("▸", f"reverse {palette.KEY}"), " ", row)
            if index == self.index
            else line("  ", row)
            for index, row in enumerate(rows[self._first : self._first + room], self._first)
        ]
        return [*top, *shown, *ending]


def cursor_keys(move: Callable[[Any, int], None]) -> list[Key[Any]]:
    """The keys that go up and down a list."""
    steps = {"up k": -1, "down j": 1, "pageup": -10, "pagedown": 10, "home": -(10**9), "end": 10**9}
    return keys_for(steps, move)
