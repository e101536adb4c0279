"""The palette on terminals with few colours, or none."""

import os
from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.filter import LineFilter

from qtui.tui import palette


def filters_for(colour_system: str | None) -> list[LineFilter]:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM", "").startswith("vt"):
        return [_Recolour(colourless=True)]
    return [_Recolour(colourless=False)] if colour_system == "standard" else []


class _Recolour(LineFilter):
    def __init__(self, colourless: bool) -> None:
        super().__init__()
        self._restyle = _without_colour if colourless else _in_basic_colours

    def apply(self, segments: list[Segment], background: object) -> list[Segment]:
        return [Segment(text, style and self._restyle(style)) for text, style, _ in segments]


@cache
def _without_colour(style: Style) -> Style:
    return style.without_color


@cache
def _in_basic_colours(style: Style) -> Style:
    return Style.parse(palette.basic(str(style)))
