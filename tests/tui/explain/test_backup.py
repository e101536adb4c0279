import re
from fractions import Fraction

import pytest

from qtui import load_world
from qtui.engine.learning.settings import settings_for
from qtui.engine.runs.planning import Planning
from qtui.tui.explain.planning import explain_plan
from qtui.tui.explain.stage import Words
from qtui.tui.text import plain


@pytest.mark.parametrize("algo", ["value-iteration", "policy-evaluation"])
@pytest.mark.parametrize("name", ["four-by-three", "lake", "paper-1", "discount-grid"])
def test_each_printed_sum_adds_up(name, algo):
    world, checked = load_world(name), 0
    planning = Planning(world, settings_for(world, {"algo": algo, "sweep": "in-place"}))
    for step in range(1, 5 * len(world.acting_states), 1 + len(world.acting_states) // 10):
        for stage in explain_plan(planning.plan_at(step), Words(world)):
            text = plain(stage.remarks[0].spans).replace("−", "-").replace("×", "*")
            if found := re.search(r"(?:^|Q = )([-\d.()*+/ ]+) = (-?[\d.]+)(?:;|$)", text):
                by_hand = eval(re.sub(r"[\d.]+", r"Fraction('\g<0>')", found[1]))
                places = len(found[2].partition(".")[2])
                assert abs(by_hand - Fraction(found[2])) <= Fraction(1, 2 * 10**places), text
                checked += 1
    assert checked > 40


def test_an_action_that_surely_ends_the_episode_is_worth_its_reward():
    world = load_world("four-by-four")
    planning = Planning(world, settings_for(world, {"algo": "value-iteration"}))
    stages = {name.strip(): rest for name, rest in explain_plan(planning.plan_at(1), Words(world))}
    assert plain(stages["left"][0].spans) == "−1, and the episode ends"
