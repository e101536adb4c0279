"""A screen's cells as shapes, so that SVG and PNG show the same picture.

Fonts leave gaps between cells, so blocks, lines and braille are shapes here, as in a good terminal.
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
Point = tuple[float, float]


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
    italic: bool


@dataclass
class Drawing:
    """Painted in the order of the fields. All colours are #rrggbb."""

    width: int
    height: int
    paper: str
    backgrounds: list[tuple[Rectangle, str]] = field(default_factory=list)
    blocks: list[tuple[Rectangle, str]] = field(default_factory=list)
    curves: list[tuple[list[Point], str]] = field(default_factory=list)
    dots: list[tuple[Point, str]] = field(default_factory=list)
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
    return style, Colours((blend_rgb(ink, paper, 0.4) if style.dim else ink).hex, paper.hex)


def _add(drawing: Drawing, text: str, x: int, y: int, style: Style, colours: Colours) -> None:
    ink, right = colours.ink, x + cell_len(text) * WIDTH
    if colours.paper != drawing.paper:
        _join(drawing.backgrounds, (x, y, right, y + HEIGHT), colours.paper)
    if style.underline:
        _join(drawing.blocks, (x, y + HEIGHT - 2, right, y + HEIGHT - 1), ink)
    for piece in _pieces(text):
        width, code = cell_len(piece) * WIDTH, ord(piece[0])
        if rectangles := _rectangles(piece):
            for left, top, end, bottom in rectangles:
                _join(drawing.blocks, (x + left, y + top, x + end, y + bottom), ink)
        elif piece in _CORNERS:
            drawing.curves.append(([(x + a, y + b) for a, b in _corner(*_CORNERS[piece])], ink))
        elif 0x2800 <= code <= 0x28FF:
            raised = (place for bit, place in enumerate(_BRAILLE) if code >> bit & 1)
            drawing.dots += [((x + a, y + b), ink) for a, b in raised]
        elif not piece.isspace():
            drawing.words.append(
                Word(piece, x, y, width, ink, bool(style.bold), bool(style.italic))
            )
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


_BRAILLE = [
    (2.5 + 5 * column, 2.5 + 5 * row)
    for column, row in ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
]
_CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}  # which way their arms go
_BLOCKS: dict[str, Rectangle] = {  # in eighths of a cell
    **{block: (0, 7 - n, 8, 8) for n, block in enumerate("▁▂▃▄▅▆▇█")},
    **{block: (0, 0, 1 + n, 8) for n, block in enumerate("▏▎▍▌▋▊▉")},
    "▀": (0, 0, 8, 4),
    "▔": (0, 0, 8, 1),
    "▐": (4, 0, 8, 8),
    "▕": (7, 0, 8, 8),
}
_ARM = "(?:UP|DOWN|LEFT|RIGHT|VERTICAL|HORIZONTAL)"


@cache
def _rectangles(sign: str) -> list[Rectangle]:
    """Those of a block or a straight line. Unicode's name for a line lists its arms."""
    if sign in _BLOCKS:
        left, top, right, bottom = _BLOCKS[sign]
        return [(left * WIDTH / 8, top * HEIGHT / 8, right * WIDTH / 8, bottom * HEIGHT / 8)]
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


def _corner(across: int, down: int) -> list[Point]:
    """A quarter of a circle between the ends of two light arms."""
    x, y, radius = WIDTH / 2 - 0.5, HEIGHT / 2 - 0.5, 4
    turns = (n * math.pi / 8 for n in range(5))
    bend = [
        (x + across * radius * (1 - math.sin(turn)), y + down * radius * (1 - math.cos(turn)))
        for turn in turns
    ]
    return [(WIDTH * (across > 0), y), *bend, (x, HEIGHT * (down > 0))]
