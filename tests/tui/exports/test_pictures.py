from xml.etree import ElementTree

import numpy as np
import pytest

from qtui.tui.exports.png import as_image
from qtui.tui.exports.shapes import DARK, HEIGHT, LIGHT, MARGIN, WIDTH, drawing_of
from qtui.tui.exports.svg import as_svg
from qtui.tui.text import Span

RED, BLUE, WHITE = [255, 0, 0], [0, 0, 255], [255, 255, 255]


def pixels(*lines, colours=LIGHT):
    image = as_image(drawing_of(lines, colours), scale=1)
    return np.asarray(image)[MARGIN:-MARGIN, MARGIN:-MARGIN]


def test_half_blocks_are_exact_rectangles_with_no_seams():
    row = [Span("▀▀", "#ff0000 on #0000ff"), Span("▄", "#0000ff on #ff0000")]
    picture = pixels(row, row)
    assert picture.shape == (2 * HEIGHT, 3 * WIDTH, 3)
    bands = picture.reshape(4, -1, 3)
    assert [np.unique(band, axis=0).tolist() for band in bands] == [[RED], [BLUE], [RED], [BLUE]]


def test_reverse_swaps_in_the_backgrounds_own_colour():
    picture = pixels([Span("▀", "reverse #ff0000")])
    assert (picture[0, 0].tolist(), picture[-1, 0].tolist()) == (WHITE, RED)


def test_the_lines_of_a_box_meet():
    inked = (pixels(*([Span(text, "#ff0000")] for text in ("╭─╮", "│ │", "╰─╯"))) == RED).all(
        axis=2
    )
    assert inked[HEIGHT // 2 - 1, WIDTH - 1 : 2 * WIDTH + 1].all()
    assert inked[HEIGHT - 1 : 2 * HEIGHT + 1, WIDTH // 2 - 1].all()
    assert not inked[HEIGHT : 2 * HEIGHT, WIDTH : 2 * WIDTH].any()


def test_braille_dots_stand_where_unicode_has_them():
    drawing = drawing_of([[Span("⠁⢀")]], DARK)
    middles = [((a + c) / 2 - MARGIN, (b + d) / 2 - MARGIN) for (a, b, c, d), _ in drawing.blocks]
    assert middles == [(2.5, 2.5), (17.5, 17.5)]


def test_a_wide_sign_takes_two_cells_and_an_accent_none():
    words = drawing_of([[Span("상e\u0301 ok")]], DARK).words
    places = [(word.text, (word.x - MARGIN) // WIDTH) for word in words]
    assert places == [("상", 0), ("e\u0301", 2), ("ok", 4)]


@pytest.mark.parametrize("sign", "γ★✕↗−′≥▴●")
def test_the_screens_signs_are_no_empty_boxes(sign):
    assert not np.array_equal(pixels([Span(sign)]), pixels([Span("\U0010fffd")]))
    assert (pixels([Span(sign)]) != WHITE).any()


def test_users_text_stays_text_in_svg():
    name = '</text><script>alert("&")</script>'
    svg = as_svg(drawing_of([[Span(name + " \x1b\uffff")]], DARK), title=name + "\x07")
    root = ElementTree.fromstring(svg)
    assert {each.tag.rpartition("}")[2] for each in root.iter()} == {
        "svg",
        "title",
        "rect",
        "g",
        "text",
    }
    assert "".join(root.itertext()).count(name) == 2
