import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import Scale
from qtui.tui.drawing.paints import Display
from qtui.tui.text import plain


def legend(values):
    values = np.array(values, float)
    return plain(Scale.over(values).legend(Display(0), values))


def test_limits_are_round():
    assert legend([-13, -7, -1]) == "−15 to 0"
    assert legend([0.03, 0.4, 0.86]) == "0 to 1"


def test_a_few_falls_do_not_stretch_it_and_the_legend_says_so():
    assert legend([-113, *range(-14, 0)]) == "≤ −15 to 0"


def test_one_reward_among_zeros_is_not_an_outlier():
    assert legend([0] * 40 + [0.1]) == "0 to 0.1"


def test_a_rare_reward_is_seen_to_spread_on_a_log_scale():
    values = np.array([2e-6, 3e-5, 4e-4, 0.005, 0.06, 0.7])
    scale = Scale.over(values)
    assert plain(scale.legend(Display(), values)).split() == ["1e−6", "1", "log"]
    assert (np.diff(scale.paints(values)) > 0).all()


def test_lower_costs_are_hotter():
    scale = Scale.over(np.array([0.0, 10.0]), inverted=True)
    assert scale.paints(np.array([0, 10, np.nan])).tolist() == [*paints.HEAT[[-1, 0]], paints.BLANK]


@given(st.lists(st.floats(), min_size=1))
def test_the_legend_leaves_no_value_out(values):
    scale = Scale.over(np.array(values))
    text = plain(scale.legend(Display(), np.array(values)))
    assert scale.axis.low < scale.axis.high
    assert ("≤" in text) == any(value < scale.axis.low for value in values)
    assert ("≥" in text) == any(value > scale.axis.high for value in values)
    assert len(scale.paints(np.array(values))) == len(values)
