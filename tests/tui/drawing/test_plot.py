import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.plot import Series, plot
from qtui.tui.text import plain, width_of


def drawn(values, width=11, height=2, **options):
    series = Series(np.arange(len(values)), np.array(values, float))
    return [plain(line) for line in plot([series], width, height, **options)]


def test_a_rising_line_takes_one_dot_in_each_row_and_column():
    assert drawn(range(8), y=Axis(1, 6)) == ["     6┤  ⡠⠊", "     1┤⡠⠊  "]


def test_a_curve_at_a_limit_is_level_with_its_tick():
    assert drawn([0, 0], y=Axis(0, 7))[1] == "     0┤⠤⠤⠤⠤"
    assert drawn([7, 7], y=Axis(0, 7))[0] == "     7┤⠒⠒⠒⠒"


def test_one_wild_point_spoils_no_other():
    calm, wild = (drawn([first, *range(1, 8)], y=Axis(0, 7)) for first in (0, 1e200))
    assert [line[-3:] for line in wild] == [line[-3:] for line in calm]


@pytest.mark.parametrize(("wild", "edge", "arrow"), [(900, 0, "↑"), (-900, -1, "↓")])
def test_a_curve_off_the_plot_has_arrows_and_no_flat_stretch(wild, edge, arrow):
    lines = drawn([wild] * 24 + [5] * 24, width=31, height=5, y=Axis(0, 10))
    first_half = [line[7:19] for line in lines]
    assert first_half[edge] == f"{arrow}     " * 2
    assert "".join(first_half).split() == [arrow, arrow]


def test_a_curve_starts_at_its_first_point():
    late = Series(np.array([5.0, 10]), np.array([1.0, 1]))
    (row,) = map(plain, plot([late], 17, 1, x=Axis(0, 10), y=Axis(0, 1)))
    assert row[7:] == "     ⠒⠒⠒⠒⠒"


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(), max_size=30), st.none() | st.floats(), st.integers(1, 12))
def test_any_numbers_can_be_plotted_within_the_room_given(values, level, height):
    y = np.array(values, float)
    lines = plot([Series(np.arange(len(y)), y)], 40, height, level=level, x_label="step")
    assert len(lines) == height and all(width_of(line) <= 40 for line in lines)


def test_a_band_is_a_faint_tint_of_its_curve_and_never_hides_it():
    x, y = np.arange(50.0), np.full(50, 5.0)
    bare, banded = (
        plot([Series(x, y, band=band)], 40, 9, y=Axis(0, 10)) for band in (None, (y - 4, y + 4))
    )
    assert plain(banded[4]) == plain(bare[4])
    added = {span for line in banded for span in line} - {span for line in bare for span in line}
    assert added == {("·", f"dim {palette.SERIES[0]}")}


def test_points_stand_over_their_ticks_and_one_off_the_scale_says_so():
    series = Series(np.arange(3.0), np.array([0.0, 1, -9]))
    ticks = {0: "a", 1: "b", 2: "c"}
    top, bottom, axis = map(plain, plot([series], 16, 3, y=Axis(0, 1), x_ticks=ticks))
    assert (bottom.index("•"), top.index("•"), bottom.index("↓")) == tuple(map(axis.index, "abc"))


def test_where_two_curves_meet_neither_takes_the_others_colour():
    curves = [Series(np.arange(2.0), np.full(2, y), palette.SERIES[y]) for y in (0, 1)]
    ((_, *cells),) = plot(curves, 30, 1)
    assert {cell.style for cell in cells} == {palette.FAINT}


def test_a_later_curve_leaves_an_earlier_one_its_number():
    curves = [Series(np.arange(2.0), np.ones(2), mark=mark) for mark in "12"]
    (row,) = map(plain, plot(curves, 30, 1))
    assert "1" in row and "2" in row
