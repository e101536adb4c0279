"""What every pane has in common. docs/architecture.md shows how to add one."""

from collections.abc import Callable
from typing import ClassVar, Literal

from qtui.tui.drawing.rule import rule
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part
from qtui.tui.widgets import pane


class Pane(pane.Pane):
    """It turns a view into lines. A new one is made whenever other runs are opened."""

    NAME: ClassVar[str] = ""
    TITLE: ClassVar[str] = ""  # a pane with none is a bar: it has no border, and takes no focus
    SIDE_BY_SIDE: ClassVar[Literal["one each", "shared", "hidden"]] = "one each"

    request: Callable[..., object]  # runs a named action of the screen: request("seek", 12)

    def __init__(self, view: RunView) -> None:
        self.view, self.options = view, view.options

    @property
    def has_focus(self) -> bool:
        return self.options.focus == self.NAME

    def body(self, width: int, height: int) -> list[Line]:
        """What is inside the border. Lines that are too long or too many are cut."""
        raise NotImplementedError

    def details(self) -> list[Part]:
        """What follows the title, as far as it fits. It is asked for after `body`."""
        return []

    def click(self, x: int, y: int) -> None:
        """The mouse was pressed, or dragged, at this place in the body."""

    def move(self, down: int, right: int) -> None:
        """An arrow key was pressed while this pane had the focus."""
        self.scroll(down)

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.TITLE:
            return self.body(width, height)
        body, ascii_only = self.body(width, height - 1), self.options.ascii_only
        title = rule(
            self.TITLE, self.details(), width, focused=self.has_focus, ascii_only=ascii_only
        )
        return [title, *body]
