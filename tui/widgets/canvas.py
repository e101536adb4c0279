"""The widget that holds the whole frame, on Textual's Line API."""

from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from qtui.tui.terminal.patch import Patch
from qtui.tui.text import Line, merged

_style = cache(Style.parse)


class Canvas(Widget):
    """Textual paints it whole when it must. From one frame to the next, a patch is enough."""

    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self._frame: list[Line] = []
        self._frame_width = 0

    def show(self, frame: list[Line], width: int) -> Patch | None:
        """Take a frame whose lines all have one width. Returns what is left to send."""
        old, self._frame = self._frame, frame
        if (len(old), self._frame_width) != (len(frame), width):
            self._frame_width = width
            self.refresh()
            return None
        patch = Patch(old, frame, self._strip)
        return patch if patch.pieces else None

    def render_lines(self, crop: Region) -> list[Strip]:
        # Going round Textual's style cache leaves plain text with no escape codes at all.
        return [self.render_line(y).crop_extend(crop.x, crop.right, None) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        return self._strip(self._frame[y] if y < len(self._frame) else [])

    def _strip(self, spans: Line) -> Strip:
        segments = [Segment(text, _style(style or "none")) for text, style in merged(spans)]
        for line_filter in self.app.get_line_filters():
            segments = line_filter.apply(segments, self.styles.background)
        return Strip(segments)
