"""Keys are data, so that help and hints are made from what the keys really do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from textual import events

from qtui.tui import palette
from qtui.tui.text import Line, Span, joined, line, width_of

T = TypeVar("T")
P = TypeVar("P", contravariant=True)

# With a Korean input method on, letter keys arrive as jamo.
JAMO = dict(
    zip(
        "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ",
        "qwertyuiopasdfghjklzxcvbnm",
        strict=True,
    )
)


@dataclass(frozen=True)
class Key(Generic[P]):
    names: str  # separated by spaces; help shows the first
    does: str  # empty to leave it out of help
    action: Callable[[P], Any]

    @property
    def label(self) -> str:
        return self.names.split()[0]


def keys_for(table: Mapping[str, T], action: Callable[[Any, T], object]) -> list[Key[Any]]:
    """Keys that do one thing, each with its own value, and that help leaves out."""
    return [Key(names, "", partial(_with_value, action, value)) for names, value in table.items()]


def _with_value(action: Callable[[Any, T], object], value: T, page: object) -> None:
    action(page, value)


def key_name(event: events.Key) -> str:
    """The character typed, or else Textual's name for the key."""
    if event.key != "space" and event.character and event.character.isprintable():
        return event.character
    # Enter, if typed before the app has started, arrives as Ctrl+J.
    return {"ctrl+h": "backspace", "ctrl+j": "enter"}.get(event.key, event.key)


def hint(key: str, does: str, *, chosen: bool = False) -> Line:
    return line(Span(key, palette.KEY), " ", Span(does, palette.PICKED if chosen else ""))


def hints(pairs: Iterable[tuple[str, str]], width: int) -> Line:
    """As many (key, what it does) as fit. The last one always shows."""
    items = [hint(key, does) for key, does in pairs]
    while len(items) > 1 and width_of(joined("  ", items)) > width:
        del items[-2]
    return joined("  ", items)
