"""A drawing as pixels. matplotlib brings both Pillow and the fonts."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from qtui.tui.exports.shapes import BASELINE, FONT_SIZE, WIDTH, Drawing

DOT = 1.6  # its radius


def as_image(drawing: Drawing, scale: int = 2) -> Image.Image:
    image = Image.new("RGB", (drawing.width * scale, drawing.height * scale), drawing.paper)
    pen = ImageDraw.Draw(image)
    for rectangle, colour in (*drawing.backgrounds, *drawing.blocks):
        left, top, right, bottom = (round(edge * scale) for edge in rectangle)
        image.paste(colour, (left, top, right, bottom))
    for points, colour in drawing.curves:  # Pillow's own lines would miss the arms by a pixel
        for (x, y), (to_x, to_y) in pairwise(points):
            for share in (n / 20 for n in range(21)):
                left = round((x + share * (to_x - x) - 0.5) * scale)
                top = round((y + share * (to_y - y) - 0.5) * scale)
                image.paste(colour, (left, top, left + scale, top + scale))
    for (x, y), colour in drawing.dots:
        left, top = round((x - DOT) * scale), round((y - DOT) * scale)
        across = round(2 * DOT * scale) - 1
        pen.ellipse((left, top, left + across, top + across), colour)
    for word in drawing.words:
        signs = word.text if word.text.isascii() else [word.text]
        room = WIDTH if word.text.isascii() else word.width
        for n, sign in enumerate(signs):
            place = (word.x + (n + 0.5) * room) * scale, round((word.y + BASELINE) * scale)
            font = _font(_file_with(sign[0], word.bold, word.italic), FONT_SIZE * scale)
            pen.text(place, sign, word.colour, font, "ms")
    return image


@cache
def _font(file: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, round(size))


@cache
def _file_with(sign: str, bold: bool, italic: bool) -> str:
    """The first font that has a sign: for a name in Korean, say, one of the machine's own."""
    own = _own_font("DejaVuSansMono", bold, italic)
    return next((file for file in _font_files(bold, italic) if ord(sign) in _signs(file)), own)


def _font_files(bold: bool, italic: bool) -> Iterator[str]:
    yield from (_own_font(family, bold, italic) for family in ("DejaVuSansMono", "DejaVuSans"))
    yield _own_font("DejaVuSans", False, False)
    from matplotlib.font_manager import fontManager

    yield from sorted(
        {font.fname for font in fontManager.ttflist if "LastResort" not in font.fname}
    )


def _own_font(family: str, bold: bool, italic: bool) -> str:
    name = f"{family}-{'Bold' * bold}{'Oblique' * italic}".removesuffix("-")
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"))


@cache
def _signs(file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):  # it was removed, or is damaged
        return frozenset()
