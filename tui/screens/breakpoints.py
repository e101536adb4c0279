"""The list of breakpoints."""

from typing import TYPE_CHECKING

from qtui.tui import palette
from qtui.tui.screens.debugger import marks
from qtui.tui.text import Line, Span, line, wrapped
from qtui.tui.widgets.keys import Key
from qtui.tui.widgets.menu import Menu, cursor_keys
from qtui.tui.widgets.page import Page

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

EXAMPLES = (
    "reward <= -100",
    "explored and state == (2,5)",
    "abs(td_error) > 10",
    "episode == 50",
    "terminated",
    "policy_changed",
    "slipped",
)


class Breakpoints(Page):
    KEYS = (
        *cursor_keys(lambda page, by: page.menu.move(by)),
        Key("space enter", "on or off", lambda page: page.toggle()),
        Key("d delete backspace", "delete", lambda page: page.delete()),
        Key("a :", "add", lambda page: page.add()),
        Key("q escape B", "close", Page.close),
    )

    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._listed = debugger, dict(debugger.view.shown.breakpoints)
        self.menu = Menu("Breakpoints", self._rows, self.toggle, ending=self._examples)
        super().__init__({"menu": self.menu})

    def key_hints(self) -> list[tuple[str, str]]:
        return super().key_hints() if self._listed else [("a", "add"), ("q", "close")]

    def toggle(self) -> None:
        for text in self._chosen():
            self._listed[text] = not self._listed[text]
            self._apply()

    def delete(self) -> None:
        for text in self._chosen():
            del self._listed[text]
            self._apply()

    def add(self) -> None:
        self.close()
        self._debugger.type_command("break ")

    def _apply(self) -> None:
        marks.set_breakpoints(self._debugger, self._listed)

    def _chosen(self) -> list[str]:
        return list(self._listed)[self.menu.index : self.menu.index + 1]

    def _rows(self, width: int) -> list[Line]:
        states = {True: Span("on   ", palette.GOOD), False: Span("off  ", palette.FAINT)}
        return [line(states[on], text) for text, on in self._listed.items()]

    def _examples(self, width: int) -> list[Line]:
        text = "Press a to add one, or b on a cell or an entry."
        text = text if self._listed else f"None yet. {text}"
        examples = [[Span(f"  {example}", palette.FAINT)] for example in EXAMPLES]
        return [[], *wrapped([Span(f"{text} For example:", palette.FAINT)], width), *examples]
