"""What every pane has in common. docs/architecture.md shows how to add one."""

from typing import ClassVar, Literal

from textual import events

from qtui.tui import palette
from qtui.tui.panes.lines import Lines
from qtui.tui.session.view import RunView
from qtui.tui.text import Span, line

MORE = line(Span("z", palette.KEY), " shows more")  # for a title


class Pane(Lines):
    """It turns a view into lines. A new one is made whenever other runs are opened."""

    NAME: ClassVar[str] = ""
    SIDE_BY_SIDE: ClassVar[Literal["one each", "shared", "hidden"]] = "one each"
    TAKES_FOCUS: ClassVar[bool] = True  # if it has a title

    def __init__(self, view: RunView) -> None:
        super().__init__(view.options, self.NAME if view is view.sides[0] else f"{self.NAME}-b")
        self.view, self.can_focus = view, self.TAKES_FOCUS and bool(self.TITLE)

    def move(self, down: int, right: int) -> None:
        """An arrow key was pressed while this pane had the focus."""
        self.scroll(down)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self.can_focus:
            self.options.focus = self.NAME

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw_later()
