"""The one Textual screen. It shows whichever page is on top, on a pool of canvases."""

from textual import events
from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import Screen

from qtui.tui.text import Line, line, wrapped
from qtui.tui.widgets.canvas import Canvas
from qtui.tui.widgets.page import Page

MOST_PANES = 9
SMALLEST = 40, 10
WHEEL_LINES = 3


class Display(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = "Display { overflow: hidden; }"
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self._canvases = [Canvas() for _ in range(MOST_PANES)]
        self._foot = Canvas()
        self._places: dict[str, Region] = {}

    def compose(self) -> ComposeResult:
        yield from (*self._canvases, self._foot)

    def show(self, page: Page, ascii_only: bool) -> None:
        width, height = self.app.size
        foot: list[Line]
        if width >= SMALLEST[0] and height >= SMALLEST[1]:
            self._places, foot = page.arrange(width, height - 1), page.foot(width)[: height // 2]
        else:
            hint = "Too small: qtui needs {}×{}. q quits".format(*SMALLEST)
            self._places, foot = {}, wrapped(line(hint), width)[:height]
        names = iter(self._places)
        for canvas in self._canvases:
            if name := next(names, None):
                place = self._places[name]
                canvas.show(place, page.panes[name].draw(*place.size), ascii_only)
            else:
                canvas.hide()
        self._foot.show(Region(0, height - len(foot), width, len(foot)), foot, ascii_only)

    def point(self, page: Page, event: events.MouseEvent) -> bool:
        """Hand a press, a drag or the wheel to the pane under it. Returns whether one took it."""
        x, y = event.screen_offset
        name = next((name for name, place in self._places.items() if place.contains(x, y)), None)
        if name is None or name not in page.panes:
            return False
        if isinstance(event, events.MouseScrollUp | events.MouseScrollDown):
            down = isinstance(event, events.MouseScrollDown)
            page.panes[name].scroll(WHEEL_LINES if down else -WHEEL_LINES)
        elif isinstance(event, events.MouseDown | events.MouseMove) and event.button == 1:
            page.click(name, x - self._places[name].x, y - self._places[name].y)
        else:
            return False
        return True
