"""The list of breakpoints. Each change to it takes effect at once."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult

from qtui.engine.runs.conditions import parse_condition
from qtui.tui import palette
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.breakpoints import condition_words
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, columns, line

EXAMPLES = {
    "reward <= -100": "a fall from the cliff",
    "explored and state == (2,5)": "a random action in one cell",
    "abs(td_error) > 10": "a large surprise",
    "episode == 50": "any step of that episode",
    "policy_changed": "an update that changes the greedy action",
}
PLANNING_EXAMPLES = {
    "state == (2,5)": "each backup of one cell",
    "abs(change) > 1": "a value that moves far",
    "v_before == 0 and v_after != 0": "a state's first news of a reward",
    "sweep == 50": "any backup of that sweep",
    "policy_changed": "a backup that changes a state's action",
}


class Breakpoints(QtuiScreen[None]):
    def __init__(self, view: RunView, keep: Callable[[dict[str, bool]], Awaitable[None]]) -> None:
        super().__init__(view.options)
        self._view, self._keep = view, keep
        self._menu = Menu(view.options, "Breakpoints", self._rows, self._advice)

    def content(self) -> ComposeResult:
        yield self._menu
        listed = PLANNING_EXAMPLES if self._view.snapshot.plan else EXAMPLES
        examples = columns([(c, Span(what, palette.FAINT)) for c, what in listed.items()], "<<")
        yield Drawn(self.options, "examples", lambda *size: examples, "Examples")

    def keymap(self) -> list[Key]:
        edits = [
            Key("space enter", self._switch, "on or off"),
            Key("d delete", self._delete, "delete"),
            *self._menu.keymap(),
        ]
        always = [Key("a", self._add, "add"), Key("q escape B", self.close, "close")]
        return edits + always if self._listed else always

    @property
    def _listed(self) -> dict[str, bool]:
        return dict(self._view.shown.breakpoints)

    async def _add(self) -> None:
        world, plans = self._view.world, bool(self._view.snapshot.plan)
        text = await self.prompt("stop when ", offers=lambda words: condition_words(world, plans))
        await self._keep(self._listed | {parse_condition(text, world, plans).text: True})

    async def _switch(self) -> None:
        condition, is_on = list(self._listed.items())[self._menu.cursor]
        await self._keep(self._listed | {condition: not is_on})

    async def _delete(self) -> None:
        listed = self._listed
        del listed[list(listed)[self._menu.cursor]]
        await self._keep(listed)
        self._menu.scroll(0)

    def _advice(self) -> list[Part]:
        return [] if self._listed else ["none yet. Press a to add one, or b on a cell or an entry"]

    def _rows(self, width: int) -> list[Line]:
        states = {True: Span("on   ", palette.GOOD), False: Span("off  ", palette.FAINT)}
        return [line(states[is_on], condition) for condition, is_on in self._listed.items()]
