"""The command palette: Textual's own, over a list of things with names."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from qtui.tui.text import printable


class Findable(NamedTuple):
    name: str
    about: str  # its key, or a few words
    do: Callable[[], object]


class Finder(CommandPalette):
    def __init__(self, things: Sequence[Findable], ascii_only: bool) -> None:
        super().__init__([_Search], placeholder="Type a few letters of its name")
        self.things = [
            Findable(printable(name, ascii_only), printable(about, ascii_only), do)
            for name, about, do in things
        ]

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False


class _Search(Provider):
    @property
    def _things(self) -> list[Findable]:
        finder = self.app.screen
        return finder.things if isinstance(finder, Finder) else []

    async def discover(self) -> Hits:
        for thing in self._things:
            yield DiscoveryHit(_row(thing), thing.do)

    async def search(self, query: str) -> Hits:
        words = query.lower().split()
        for thing in self._things:
            name = thing.name.lower()
            if all(word in f"{name} {thing.about.lower()}" for word in words):
                # A whole word of the name counts most, then the start of one; then brevity.
                parts = re.split(r"[\s:,;]+", name)
                score = sum((w in parts) + any(p.startswith(w) for p in parts) for w in words)
                yield Hit(score + 1 / len(name), _row(thing), thing.do)


def _row(thing: Findable) -> Text:
    return Text.assemble(f"{thing.name:<42}  ", (thing.about, "dim"))
