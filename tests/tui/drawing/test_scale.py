import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.scale import Scale
from qtui.tui.text import plain


def legend(values):
    return plain(Scale.over(np.array(values, float)).legend(Display(0)))


def test_limits_are_round():
    assert legend([-13, -7, -1]) == "−15 to 0"
    assert legend([0.02, 0.4, 0.86]) == "0 to 1"


def test_a_few_falls_do_not_stretch_it_and_the_legend_says_so():
    assert legend([-113, *range(-14, 0)]) == "≤ −20 to 0"


def test_one_reward_among_zeros_is_not_an_outlier():
    assert legend([0] * 40 + [0.1]) == "0 to 0.1"


def test_lower_costs_are_hotter():
    scale = Scale.over(np.array([0.0, 10.0]), inverted=True)
    assert scale.paints(np.array([0, 10, np.nan])).tolist() == [*paints.HEAT[[-1, 0]], paints.BLANK]


@given(st.lists(st.floats(), min_size=1))
def test_the_legend_leaves_no_value_out(values):
    scale = Scale.over(np.array(values))
    text = plain(scale.legend(Display()))
    assert scale.low < scale.high
    assert ("≤" in text) == any(value < scale.low for value in values)
    assert ("≥" in text) == any(value > scale.high for value in values)
    assert len(scale.paints(np.array(values))) == len(values)
