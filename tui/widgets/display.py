"""The one Textual screen. It lays the panes of the page on top into one frame."""

from textual import events
from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import Screen

from qtui.tui.terminal.patch import Patch
from qtui.tui.text import Line, Span, line, merged, padded, spelled, wrapped
from qtui.tui.widgets.canvas import Canvas
from qtui.tui.widgets.page import Page

SMALLEST = 40, 10
WHEEL_LINES = 3


class Display(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = "Display { overflow: hidden; }"
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self._canvas = Canvas()
        self._places: dict[str, Region] = {}

    def compose(self) -> ComposeResult:
        yield self._canvas

    def show(self, page: Page, ascii_only: bool) -> Patch | None:
        width, height = self.app.size
        foot: list[Line]
        if width >= SMALLEST[0] and height >= SMALLEST[1]:
            self._places, foot = page.arrange(width, height - 1), page.foot(width)[: height // 2]
        else:
            hint = "Too small: qtui needs {}×{}. q quits".format(*SMALLEST)
            self._places, foot = {}, wrapped(line(hint), width)[:height]
        blocks = [(p, page.panes[name].draw(*p.size)) for name, p in self._places.items()]
        frame = _laid_together(blocks, width, height - len(foot), ascii_only)
        frame += [_fitted(spans, width, ascii_only) for spans in foot]
        return self._canvas.show(frame, width)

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


def _laid_together(
    blocks: list[tuple[Region, list[Line]]], width: int, height: int, ascii_only: bool
) -> list[Line]:
    frame: list[Line] = [[] for _ in range(height)]
    filled = [0] * height
    for place, lines in sorted(blocks, key=lambda block: block[0].x):
        for y, spans in zip(range(place.y, min(place.bottom, height)), lines, strict=False):
            frame[y] += [
                Span(" " * (place.x - filled[y])),
                *_fitted(spans, place.width, ascii_only),
            ]
            filled[y] = place.right
    return [[*spans, Span(" " * (width - x))] for spans, x in zip(frame, filled, strict=True)]


def _fitted(spans: Line, width: int, ascii_only: bool) -> Line:
    spans = padded(spelled(merged(spans), ascii_only), width)
    return spelled(spans, True) if ascii_only else spans  # cutting it short adds an ellipsis
