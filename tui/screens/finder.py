"""A dialog that finds a thing in a list by a few letters of its name. It returns the thing."""

import re
from collections.abc import Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from qtui.tui import palette
from qtui.tui.screens.keys import Findable, Key, action_for
from qtui.tui.screens.menu import Menu
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Span, fitted, line

NAME_WIDTH = 42


class Finder(ModalScreen[Findable], inherit_bindings=False):
    def __init__(self, options: ViewOptions, title: str, things: Sequence[Findable]) -> None:
        super().__init__()
        self._things = self._found = things
        self._field = Input(placeholder="Type a few letters of its name", compact=True)
        self._field.cursor_blink = False
        self._menu = Menu(options, title, self._rows, headings=2)  # the field lies over these

    def compose(self) -> ComposeResult:
        yield Vertical(self._menu, self._field)

    def draw(self) -> None:
        self._menu.redraw()

    def on_resize(self) -> None:
        self.draw()

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.lower().split()
        found = [
            thing
            for thing in self._things
            if all(word in f"{thing.name} {thing.about}".lower() for word in words)
        ]
        self._found = sorted(found, key=lambda thing: _rank(thing.name, words)) if words else found
        self._menu.cursor = 0
        self.draw()

    def on_key(self, event: events.Key) -> None:
        own = Key("enter", self._choose), Key("escape ctrl+g", self.dismiss)
        if action := action_for(event, [*own, *self._menu.keymap()]):
            event.stop()
            action()
            self.draw()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:  # beside the list
            self.dismiss()

    def _choose(self) -> None:
        if self._found:
            self.dismiss(self._found[self._menu.cursor])

    def _rows(self, width: int) -> list[Line]:
        rows = [
            line(fitted(thing.name, NAME_WIDTH), "  ", Span(thing.about, palette.FAINT))
            for thing in self._found
        ]
        return [[], [] if rows else [Span("Nothing has such a name.", palette.FAINT)], *rows]


def _rank(name: str, words: list[str]) -> tuple[int, int]:
    """A whole word of the name counts most, then the start of one; then a short name."""
    parts = re.split(r"[\s:,;]+", name.lower())
    matches = sum((word in parts) + any(p.startswith(word) for p in parts) for word in words)
    return -matches, len(name)
