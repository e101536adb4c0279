"""The dialogs: a line to type, a question for y or n, and a list to choose from."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, Label

from qtui.tui import palette
from qtui.tui.panes.lines import as_text
from qtui.tui.screens.keys import Findable, Key, action_for
from qtui.tui.screens.menu import Menu
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Span, fitted, line, spelled_text

LONGEST = 1000  # characters in a typed line
NAME_WIDTH = 42  # in the list
Offers = Callable[[list[str]], Iterable[str]]  # given the words before it, what a word might be


class CompletingInput(Input):
    """Tab completes, up and down recall, and the offers show faintly after the text."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "complete"),
        Binding("up", "recall(-1)", "earlier"),
        Binding("down", "recall(1)", "later"),
    ]

    def __init__(self, text: str, offers: Offers, history: list[str], advice: str) -> None:
        super().__init__(text, select_on_focus=False, compact=True, max_length=LONGEST)
        self.cursor_blink = False
        self._offers, self._advice = offers, advice
        self._history, self._recalled = history, len(history)

    def action_complete(self) -> None:
        if candidates := self._candidates():
            is_whole = len(candidates) == 1 and not candidates[0].endswith("=")
            word = os.path.commonprefix(candidates) + " " * is_whole  # noqa: RUF071 (not paths)
            end = self.cursor_position
            self.replace(word, self.value.rfind(" ", 0, end) + 1, end)

    def action_recall(self, by: int) -> None:
        self._recalled = min(max(self._recalled + by, 0), len(self._history))
        self.value = [*self._history, ""][self._recalled]
        self.action_end()

    def render_line(self, y: int) -> Strip:
        offers = [word for word in self._candidates() if word != self.value.rpartition(" ")[2]]
        remarks = spelled_text("  ".join(filter(None, [self._advice, " ".join(offers)])))
        faint = Strip([Segment(f" {remarks}", self.rich_style + Style.parse(palette.FAINT))])
        typed = super().render_line(y).crop(0, cell_len(self.value) + 1)
        return Strip.join([typed, faint])

    def _candidates(self) -> list[str]:
        *words, begun = self.value[: self.cursor_position].split(" ")
        return [name for name in self._offers(list(filter(None, words))) if name.startswith(begun)]


class Prompt(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+g", "dismiss", "cancel")]

    def __init__(self, label: str, field: CompletingInput) -> None:
        super().__init__()
        self._label, self._field = Label(as_text([Span(label, palette.KEY)])), field

    def compose(self) -> ComposeResult:
        yield Horizontal(self._label, self._field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Confirm(ModalScreen[bool], inherit_bindings=False):
    """Any key answers. Only y returns a result."""

    def __init__(self, question: Span) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        yield Label(as_text([self._question, Span(" y/n")]))

    def on_key(self, event: events.Key) -> None:
        event.stop()
        self.dismiss(event.key in ("y", "Y") or None)


class Finder(ModalScreen[Findable], inherit_bindings=False):
    """It finds a thing in a list by a few letters of its name."""

    def __init__(self, options: ViewOptions, title: str, things: Sequence[Findable]) -> None:
        super().__init__()
        self._things = self._found = things
        self._field = Input(placeholder="Type a few letters of its name", compact=True)
        self._field.cursor_blink = False
        # The field lies over the two headings.
        self._menu = Menu(options, title, self._rows, headings=2, on_move=self.on_resize)

    def compose(self) -> ComposeResult:
        yield Vertical(self._menu, self._field)

    def on_resize(self) -> None:
        self._menu.redraw()

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.lower().split()
        texts = ((thing, f"{thing.name} {thing.about}".lower()) for thing in self._things)
        found = [thing for thing, text in texts if all(word in text for word in words)]
        self._found = sorted(found, key=lambda thing: _rank(thing.name, words)) if words else found
        self._menu.cursor = 0
        self._menu.redraw()

    def on_key(self, event: events.Key) -> None:
        own = Key("enter", self._choose), Key("escape ctrl+g", self.dismiss)
        if action := action_for(event, [*own, *self._menu.keymap()]):
            event.stop()
            action()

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
