"""A drawing as SVG that needs no other file, and no network."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape

from qtui.tui.exports.shapes import BASELINE, FONT_SIZE, Drawing, Rectangle, Word
from qtui.tui.text import printable

FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"


def as_svg(drawing: Drawing, title: str, scale: float = 1) -> str:
    """Rich's own export draws blocks as letters, which leaves seams between our tiles."""
    width, height = drawing.width, drawing.height
    curves = (
        ("M" + "L".join(f"{x:g} {y:g}" for x, y in points), ink) for points, ink in drawing.curves
    )
    dots = ((f"M{x:g} {y:g}h0", ink) for (x, y), ink in drawing.dots)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" '
        f'width="{width * scale:g}" height="{height * scale:g}" '
        f'viewBox="0 0 {width} {height}">',
        f"<title>{_text(title)}</title>",
        f'<rect width="{width}" height="{height}" fill="{drawing.paper}"/>',
        '<g shape-rendering="crispEdges">',
        *_paths("fill", ((_outline(each), colour) for each, colour in drawing.backgrounds)),
        *_paths("fill", ((_outline(r), ink) for r, ink in drawing.blocks if not _is_thin(r))),
        "</g>",
        *_paths("fill", ((_outline(r), ink) for r, ink in drawing.blocks if _is_thin(r))),
        '<g fill="none">',
        *_paths("stroke", curves),
        '</g><g stroke-width="3.2" stroke-linecap="round">',
        *_paths("stroke", dots),
        f'</g><g font-family="{FONTS}" font-size="{FONT_SIZE}" text-anchor="middle">',
        *map(_word, drawing.words),
        "</g></svg>\n",
    ]
    return "\n".join(parts)


def _paths(paint: str, outlines: Iterable[tuple[str, str]]) -> Iterator[str]:
    """One path for each colour."""
    by_colour = defaultdict(list)
    for outline, colour in outlines:
        by_colour[colour].append(outline)
    for colour, parts in by_colour.items():
        yield f'<path {paint}="{colour}" d="{"".join(parts)}"/>'


def _is_thin(rectangle: Rectangle) -> bool:
    """With crisp edges, such a line could vanish when the picture is made smaller."""
    left, top, right, bottom = rectangle
    return min(right - left, bottom - top) <= 3


def _outline(rectangle: Rectangle) -> str:
    left, top, right, bottom = rectangle
    return f"M{left:g} {top:g}H{right:g}V{bottom:g}H{left:g}z"


def _word(word: Word) -> str:
    looks = f' textLength="{word.width}"' * (word.text.isascii() and len(word.text) > 1)
    looks += ' font-weight="bold"' * word.bold + ' font-style="italic"' * word.italic
    place = f'x="{word.x + word.width // 2}" y="{word.y + BASELINE:g}"'
    return f'<text {place} fill="{word.colour}"{looks}>{_text(word.text)}</text>'


def _text(text: str) -> str:
    """XML has no place for the last two characters of Unicode's first plane."""
    return escape(printable(text).replace("\ufffe", "?").replace("\uffff", "?"), quote=False)
