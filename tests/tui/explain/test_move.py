"""What is said of a move: whether the agent slipped, was blown or fell, and how it ended."""

import pytest
from generated import grid_world

from qtui import Run
from qtui.engine.runs.interventions import Force
from qtui.tui import palette
from qtui.tui.explain.move import ending, mishaps
from qtui.tui.explain.stage import Words

pytestmark = pytest.mark.usefixtures("interpreted")


def last_of(run, actions):
    for action in actions.split():
        run.intervene(Force(run.steps, run.world.find_action(action)))
        step = run.step()
    return step


@pytest.mark.parametrize(
    ("world", "actions", "said"),
    [
        ("cliff", "up", []),
        ("cliff", "left", ["blocked"]),
        ("cliff", "right", ["fell off the cliff"]),
        ("windy", "right right right", []),
        ("windy", "right right right right", ["blown 1 cell up"]),
        (grid_world(["C.", "..", "SG"], wind=(1, 0)), "up", ["fell off the cliff"]),
        (grid_world(["...", "...", "S#G"], wind=(2, 0, 0)), "right", ["blown 2 cells up"]),
    ],
)
def test_why_a_move_went_astray(world, actions, said):
    run = Run(world)
    assert mishaps(last_of(run, actions), run.world) == said


def test_a_slip_says_which_way_the_agent_really_went():
    run, offsets = Run("lake"), {"up": -4, "down": 4, "left": -1, "right": 1}
    slips = [step for step in run.events(steps=100) if step.slip]
    for step in slips:
        slipped, *blocked = mishaps(step, run.world)
        assert step.next_state - step.state == (0 if blocked else offsets[slipped.split()[1]])
    assert slips


@pytest.mark.parametrize(
    ("action", "text", "style"),
    [("left", "fell into a hole", palette.ALERT), ("right", "reached the goal", palette.GOOD)],
)
def test_only_a_goal_ends_an_episode_in_green(action, text, style):
    run = Run(grid_world(["HSG"]))
    assert ending(last_of(run, action), Words(run.world)) == [(f"{text}: the episode ends", style)]
