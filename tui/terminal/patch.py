"""Sending only the cells that changed.

Textual compares no frames, and resends a refreshed line from its widget's left edge. That is
twice the bytes of a patch.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from rich.console import Console
from rich.control import Control
from textual._compositor import CompositorUpdate
from textual.strip import Strip

from qtui.tui.text import Line, Span, plain, shows_on_spaces, width_of

SHORTEST_JUMP = 8  # moving the cursor costs about as much as resending so many cells


class Patch(CompositorUpdate):
    """What turns one frame into another of the same size."""

    def __init__(
        self, old: Sequence[Line], new: Sequence[Line], to_strip: Callable[[Line], Strip]
    ) -> None:
        self.pieces = [
            (x, y, to_strip(spans))
            for y, (before, after) in enumerate(zip(old, new, strict=True))
            if before != after
            for x, spans in _changes(before, after)
        ]

    def render_segments(self, console: Console) -> str:
        return "".join(
            Control.move_to(x, y).segment.text + strip.render(console)
            for x, y, strip in self.pieces
        )


def _changes(old: Line, new: Line) -> Iterator[tuple[int, Line]]:
    if not (_is_narrow(old) and _is_narrow(new)):
        yield 0, new
        return
    cells = _cells(new)
    changed = [
        x for x, pair in enumerate(zip(_cells(old), cells, strict=True)) if pair[0] != pair[1]
    ]
    first = 0
    for index, x in enumerate(changed):
        if index + 1 == len(changed) or changed[index + 1] - x > SHORTEST_JUMP:
            runs = groupby(cells[changed[first] : x + 1], key=itemgetter(1))
            yield changed[first], [Span("".join(c for c, _ in run), style) for style, run in runs]
            first = index + 1


def _is_narrow(spans: Line) -> bool:
    """Whether each character takes one cell. Wide ones can hide those that take none."""
    text = plain(spans)
    return max(text) < "\u2e80" and len(text) == width_of(spans)


def _cells(spans: Line) -> list[tuple[str, str]]:
    """Each character and its style. Blanks that look alike are alike."""
    return [
        (character, style if character != " " or shows_on_spaces(style) else "")
        for text, style in spans
        for character in text
    ]
