"""A key and its action. Hints, help and the finder are all made from lists of these."""

from collections.abc import Callable, Iterable, Mapping
from inspect import isawaitable
from itertools import zip_longest
from typing import NamedTuple

from textual import events

from qtui.tui import palette
from qtui.tui.text import Line, Span, joined, line, padded

COLUMN_WIDTH = 37  # of the help's tables
Action = Callable[..., object]  # it may be async, and it may raise InputError
Hint = tuple[str, str]  # a key, and what it does


class Key(NamedTuple):
    names: str  # characters or Textual's names, with spaces between them: "q escape"
    action: Action
    does: str = ""  # without this, the key is not listed
    shown_as: str = ""  # in place of its first name

    @property
    def label(self) -> str:
        return self.shown_as or self.names.split()[0]


def action_for(event: events.Key, keys: Iterable[Key]) -> Action | None:
    pressed = {event.key, event.character}
    return next((key.action for key in keys if pressed.intersection(key.names.split())), None)


async def run_action(action: Action, *arguments: object) -> None:
    if isawaitable(result := action(*arguments)):
        await result


def hints_of(keys: list[Key]) -> list[Hint]:
    return [(key.label, key.does) for key in keys if key.does]


def hint_line(hints: Iterable[Hint]) -> Line:
    return joined("  ", (line(Span(key, palette.KEY), " ", does) for key, does in hints))


class Findable(NamedTuple):
    name: str
    about: str  # its key, or a few words
    action: Action


class Controls:
    """What has keys: a screen, or a mode of the debugger."""

    def keymap(self) -> list[Key]:
        """The keys that work now. The first one that matches is taken."""
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        return [*hints_of(self.keymap()), ("?", "help")]

    def findable(self) -> Iterable[Findable]:
        """What Ctrl+P offers."""
        return [Findable(key.does, key.label, key.action) for key in self.keymap() if key.does]

    def help_page(self, width: int) -> list[Line]:
        return key_tables({"Keys of this screen": self.keymap()}, width)


def key_tables(groups: Mapping[str, list[Key]], width: int) -> list[Line]:
    """A table for each group, with as many side by side as fit."""
    tables = [
        [[Span(title, palette.STRONG)]]
        + [line(Span(f"{key:>9} ", palette.KEY), does) for key, does in hints_of(keys)]
        for title, keys in groups.items()
    ]
    across = max(1, min(3, len(tables), width // COLUMN_WIDTH))
    column = width if across == 1 else min(width // across, 46)
    lines: list[Line] = []
    for first in range(0, len(tables), across):
        for cells in zip_longest(*tables[first : first + across], fillvalue=line()):
            lines.append(line(*(padded(cell, column) for cell in cells)))
        lines.append([])
    return lines
