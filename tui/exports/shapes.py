"""A screen's cells as rectangles and words, so that SVG and PNG show the same picture.

Fonts leave gaps between cells, so blocks, lines and braille are rectangles, as in a good terminal.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes
from rich.color import Color, blend_rgb
from rich.style import Style

from qtui.tui.text import Line, printable, width_of

WIDTH, HEIGHT = 10, 20  # of a cell
FONT_SIZE, BASELINE = 16.6, 15.5  # most fixed-width fonts are 0.6 of their size wide
MARGIN = 10

Rectangle = tuple[float, float, float, float]  # left, top, right, bottom


class Colours(NamedTuple):
    """What a terminal would choose for itself."""

    ink: str
    paper: str


DARK, LIGHT = Colours("#e4e4e4", "#121212"), Colours("#1c1c1c", "#ffffff")


class Word(NamedTuple):
    text: str
    x: int
    y: int  # of the cell's top
    width: int
    colour: str
    bold: bool


@dataclass
class Drawing:
    """Painted in the order of the fields. All colours are #rrggbb."""

    width: int
    height: int
    paper: str
    backgrounds: list[tuple[Rectangle, str]] = field(default_factory=list)
    blocks: list[tuple[Rectangle, str]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)


def drawing_of(lines: Sequence[Line], colours: Colours) -> Drawing:
    columns = max(map(width_of, lines), default=0)
    size = columns * WIDTH + 2 * MARGIN, len(lines) * HEIGHT + 2 * MARGIN
    drawing = Drawing(*size, colours.paper)
    for row, spans in enumerate(lines):
        x, y = MARGIN, MARGIN + row * HEIGHT
        for text, style in spans:
            _add(drawing, printable(text), x, y, *look_of(style, colours))
            x += cell_len(printable(text)) * WIDTH
    return drawing


@cache
def look_of(name: str, colours: Colours) -> tuple[Style, Colours]:
    style = Style.parse(name or "none")
    ink, paper = (
        (Color.parse(own) if given is None or given.is_default else given).get_truecolor()
        for given, own in zip((style.color, style.bgcolor), colours, strict=True)
    )
    if style.reverse:
        ink, paper = paper, ink
    return style, Colours((blend_rgb(ink, paper, 0.35) if style.dim else ink).hex, paper.hex)


def _add(drawing: Drawing, text: str, x: int, y: int, style: Style, colours: Colours) -> None:
    ink, right = colours.ink, x + cell_len(text) * WIDTH
    if colours.paper != drawing.paper:
        _join(drawing.backgrounds, (x, y, right, y + HEIGHT), colours.paper)
    if style.underline:
        _join(drawing.blocks, (x, y + HEIGHT - 2, right, y + HEIGHT - 1), ink)
    for piece in _pieces(text):
        width = cell_len(piece) * WIDTH
        if rectangles := _rectangles(piece):
            for left, top, end, bottom in rectangles:
                _join(drawing.blocks, (x + left, y + top, x + end, y + bottom), ink)
        elif not piece.isspace():
            drawing.words.append(Word(piece, x, y, width, ink, bool(style.bold)))
        x += width


def _pieces(text: str) -> Iterator[str]:
    """ASCII phrases, the gaps between them, and each other sign alone, as its font may differ."""
    for part in re.findall(r"[!-~]+(?: [!-~]+)*(?![\u0300-\u036f])| +|[^ ][^ -~]*", text):
        if part.isascii():
            yield part
        else:
            yield from (part[start:end] for start, end, _ in split_graphemes(part)[0])


def _join(shapes: list[tuple[Rectangle, str]], new: Rectangle, colour: str) -> None:
    """A rectangle that goes on from the last one becomes part of it."""
    if shapes and shapes[-1][1] == colour:
        left, top, right, bottom = shapes[-1][0]
        if (right, top, bottom) == (new[0], new[1], new[3]):
            shapes[-1] = (left, top, new[2], bottom), colour
            return
    shapes.append((new, colour))


_BRAILLE = (1, 1), (1, 6), (1, 11), (6, 1), (6, 6), (6, 11), (1, 16), (6, 16)  # by their bits
_CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}  # which way their arms go
_BLOCKS = {"▀": (0, 0, WIDTH, HEIGHT / 2), "▄": (0, HEIGHT / 2, WIDTH, HEIGHT)}
_ARM = "(?:UP|DOWN|LEFT|RIGHT|VERTICAL|HORIZONTAL)"


@cache
def _rectangles(sign: str) -> list[Rectangle]:
    """Those of a block, of braille or of a line. Unicode's name for a line lists its arms."""
    if sign in _BLOCKS:
        return [_BLOCKS[sign]]
    if sign in _CORNERS:
        return _corner(*_CORNERS[sign])
    if "⠀" <= sign <= "⣿":
        return [(x, y, x + 3, y + 3) for n, (x, y) in enumerate(_BRAILLE) if ord(sign[0]) >> n & 1]
    name = unicodedata.name(sign, "") if len(sign) == 1 else ""
    if not re.fullmatch(rf"BOX DRAWINGS (LIGHT|HEAVY) {_ARM}( AND {_ARM})?", name):
        return []
    arms = name.replace("VERTICAL", "UP DOWN").replace("HORIZONTAL", "LEFT RIGHT").split()
    more = 1 if "HEAVY" in arms else 0
    left, right = WIDTH // 2 - 1 - more, WIDTH // 2 + more
    top, bottom = HEIGHT // 2 - 1 - more, HEIGHT // 2 + more
    across = (0 if "LEFT" in arms else left, top, WIDTH if "RIGHT" in arms else right, bottom)
    upright = (left, 0 if "UP" in arms else top, right, HEIGHT if "DOWN" in arms else bottom)
    return [each for each in (upright, across) if each != (left, top, right, bottom)]


def _corner(across: int, down: int) -> list[Rectangle]:
    """Small squares along a quarter of a circle, and the upright arm."""
    x, y, radius = WIDTH // 2 - 1, HEIGHT // 2 - 1, 5 if across > 0 else 4
    turns = [(1 - math.sin(n * math.pi / 16), 1 - math.cos(n * math.pi / 16)) for n in range(9)]
    bend = [(round(x + across * radius * a, 1), round(y + down * radius * b, 1)) for a, b in turns]
    top, bottom = (y + radius, HEIGHT) if down > 0 else (0, y - radius)
    return [*((left, up, left + 1, up + 1) for left, up in bend), (x, top, x + 1, bottom)]
