"""A drawing as pixels. matplotlib brings both Pillow and the fonts."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from qtui.tui.exports.shapes import BASELINE, FONT_SIZE, WIDTH, Drawing

_font = cache(ImageFont.truetype)


def as_image(drawing: Drawing, scale: int = 2) -> Image.Image:
    image = Image.new("RGB", (drawing.width * scale, drawing.height * scale), drawing.paper)
    pen = ImageDraw.Draw(image)
    for rectangle, colour in (*drawing.backgrounds, *drawing.blocks):
        left, top, right, bottom = (int(edge * scale + 0.5) for edge in rectangle)
        image.paste(colour, (left, top, right, bottom))
    for word in drawing.words:
        signs, room = (word.text, WIDTH) if word.text.isascii() else ([word.text], word.width)
        for n, sign in enumerate(signs):
            place = (word.x + (n + 0.5) * room) * scale, round((word.y + BASELINE) * scale)
            file = _file_with(sign[0], word.bold) or next(_font_files(word.bold))
            pen.text(place, sign, word.colour, _font(file, round(FONT_SIZE * scale)), "ms")
    return image


def missing_signs(drawing: Drawing) -> str:
    """Those that no font on this machine has, and that are drawn as empty boxes."""
    signs = (word.text for word in drawing.words if not _file_with(word.text[0], word.bold))
    return "".join(dict.fromkeys(signs))


@cache
def _file_with(sign: str, bold: bool) -> str | None:
    """The first font that has a sign: for a name in Korean, say, one of the machine's own."""
    return next((file for file in _font_files(bold) if ord(sign) in _signs(file)), None)


def _font_files(bold: bool) -> Iterator[str]:
    for name in f"DejaVuSansMono{'-Bold' * bold}", f"DejaVuSans{'-Bold' * bold}":
        yield str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"))
    from matplotlib.font_manager import fontManager  # it is slow to load, and seldom needed

    installed = {each.fname for each in fontManager.ttflist}
    yield from sorted(file for file in installed if "LastResort" not in file)


@cache
def _signs(file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):  # it was removed, or is damaged
        return frozenset()
