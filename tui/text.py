"""Styled lines, built from spans and never from markup, so that users' text stays text.

ASCII spells some symbols out. Whatever measures, cuts or wraps a line takes it as it will be shown.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size


class Span(NamedTuple):
    text: str
    style: str = ""  # from the palette


Line = list[Span]
Part = str | Span | Line

_WORDS = {"α": "alpha", "γ": "gamma", "ε": "eps", "τ": "tau", "σ": "sigma", "λ": "lambda"}
_WORDS |= {"κ": "kappa", "θ": "theta", "ω": "omega", "π": "pi", "δ": "delta", "Σ": "sum"}
_WORDS |= {"√": "sqrt", "∞": "inf", "±": "+-", "≥": ">=", "≤": "<=", "≠": "!=", "ⁿ": "^n"}
_WORDS |= {"←": "<-", "→": "->", "↗": "^>", "↘": "v>", "↙": "<v", "↖": "<^"}
_GLYPHS = dict(
    zip("−×·′≈▴▸▾◂░─│╭╮╰╯├┤┬┴┼┌┐└┘━∘•◆₀₁₂–…", "-*.'~^>v<#-|+++++++++++++=o*#012-~", strict=True)
)
_GLYPHS |= dict(zip("▲▶▼◀↑↓●○★✕✓┃┅■◇┗┛", "^>v<^v@o*x+|-#+^^", strict=True))
for _dots in range(256):  # braille, by which of its rows have dots
    _rows = bool(_dots & 0x09) + 2 * bool(_dots & 0x36) + 4 * bool(_dots & 0xC0)
    _GLYPHS[chr(0x2800 + _dots)] = " '-'.:.:"[_rows]
_ASCII = str.maketrans(_WORDS | _GLYPHS)
_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # escapes, direction marks, line breaks


class Charset:
    """What the terminal can show. A process has one terminal, so it has one of these."""

    is_ascii = False  # whether symbols are spelled out in ASCII
    letters = "ascii"  # if so, the encoding that says which other letters are kept

    @contextmanager
    def set_to(self, *, is_ascii: bool, letters: str = "ascii") -> Iterator[None]:
        before = self.is_ascii, self.letters
        self.is_ascii, self.letters = is_ascii, letters
        try:
            yield
        finally:
            self.is_ascii, self.letters = before


charset = Charset()


def line(*parts: Part) -> Line:
    spans: Line = []
    for part in parts:
        spans += part if isinstance(part, list) else [Span(part) if isinstance(part, str) else part]
    return spans


def joined(separator: Part, parts: Iterable[Part]) -> Line:
    return line(*[piece for part in parts if part for piece in (separator, part)][1:])


def plain(spans: Line) -> str:
    return "".join(span.text for span in spans)


def width_of(spans: Line) -> int:
    return sum(cell_len(spelled_text(span.text)) for span in spans)


def printable(text: str) -> str:
    """Text that a terminal will only show, never obey."""
    return "".join("?" if unicodedata.category(c) in _UNSAFE else c for c in text)


def spelled_text(text: str) -> str:
    """Text as it will be shown."""
    if not text.isprintable():
        text = printable(text)
    if charset.is_ascii and not text.isascii():
        text = "".join(map(_letter, text.translate(_ASCII)))
    return text


def _letter(letter: str) -> str:
    return letter if letter.encode(charset.letters, "ignore") else "?" * cell_len(letter)


def spelled_width(text: str) -> int:
    return cell_len(spelled_text(text))


def first_fitting(texts: Iterable[str], width: int) -> str:
    """The first of some wordings that fits, or else nothing."""
    return next((text for text in texts if spelled_width(text) <= width), "")


def spelled(spans: Line) -> Line:
    return [Span(spelled_text(text), style) for text, style in spans]


def fitted(text: str, width: int) -> str:
    return plain(padded([Span(text)], width))


def shortened(text: str, width: int) -> str:
    return fitted(text, min(width, spelled_width(text)))


def padded(spans: Line, width: int) -> Line:
    """Padded or cut to a width."""
    kept: Line = []
    for text, style in spans:
        if (length := cell_len(text := spelled_text(text))) > width:
            cut = set_cell_size(text, width - 1) + spelled_text("…") if width > 0 else ""
            return [*kept, Span(cut, style)]
        kept.append(Span(text, style))
        width -= length
    return [*kept, Span(" " * width)] if width else kept


def paragraph(width: int, *parts: Part, indent: int = 0) -> list[Line]:
    """Broken at spaces, with the later lines indented."""
    if width_of(spans := spelled(line(*parts))) <= width:
        return [spans]
    indent = min(indent, width // 2)
    lines: list[Line] = [[]]
    used = 0
    room = max(2, width - indent)
    words_and_gaps = re.compile(r"\S+(?: %)?|\s+").findall
    pieces = [Span(each, style) for text, style in spans for each in words_and_gaps(text)]
    for is_gap, group in groupby(pieces, lambda piece: piece.text.isspace()):
        word = list(group)  # it may change style within
        chopped = ([Span(piece, style)] for text, style in word for piece in chop_cells(text, room))
        for unbroken in [word] if width_of(word) <= room else chopped:
            if used + width_of(unbroken) > width and not is_gap:
                lines.append([Span(" " * indent)])
                used = indent
            lines[-1] += unbroken
            used += width_of(unbroken)
    trimmed = (each[:-1] if each and each[-1].text.isspace() else each for each in lines)
    return [padded(each, min(width, width_of(each))) for each in trimmed]


def flowed(items: Iterable[Line], width: int, gap: str = "  ") -> list[Line]:
    """As many whole items to a line as fit."""
    lines: list[Line] = []
    for item in items:
        if lines and width_of(lines[-1]) + len(gap) + width_of(item) <= width:
            lines[-1] = line(lines[-1], gap, item)
        else:
            lines.append(item)
    return lines


def beside(left: list[Line], right: list[Line], left_width: int) -> list[Line]:
    """Two blocks of lines, side by side."""
    return [padded(a or [], left_width) + (b or []) for a, b in zip_longest(left, right)]


def columns(rows: Iterable[Iterable[Part]], align: str) -> list[Line]:
    """A table. `align` has a < or > for each column."""
    cells = [[line(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]

    def aligned(cell: Line, width: int, side: str) -> Line:
        gap = " " * (width - width_of(cell))
        return line(cell, gap) if side == "<" else line(gap, cell)

    return [joined("  ", map(aligned, row, widths, align)) for row in cells]
