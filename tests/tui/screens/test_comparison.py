import re
from contextlib import closing

import pytest
from app_driver import AppDriver

from qtui.engine.runs.run import Run


def whole_return(**options):
    return sum(step.reward for step in Run("cliff", **options).events(episodes=3))


def test_the_means_are_those_of_the_seeds_and_one_can_be_opened():
    with closing(AppDriver("cliff epsilon=0.2")) as cliff:
        cliff.command("compare alpha=0.5,1 seeds=2 episodes=3")
        assert "2 seeds × 3 episodes" in cliff.text
        mean = re.search(r"−([\d,.]+) ±", cliff.press("down").chosen)[1]
        expected = sum(whole_return(alpha=1, epsilon=0.2, seed=seed) for seed in (0, 1)) / 6
        assert -float(mean.replace(",", "")) == pytest.approx(expected, rel=0.01)
        assert "steps per episode" in cliff.press("v").text

        assert "from 0 to 1" in cliff.press("enter").enter("2").foot
        settings = cliff.press("enter").enter("1").run.settings
        assert (settings.alpha, settings.epsilon, settings.seed) == (1, 0.2, 1)


def test_x_offers_a_comparison_that_suits_the_world(app):
    assert app("max-bias").press("x").foot.startswith(":compare algo=q,double-q seeds=30")


@pytest.mark.parametrize("text", ["algo=q,srasa", "seeds=0", "tau=1,2", "seeds=x"])
def test_a_bad_comparison_is_refused_where_it_can_be_retyped(app, text):
    cliff = app("cliff").command(f"compare {text}")
    assert "─ Grid" in cliff.text and "? help" not in cliff.foot


def test_a_long_comparison_can_be_stopped_and_the_run_is_as_it_was(app):
    cliff = app("cliff").press("space")
    cliff.command("compare alpha=0.5,1 seeds=1000 episodes=100000", wait=False)
    assert cliff.until("escape stops").press("escape").foot == "stopped"
    assert cliff.step == 1 and "─ Grid" in cliff.text
