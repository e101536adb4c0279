import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Box, Sheet
from qtui.tui.text import Span, plain, width_of


def test_two_pixels_share_a_cell():
    sheet = Sheet(4, 1, Display())
    sheet.paste(1, 0, np.full((1, 2), paints.GOAL))
    sheet.paste(2, 1, np.full((1, 2), paints.HOLE))
    assert sheet.lines() == [
        [
            Span(" "),
            Span("▀", "color(191)"),
            Span("▀", "color(191) on color(124)"),
            Span("▄", "color(124)"),
        ]
    ]


def test_with_no_colour_a_wall_has_a_texture(charset):
    charset.is_ascii = True
    sheet = Sheet(3, 1, Display(0, is_ascii=True))
    sheet.fill(Box(0, 0, 2, 1), paints.WALL)
    assert plain(sheet.lines()[0]) == "## "


def test_a_name_cannot_carry_an_escape_onto_a_sheet():
    sheet = Sheet(8, 1, Display())
    sheet.write(0, 0, "a\x1b[2J\n")
    assert plain(sheet.lines()[0]) == "a?[2J?  "


@given(st.lists(st.tuples(st.integers(-9, 12), st.integers(-2, 3), st.text("a한é\u0301 "))))
def test_whatever_is_written_anywhere_each_line_keeps_its_width(writes):
    sheet = Sheet(10, 2, Display())
    for x, row, text in writes:
        sheet.write(x, row, text)
        sheet.paste(x + 3, row, np.full((2, 1), paints.GOAL))
    assert [width_of(each) for each in sheet.lines()] == [10, 10]
