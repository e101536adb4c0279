"""A drawing as SVG that needs no other file, and no network."""

from collections import defaultdict
from collections.abc import Iterable
from html import escape
from itertools import compress

from qtui.tui.exports.shapes import BASELINE, FONT_SIZE, Drawing, Rectangle, Word
from qtui.tui.text import printable

FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"


def as_svg(drawing: Drawing, title: str, scale: float = 1) -> str:
    """Rich's own export draws blocks as letters, which leaves seams between our tiles."""
    width, height = drawing.width, drawing.height
    # With crisp edges, a thin line could vanish when the picture is made smaller.
    is_thin = [min(right - x, bottom - y) <= 3 for (x, y, right, bottom), _ in drawing.blocks]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" '
        f'width="{width * scale:g}" height="{height * scale:g}" '
        f'viewBox="0 0 {width} {height}">',
        f"<title>{_text(title)}</title>",
        f'<rect width="{width}" height="{height}" fill="{drawing.paper}"/>',
        '<g shape-rendering="crispEdges">',
        *_paths(drawing.backgrounds),
        *_paths(compress(drawing.blocks, (not each for each in is_thin))),
        "</g>",
        *_paths(compress(drawing.blocks, is_thin)),
        f'<g font-family="{FONTS}" font-size="{FONT_SIZE}" text-anchor="middle">',
        *map(_word, drawing.words),
        "</g></svg>\n",
    ]
    return "\n".join(parts)


def _paths(rectangles: Iterable[tuple[Rectangle, str]]) -> list[str]:
    """One path for each colour."""
    outlines: defaultdict[str, str] = defaultdict(str)
    for (left, top, right, bottom), colour in rectangles:
        outlines[colour] += f"M{left:g} {top:g}H{right:g}V{bottom:g}H{left:g}z"
    return [f'<path fill="{colour}" d="{outline}"/>' for colour, outline in outlines.items()]


def _word(word: Word) -> str:
    looks = f' textLength="{word.width}"' * (word.text.isascii() and len(word.text) > 1)
    looks += ' font-weight="bold"' * word.bold
    place = f'x="{word.x + word.width // 2}" y="{word.y + BASELINE:g}"'
    return f'<text {place} fill="{word.colour}"{looks}>{_text(word.text)}</text>'


def _text(text: str) -> str:
    """XML has no place for the last two characters of Unicode's first plane."""
    return escape(printable(text).replace("\ufffe", "?").replace("\uffff", "?"), quote=False)
