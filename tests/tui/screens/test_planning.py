"""Planning in the app. Most figures are those of Sutton and Barto's example 4.1."""

import re
from pathlib import Path

import pytest

ROOMY = {"size": (120, 40)}


def test_sweeps_work_out_the_picked_states_backup(app):
    planning = app("seminar").press("i", "space", "space")
    # After one sweep V(s2) = 2 and V(s3) = 4.
    assert planning.row("update", "a1") == "a1 1 + 0.9 × 4 = 4.6"
    assert planning.row("update", "a2") == "a2 3 + 0.9 × 2 = 4.8"
    assert planning.press("right").row("update", "a3") == "a3 2 + 0.9 × 4 = 5.6"
    assert planning.press("backspace").row("update", "a3") == "a3 2 + 0.9 × 0 = 2"


def test_it_settles_on_the_cliffs_thirteen_steps(app):
    planning = app("cliff").press("i", "]").until("greedy policy is optimal")
    assert "Settled" in planning.text and "−13" in "".join(planning.pane("grid"))
    assert "backup 0" in planning.press("r").header


def test_the_learner_is_left_alone(app):
    cliff = app("cliff").press("space").command("mark here").press("i", "]", "m", *"vvvvv", "q")
    assert cliff.step == 1 and cliff.run.q[36, 0] == -0.5 and cliff.run.bookmarks == {"here": 1}


def test_policy_evaluation_works_out_the_mean_over_the_random_policy(app):
    grid = app("four-by-four", **ROOMY).press("i", "m", "space", "space")
    assert "Policy evaluation" in grid.header
    grid.click(*grid.find("(0,1)", "table"))
    assert "(−2 + (−2) + (−2) + (−1)) / 4 = −1.75; it was −1" in grid.row("update", "V(s)")
    grid.press("space").until("greedy policy is optimal everywhere")
    assert "Settled after 173 sweeps" in grid.press("]").text
    assert "−22" in "".join(grid.pane("grid"))
    assert "Settled after 114 sweeps" in grid.press("o", "]").text


def test_policy_iteration_improves_once_the_values_have_settled(app):
    grid = app("four-by-four", **ROOMY).press("i", "m", "m", "]")
    assert "Evaluated policy 1" in grid.text and "so π is improved" in grid.text
    grid.press("space").until("π is optimal everywhere")
    assert "changed π in 14 states" in grid.text
    grid.press("c").until("Settled on policy 2")
    assert "Evaluated policy 2" in grid.press("backspace").text
    grid.press("t", "c").until("Settled on policy 3")


def test_a_step_is_a_backup_and_breakpoints_stop_it(app):
    grid = app("four-by-four algo=value-iteration", **ROOMY).press("space", "]", "space")
    assert "sweep 2  backup 15" in grid.header
    grid.command("break v_after == -3").press("c").until("v_after == -3")
    grid.until("backup 31")
    assert "max Q(s,·) = −3" in grid.row("update", "V(s)")
    assert "backup 30" in grid.press("backspace").header
    assert "unknown name 'reward'" in grid.command("break reward < 0").prose


def test_why_lists_a_states_backups_and_f_follows_one_back(app):
    grid = app("four-by-four algo=policy-evaluation", **ROOMY).command("goto sweep 3")
    grid.command("why (0,1)").until("the exact V, −14")
    assert re.search(r"15 +−1 +−1.75 +left", grid.text)
    grid = app("four-by-four algo=value-iteration", **ROOMY).command("goto 16").press("f")
    # All four actions of (0,2) tie, and the first of them stays there.
    assert "backup 2 wrote −1 to (0,2)" in grid.prose


@pytest.mark.parametrize(("world", "size"), [("maze", (120, 40)), ("seminar", (80, 24))])
def test_no_pane_speaks_of_an_agent(app, world, size):
    planning = app(f"{world} algo=policy-iteration", size=size).press("]", "space")
    for key in ("v", "v", "v", "v", "v", "tab", "z", "tab", "tab", "tab"):
        assert not re.search("[εα]|agent|episode|explor|visits|learn", planning.press(key).text)


def test_what_needs_a_learner_says_so(app):
    grid = app("four-by-four algo=value-iteration", **ROOMY)
    for command in ("save", "set gamma 0.5", "force up"):
        assert "needs an agent that learns" in grid.command(command).prose
    assert "two ways to plan" in grid.command("versus algo=sarsa").prose


def test_two_ways_to_sweep_side_by_side(app):
    both = app("four-by-four algo=policy-evaluation", **ROOMY).command("versus sweep=in-place")
    text = both.command("goto settled").text
    assert "Settled after 173 sweeps" in text and "Settled after 114 sweeps" in text


def test_a_lesson_can_stop_in_planning(app):
    grid = app("four-by-four algo=policy-evaluation").command("goto sweep 2")
    grid.command("stop dp.toml").enter("After sweep {sweep}, V is {v (0,1)}.")
    assert "algo=policy-evaluation" in Path("dp.toml").read_text()
    grid.command("open maze").command("learn dp.toml").until("After sweep 2, V is −1.75.")
