import numpy as np
import pytest
from pictures import contrast, linear, luminance
from rich.color import Color
from rich.style import Style

from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import TRUE_COLOUR, Display

DISPLAYS = [Display(colours, dark=dark) for colours in (256, TRUE_COLOUR) for dark in (True, False)]

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
EYES = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def brightness(paint, display, eye):
    light = linear(Color.parse(paints.colour(int(paint), display)))
    return luminance(np.clip(np.array(EYES[eye]) @ light, 0, 1))


@pytest.mark.parametrize("display", DISPLAYS)
def test_text_on_every_paint_has_enough_contrast(display):
    styles = [Style.parse(paints.ground(paint, display)) for paint in range(1, paints.COUNT)]
    assert min(map(contrast, styles)) >= 4.5


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("display", DISPLAYS[::2])
def test_more_heat_is_lighter_to_every_eye(display, eye):
    ramp = [brightness(paint, display, eye) for paint in paints.HEAT]
    assert ramp == sorted(ramp) and ramp[-1] > 10 * ramp[0]


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("display", DISPLAYS[::2])
def test_a_goal_and_a_hole_differ_in_lightness_to_every_eye(display, eye):
    goal, hole = (brightness(paint, display, eye) for paint in (paints.GOAL, paints.HOLE))
    assert (goal + 0.05) / (hole + 0.05) > 3


def test_sixteen_colours_use_only_their_own_names():
    styles = [Style.parse(paints.ground(p, Display(16)) or "none") for p in range(paints.COUNT)]
    assert all(each.bgcolor is None or each.bgcolor.number < 16 for each in styles)
    assert len({paints.colour(int(paint), Display(16)) for paint in paints.HEAT}) == 3
