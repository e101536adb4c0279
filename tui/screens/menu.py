"""A framed list that scrolls. Only the rows in sight are drawn, however many there are."""

from collections.abc import Callable
from functools import partial

from textual import events

from qtui.tui import palette
from qtui.tui.panes.lines import Lines
from qtui.tui.screens.keys import Key
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part, Span, line, padded

DARK_BAND, LIGHT_BAND = "on color(237)", "on color(254)"  # behind the row that has the cursor
MORE = Span("▾ more", palette.FAINT)


class Menu(Lines):
    def __init__(
        self,
        options: ViewOptions,
        title: str,
        rows: Callable[[int], list[Line]],  # given the width
        details: Callable[[], list[Part]] = list,
        *,
        headings: int = 0,  # how many rows stay at the top, and never have the cursor
        on_move: Callable[[], None] = lambda: None,
        second_click: str = "enter",  # the key that a click on the cursor's row presses
    ) -> None:
        self.TITLE, self._rows, self._details, self._headings = title, rows, details, headings
        super().__init__(options, "menu")
        self._moved, self._second_click = on_move, second_click
        self.cursor = self._top = 0

    def keymap(self, does: str = "choose") -> list[Key]:
        return [
            Key("up", partial(self.scroll, -1), does, "arrows"),
            Key("down", partial(self.scroll, 1)),
            Key("pageup", lambda: self.scroll(-self._room)),
            Key("pagedown", lambda: self.scroll(self._room)),
            Key("home", lambda: self.scroll(-self.count)),
            Key("end", lambda: self.scroll(self.count)),
        ]

    @property
    def count(self) -> int:
        return len(self._rows(max(1, self.size.width - 2))) - self._headings

    def scroll(self, lines: int) -> None:
        self.cursor = max(0, min(self.cursor + lines, self.count - 1))
        self._moved()

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is not None and 0 <= place.y - self._headings < self.count - self._top:
            if lines := self._top + place.y - self._headings - self.cursor:
                self.scroll(lines)
            else:
                self.app.simulate_key(self._second_click)

    def body(self, width: int, height: int) -> list[Line]:
        rows = self._rows(max(1, width - 2))
        headings, rows = rows[: self._headings], rows[self._headings :]
        self._top = max(self.cursor - self._room + 1, min(self._top, self.cursor))
        shown = rows[self._top : self._top + self._room]
        self.about = [*self._details(), MORE if self._top + len(shown) < len(rows) else ""]
        return [line("  ", row) for row in headings] + [
            self._marked(row, width) if index == self.cursor else line("  ", row)
            for index, row in enumerate(shown, self._top)
        ]

    @property
    def _room(self) -> int:
        return max(1, self.size.height - self._headings)

    def _marked(self, row: Line, width: int) -> Line:
        band = (DARK_BAND if self.options.dark else LIGHT_BAND) if self.options.colours > 16 else ""
        marked = padded(line(Span("▸ ", palette.KEY), row), width)
        return [Span(text, f"bold {style} {band}") for text, style in marked]


class Page(Menu):
    """Text to read: it scrolls, but has no cursor."""

    def scroll(self, lines: int) -> None:
        self.cursor = max(0, min(self.cursor + lines, self.count - self._room))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()

    def body(self, width: int, height: int) -> list[Line]:
        self.scroll(0)  # the window may have grown
        rows = self._rows(max(1, width - 2))[self.cursor :]
        self.about = [*self._details(), MORE if len(rows) > height else ""]
        return rows
