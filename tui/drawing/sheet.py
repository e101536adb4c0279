"""A surface to paint and write on, which then becomes styled lines.

A character cell holds two pixels, one above the other, so pixels are about square. Painting
counts rows of pixels (`y`); writing counts rows of text (`row`).
"""

import unicodedata
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size

from qtui.engine.arrays import Ints
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import PAPER, Display, Paint
from qtui.tui.text import Line, Span, spelled_text, spelled_width

LIGHT = "not bold"  # the style of lesser text on paint

# Letters have the colour of a paint, or a style. On paint, that takes the colour that reads best.
Ink = Paint | str


class Box(NamedTuple):
    x: int
    row: int
    width: int
    rows: int

    @property
    def middle(self) -> int:
        return self.x + (self.width - 1) // 2

    @property
    def middle_row(self) -> int:
        return self.row + (self.rows - 1) // 2

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.row + self.rows


class Sheet:
    def __init__(self, width: int, height: int, display: Display) -> None:
        self.width, self.height, self.display = max(0, width), max(0, height), display
        self.pixels = np.zeros((2 * self.height, self.width), np.int64)
        self._letters = [[" "] * self.width for _ in range(self.height)]
        self._inks = np.zeros((self.height, self.width), np.int64)  # 0 where there is no letter
        self._ink_numbers: dict[Ink | None, int] = {None: 0}
        self._states = np.full((self.height, self.width), -1)

    def link(self, box: Box, states: int | Ints) -> None:
        """Say which state a click on each cell of a box picks."""
        area = self._states[_cut(box.row, box.rows), _cut(box.x, box.width)]
        area[:] = np.atleast_2d(states)[: len(area), : area.shape[1]]

    def state_at(self, x: int, row: int) -> int | None:
        return next((int(s) for s in self._states[_cut(row, 1), _cut(x, 1)].flat if s >= 0), None)

    def fill(self, box: Box, paint: Paint) -> None:
        self.pixels[_cut(2 * box.row, 2 * box.rows), _cut(box.x, box.width)] = paint

    def paste(self, x: int, y: int, pixels: Ints) -> None:
        area = self.pixels[_cut(y, len(pixels)), _cut(x, pixels.shape[1])]
        area[:] = pixels[_cut(max(0, -y), len(area)), _cut(max(0, -x), area.shape[1])]

    def write(self, x: int, row: int, text: str, ink: Ink = "", on: Paint = PAPER) -> int:
        """Returns the column after the text."""
        cells = _cells(spelled_text(text))
        kept, left = cells[max(0, -x) : max(0, self.width - x)], max(0, x)
        if kept and 0 <= row < self.height:
            self._letters[row][left : left + len(kept)] = kept
            number = self._ink_numbers.setdefault(ink, len(self._ink_numbers))
            self._inks[row, left : left + len(kept)] = number
        if on != PAPER:
            self.fill(Box(x, row, len(cells), 1), on)
        return x + len(cells)

    def put(self, x: int, row: int, spans: Line) -> int:
        """Write a styled line. Returns the column after it."""
        for text, style in spans:
            x = self.write(x, row, text, style)
        return x

    def centre(self, x: int, row: int, text: str, style: str = "", on: Paint = PAPER) -> None:
        """Write with the middle of the text at column `x`."""
        self.write(x - spelled_width(text) // 2, row, text, style, on)

    def outline(self, box: Box, paint: Paint) -> None:
        for row, ends in (box.row, "╭╮"), (box.bottom - 1, "╰╯"):
            self.write(box.x, row, ends[0] + "─" * (box.width - 2) + ends[1], paint)
        for row, x in product(range(box.row + 1, box.bottom - 1), (box.x, box.right - 1)):
            self.write(x, row, "│", paint)

    def lines(self) -> list[Line]:
        # A letter stands on the lower pixel's paint; so does all, where there are no half-blocks.
        lower = self.pixels[1::2]
        upper = np.where((self._inks == 0) & self.display.has_half_blocks, self.pixels[::2], lower)
        return list(map(self._line, self._letters, np.dstack([self._inks, upper, lower])))

    def _line(self, letters: list[str], looks: Ints) -> Line:
        """A span for each run of cells that have the same ink and the same two pixels."""
        starts = np.flatnonzero(np.diff(looks, axis=0, prepend=-1).any(axis=1))
        runs, inks, spans = pairwise([*starts.tolist(), self.width]), list(self._ink_numbers), []
        for (first, last), (ink, above, below) in zip(runs, looks[starts].tolist(), strict=True):
            filler, style = _look(inks[ink], above, below, self.display)
            text = "".join(letters[first:last]) if ink else filler * (last - first)
            spans.append(Span(set_cell_size(text, last - first), style))
        return spans


def chip(text: str, paint: Paint, display: Display) -> Span:
    """Text on a paint, for a legend or a table."""
    return Span(text.replace(" ", paints.texture(paint, display)), paints.ground(paint, display))


def _cut(start: int, length: int) -> slice:
    return slice(max(0, start), max(0, start + length))


@lru_cache(1 << 12)
def _cells(text: str) -> list[str]:
    """A wide character is followed by an empty cell."""
    composed = unicodedata.normalize("NFC", text)
    return [cell for letter in composed for cell in (letter, "")[: cell_len(letter)]]


@cache
def _look(ink: Ink | None, upper: Paint, lower: Paint, display: Display) -> tuple[str, str]:
    """The character for a cell that has no letter, and the cell's style."""
    above, below = paints.colour(upper, display), paints.colour(lower, display)
    if above != below:
        return "▀" if above else "▄", " on ".join(filter(None, (above, below)))
    if isinstance(ink, Paint):
        return "", " on ".join(filter(None, (paints.colour(ink, display) or "bold", below)))
    ground = paints.ground(lower, display, strong=ink not in (LIGHT, palette.FAINT))
    dim = "dim " * (ink == palette.FAINT and display.colours > 16)
    style = dim + ground if ground else (ink or "").replace(LIGHT, "")
    return spelled_text(paints.texture(lower, display)), style
