"""A surface to paint and write on, which then becomes styled lines.

A character cell holds two pixels, one above the other, so pixels are about square. Painting
counts rows of pixels (`y`); writing counts rows of text (`row`).
"""

import unicodedata
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.arrays import Ints
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import PAPER, Display, Paint
from qtui.tui.text import Line, Span, spelled_text, spelled_width

SECOND_HALF = "\x01"  # holds the place of a wide character's other cell
LIGHT = "not bold"  # the style of lesser text on paint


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
        self._letters = np.zeros((self.height, self.width), "<u4")
        self._inks = np.zeros((self.height, self.width), np.int64)
        self._ink_numbers: dict[str | Paint, int] = {"": 0}
        self._has_wide_letters = False

    def fill(self, box: Box, paint: Paint) -> None:
        self.pixels[_cut(2 * box.row, 2 * box.rows), _cut(box.x, box.width)] = paint

    def paste(self, x: int, y: int, pixels: Ints) -> None:
        area = self.pixels[_cut(y, len(pixels)), _cut(x, pixels.shape[1])]
        area[:] = pixels[_cut(max(0, -y), len(area)), _cut(max(0, -x), area.shape[1])]

    def write(self, x: int, row: int, text: str, style: str = "", on: Paint | None = None) -> int:
        """Returns the column after the text. On paint, its colour is the one that reads best."""
        if not text:
            return x
        text = _one_to_a_cell(spelled_text(text))
        self._has_wide_letters |= SECOND_HALF in text
        self._set(x, row, text, style)
        if on is not None:
            self.fill(Box(x, row, len(text), 1), on)
        return x + len(text)

    def put(self, x: int, row: int, spans: Line) -> int:
        """Write a styled line. Returns the column after it."""
        for text, style in spans:
            x = self.write(x, row, text, style)
        return x

    def centre(self, x: int, row: int, text: str, style: str = "", on: Paint | None = None) -> None:
        """Write with the middle of the text at column `x`."""
        self.write(x - spelled_width(text) // 2, row, text, style, on)

    def stroke(self, x: int, row: int, glyphs: str, paint: Paint) -> None:
        """Draw with characters, in a paint's colour."""
        self._set(x, row, spelled_text(glyphs), paint)

    def outline(self, box: Box, paint: Paint) -> None:
        for row, ends in (box.row, "╭╮"), (box.bottom - 1, "╰╯"):
            self.stroke(box.x, row, ends[0] + "─" * (box.width - 2) + ends[1], paint)
        for row, x in product(range(box.row + 1, box.bottom - 1), (box.x, box.right - 1)):
            self.stroke(x, row, "│", paint)

    def lines(self) -> list[Line]:
        lower = self.pixels[1::2]
        has_letter = self._letters > 0
        # A letter stands on the lower pixel's paint; so does all, where there are no half-blocks.
        upper = self.pixels[::2] if self.display.has_half_blocks else lower
        upper, inks = np.where(has_letter, lower, upper), np.where(has_letter, self._inks, 0)
        looks = (inks * paints.COUNT + upper) * paints.COUNT + lower
        fillers = _fillers(self.display)[upper, lower]
        letters = np.where(has_letter, self._letters, fillers).astype("<u4")
        named = list(self._ink_numbers)
        styles = {}
        for look in set(looks.ravel().tolist()):  # np.unique would import numpy.ma
            ink, pair = divmod(look, paints.COUNT**2)
            styles[look] = _style(named[ink], *divmod(pair, paints.COUNT), self.display)

        lines = []
        for row, row_looks in zip(letters, looks, strict=True):
            text, each = row.tobytes().decode("utf-32-le"), row_looks.tolist()
            text = _without_halves(text) if self._has_wide_letters else text
            starts = [0, *(np.flatnonzero(np.diff(row_looks)) + 1).tolist(), self.width]
            spans = [
                Span(text[first:last].replace(SECOND_HALF, ""), styles[each[first]])
                for first, last in pairwise(starts)
                if last > first
            ]
            lines.append(spans)
        return lines

    def _set(self, x: int, row: int, text: str, ink: str | Paint) -> None:
        text = text[max(0, -x) : max(0, self.width - x)]
        if text and 0 <= row < self.height:
            place = row, slice(max(0, x), max(0, x) + len(text))
            self._letters[place] = np.frombuffer(text.encode("utf-32-le"), "<u4")
            self._inks[place] = self._ink_numbers.setdefault(ink, len(self._ink_numbers))


def chip(text: str, paint: Paint, display: Display) -> Span:
    """Text on a paint, for a legend or a table."""
    return Span(text.replace(" ", paints.texture(paint, display)), paints.ground(paint, display))


def keyed(display: Display, sign: str, paint: Paint, meaning: str) -> Line:
    """One entry of a legend."""
    return [chip(sign, paint, display), Span(f" {meaning}", palette.FAINT)]


def _cut(start: int, length: int) -> slice:
    return slice(max(0, start), max(0, start + length))


@lru_cache(1 << 12)
def _one_to_a_cell(text: str) -> str:
    composed = unicodedata.normalize("NFC", text)
    return "".join((letter + SECOND_HALF)[: cell_len(letter)] for letter in composed)


def _without_halves(text: str) -> str:
    """A wide character goes if one of its cells was cut off or written over."""
    wide = [cell_len(letter) == 2 for letter in text]
    whole = [
        *(w and after == SECOND_HALF for w, after in zip(wide, text[1:] + " ", strict=True)),
        False,
    ]
    return "".join(
        " "
        if (wide[x] and not whole[x]) or (letter == SECOND_HALF and not whole[x - 1])
        else letter
        for x, letter in enumerate(text)
    )


@cache
def _fillers(display: Display) -> Ints:
    """The character of a cell with no text, by its upper and lower paint."""
    every = range(paints.COUNT)
    colours = np.array([paints.colour(paint, display) for paint in every])
    plain = [ord(spelled_text(paints.texture(paint, display))) for paint in every]
    half = np.where(colours == "", ord("▄"), ord("▀"))[:, None]
    return np.where(colours[:, None] == colours, plain, half)


@cache
def _style(ink: str | Paint, upper: Paint, lower: Paint, display: Display) -> str:
    above, below = paints.colour(upper, display), paints.colour(lower, display)
    if above != below:
        return f"{above} on {below}" if above and below else above or below
    if not isinstance(ink, str):
        stroke = paints.colour(ink, display) or "bold"
        return f"{stroke} on {below}" if below else stroke
    ground = paints.ground(lower, display, strong=ink not in (LIGHT, palette.FAINT))
    if lower == PAPER or not ground:
        return "" if ink == LIGHT else ink
    return f"dim {ground}" if ink == palette.FAINT else ground
