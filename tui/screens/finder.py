"""The command palette: Textual's own, over a list of things with names."""

import re
from collections.abc import Callable, Sequence

from rich.text import Text
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from qtui.tui.text import spelled_text

Thing = tuple[str, str, Callable[[], object]]  # its name, a few words, and what choosing it does


class Finder(CommandPalette):
    CSS_PATH = "screens.tcss"

    def __init__(self, things: Sequence[Thing]) -> None:
        super().__init__([_Search], placeholder="Type a few letters of its name")
        self.things = [(spelled_text(name), spelled_text(about), do) for name, about, do in things]

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False


class _Search(Provider):
    @property
    def _things(self) -> list[Thing]:
        finder = self.app.screen
        return finder.things if isinstance(finder, Finder) else []

    async def discover(self) -> Hits:
        for name, about, do in self._things:
            yield DiscoveryHit(_row(name, about), do)

    async def search(self, query: str) -> Hits:
        words = query.lower().split()
        for name, about, do in self._things:
            if all(word in f"{name} {about}".lower() for word in words):
                # A whole word of the name counts most, then the start of one; then brevity.
                parts = re.split(r"[\s:,;]+", name.lower())
                score = sum((w in parts) + any(p.startswith(w) for p in parts) for w in words)
                yield Hit(score + 1 / len(name), _row(name, about), do)


def _row(name: str, about: str) -> Text:
    return Text.assemble(f"{name:<42}  ", (about, "dim"))
