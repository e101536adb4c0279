"""The list of breakpoints. It edits the copy that it is given, and returns whether to add one."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from qtui.tui import palette
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.menu import Menu
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Span

ADVICE = """Press a to add one, or b on a cell or an entry. For example:
  reward <= -100
  explored and state == (2,5)
  abs(td_error) > 10
  episode == 50
  policy_changed"""


class Breakpoints(QtuiScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "switch", "on or off"),
        Binding("d,delete,backspace", "delete", "delete"),
        Binding("a,:", "dismiss(True)", "add"),
        Binding("q,escape,B", "dismiss(False)", "close"),
    ]

    def __init__(self, options: ViewOptions, breakpoints: dict[str, bool]) -> None:
        super().__init__(options)
        self._listed, self._menu = breakpoints, Menu(title="Breakpoints")

    def content(self) -> ComposeResult:
        yield self._menu
        yield Static(ADVICE if self._listed else f"None yet. {ADVICE}", classes="advice")

    def on_mount(self) -> None:
        self._list()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._listed) or action not in ("switch", "delete")

    def action_switch(self) -> None:
        self._listed[self._chosen] = not self._listed[self._chosen]
        self._list()

    def action_delete(self) -> None:
        del self._listed[self._chosen]
        self._list()

    def on_option_list_option_selected(self) -> None:
        self.action_switch()

    @property
    def _chosen(self) -> str:
        return list(self._listed)[self._menu.highlighted or 0]

    def _list(self) -> None:
        states = {True: Span("on   ", palette.STRONG), False: Span("off  ", "dim")}
        self._menu.show(self.text(states[on], text) for text, on in self._listed.items())
