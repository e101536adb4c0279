"""A key and its action. Hints, help and the finder are all made from lists of these."""

from collections.abc import Callable
from inspect import isawaitable
from typing import NamedTuple

from textual import events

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

    def matches(self, event: events.Key) -> bool:
        return not {event.key, event.character}.isdisjoint(self.names.split())


async def run_action(action: Action, *arguments: object) -> None:
    if isawaitable(result := action(*arguments)):
        await result


def hints_of(keys: list[Key]) -> list[Hint]:
    return [(key.label, key.does) for key in keys if key.does]
