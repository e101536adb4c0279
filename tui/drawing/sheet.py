"""A surface to paint and write on, which then becomes styled lines.

A character cell holds two pixels, one above the other, so pixels are about square. Painting
counts rows of pixels (`y`); writing counts rows of text (`row`).
"""

import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np
from rich.cells import cell_len

from qtui.engine.arrays import Bools, Ints
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import PAPER, Display, Paint
from qtui.tui.text import Line, Span, spelled_text

SECOND_HALF = "\x01"  # holds the place of a wide character's other cell
LIGHT = "not bold"  # the style of lesser text on paint

Area = tuple[slice, slice]


class Sheet:
    def __init__(self, width: int, height: int, display: Display) -> None:
        self.width, self.height, self.display = max(0, width), max(0, height), display
        self.pixels = np.zeros((2 * self.height, self.width), np.int64)
        self._letters = np.zeros((self.height, self.width), "<u4")
        self._inks = np.zeros((self.height, self.width), np.int64)
        self._ink_numbers: dict[str | Paint, int] = {"": 0}
        self._has_wide_letters = False

    def fill(self, x: int, y: int, width: int, height: int, paint: Paint) -> None:
        self.pixels[_cut(y, height), _cut(x, width)] = paint

    def paste(self, x: int, y: int, pixels: Ints) -> None:
        area, part = self._overlap(x, y, pixels.shape)
        self.pixels[area] = pixels[part]

    def stamp(self, x: int, y: int, shape: Bools, paint: Paint) -> None:
        """Paint the pixels of a shape, whose corner is at (x, y). It rubs out any text there."""
        _, part = self._overlap(x, y, shape.shape)
        ys, xs = shape[part].nonzero()
        ys, xs = ys + max(0, y), xs + max(0, x)
        self.pixels[ys, xs], self._letters[ys // 2, xs] = paint, 0

    def write(self, x: int, row: int, text: str, style: str = "", on: Paint | None = None) -> int:
        """Returns the column after the text. On paint, its colour is the one that reads best."""
        text = _one_to_a_cell(spelled_text(text))
        self._has_wide_letters |= SECOND_HALF in text
        self._put(x, row, text, style)
        if on is not None:
            self.fill(x, 2 * row, len(text), 2, on)
        return x + len(text)

    def centre(self, x: int, row: int, text: str, style: str = "", on: Paint | None = None) -> None:
        """Write with the middle of the text at column `x`."""
        width = cell_len(spelled_text(text))
        self.write(x - width // 2, row, text, style, on)

    def stroke(self, x: int, row: int, glyphs: str, paint: Paint) -> None:
        """Draw with characters, in a paint's colour."""
        self._put(x, row, spelled_text(glyphs), paint)

    def outline(self, x: int, row: int, width: int, rows: int) -> None:
        """A box, for when there is no colour to fill it with."""
        for each in range(rows):
            edge = "╭─╮" if each == 0 else "╰─╯" if each == rows - 1 else "│ │"
            self.write(x, row + each, edge[0] + edge[1] * (width - 2) + edge[2])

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

    def _overlap(self, x: int, y: int, shape: tuple[int, ...]) -> tuple[Area, Area]:
        """The pixels that a block covers, and the part of it that lies on the sheet."""
        area = _cut(y, shape[0]), _cut(x, shape[1])
        rows, columns = self.pixels[area].shape
        return area, (_cut(max(0, -y), rows), _cut(max(0, -x), columns))

    def _put(self, x: int, row: int, text: str, ink: str | Paint) -> None:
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


def _one_to_a_cell(text: str) -> str:
    if text.isascii() or (max(text) < "\u2e80" and cell_len(text) == len(text)):
        return text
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
