import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qtui.tui.drawing.axis import Axis, round_above


def test_limits_are_round_and_leave_a_few_wild_values_off():
    values = [-5000, *np.linspace(-48, -13, 99)]
    assert Axis.around(values) == Axis(-50, -10)
    assert Axis.over(values) == Axis(-6000, 0)


def test_what_must_be_kept_is_on_the_axis():
    assert Axis.around([1, 2, 3, 2, 2], keep=[100, None]) == Axis(0, 100)


@pytest.mark.parametrize(
    ("axis", "most", "ticks"),
    [
        (Axis(0, 100), 3, [0, 50, 100]),
        (Axis(-15, 0), 4, [-15, -10, -5, 0]),
        (Axis(-15, 0), 2, [-15, 0]),
        (Axis(0.01, 100, log=True), 5, [0.01, 0.1, 1, 10, 100]),
    ],
)
def test_ticks_are_round(axis, most, ticks):
    assert axis.ticks(most) == pytest.approx(ticks)


def test_a_log_axis_gives_each_power_of_ten_the_same_room():
    assert Axis(1, 100, log=True).shares([1, 10, 100, 1000]).tolist() == [0, 0.5, 1, 1.5]


def test_an_axis_that_grows_moves_seldom():
    assert sorted({round_above(n) for n in range(10, 101)}) == [10, 15, 20, 30, 50, 70, 100]


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(-1e300, 1e300), min_size=1), st.integers(2, 9))
def test_an_axis_covers_its_values(values, most):
    axis = Axis.over(values)
    assert axis.low < axis.high and len(axis.ticks(most)) <= most
    assert (abs(axis.shares(values) - 0.5) < 0.501).all()
