"""Textual's list of options, with a title and with j and k."""

from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import OptionList


class Menu(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "cursor_up", show=False),
        Binding("j", "cursor_down", show=False),
    ]

    def __init__(self, *rows: Text | None, title: str = "") -> None:
        super().__init__(*rows, id="menu", classes="titled" if title else "")
        self.border_title = f" {title} " if title else None

    def show(self, rows: Iterable[Text]) -> None:
        """Other rows, with the cursor where it was."""
        index = self.highlighted or 0
        self.set_options(rows)
        self.highlighted = index
