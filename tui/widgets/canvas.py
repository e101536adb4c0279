"""A widget that shows lines, and repaints only those that changed."""

from functools import cache
from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from qtui.tui.text import Line, Span, padded, spelled, width_of

_style = cache(Style.parse)


class Canvas(Widget):
    """Textual sends whatever is refreshed, changed or not, so the comparing is done here."""

    DEFAULT_CSS = "Canvas { position: absolute; display: none; }"

    def __init__(self) -> None:
        super().__init__()
        self._place: Region | None = None
        self.lines: list[Line] = []

    def hide(self) -> None:
        if self._place:
            self._place, self.display = None, False

    def show(self, place: Region, lines: list[Line], ascii_only: bool) -> None:
        width, height = place.size
        if place != self._place:
            self._place, self.display, self.styles.offset = place, True, place.offset
            self.styles.width, self.styles.height = width, height
        lines = [
            _tidy(padded(spelled(_tidy(spans), ascii_only), width)) for spans in lines[:height]
        ]
        changed = [
            Region(0, y, _extent_of_change(old, new, width), 1)
            for y, (old, new) in enumerate(
                zip_longest(self.lines, lines, fillvalue=[Span(" " * width)])
            )
            if old != new
        ]
        self.lines = lines
        if changed:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Going round Textual's style cache leaves plain text with no escape codes at all.
        strips = [
            self.render_line(y).crop_extend(crop.x, crop.right, None) for y in crop.line_range
        ]
        for line_filter in self.get_line_filters():
            strips = [
                strip.apply_filter(line_filter, self.background_colors[1]) for strip in strips
            ]
        return strips

    def render_line(self, y: int) -> Strip:
        spans = self.lines[y] if y < len(self.lines) else []
        return Strip([Segment(text, _style(style or "none")) for text, style in spans])


def _tidy(spans: Line) -> Line:
    """Merge neighbours of one style, since each span costs its own escape codes."""
    merged: Line = []
    for text, style in spans:
        if merged and (merged[-1].style == style or _is_blank(text, style, merged[-1].style)):
            merged[-1] = Span(merged[-1].text + text, merged[-1].style)
        elif text:
            merged.append(Span(text, style))
    return merged


def _is_blank(text: str, *styles: str) -> bool:
    return text.isspace() and not any(map(_shows_on_spaces, styles))


@cache
def _shows_on_spaces(style: str) -> bool:
    parsed = _style(style or "none")
    return bool(parsed.bgcolor or parsed.reverse or parsed.underline)


def _extent_of_change(old: Line, new: Line, width: int) -> int:
    """Textual resends a line from its left edge, so only the unchanged end can be spared."""
    same = 0
    for before, after in zip(reversed(old), reversed(new), strict=False):
        if before != after:
            if not (_shows_on_spaces(before.style) or _shows_on_spaces(after.style)):
                alike = before.style == after.style
                for a, b in zip(reversed(before.text), reversed(after.text), strict=False):
                    if a != b or not (a == " " or (alike and a < "\u2e80")):
                        break
                    same += 1
            break
        same += width_of([after])
    return max(1, width - same)
