import numpy as np

from qtui.engine.runs.run import Run


def positions(app):
    return [run.position for run in app.runs]


def test_s_offers_the_natural_rival_and_both_step_together(app):
    cliff = app("cliff").command("goto 20").press("s")
    assert cliff.foot.startswith(":versus algo=sarsa") and "enter runs it" in cliff.foot
    cliff.press("enter", "space")
    assert positions(cliff) == [21, 21]
    assert "Q-learning" in cliff.pane("header")[0] and "SARSA" in cliff.pane("header-b")[0]
    alone = Run("cliff", algo="sarsa")
    alone.train(steps=21)
    np.testing.assert_array_equal(cliff.runs[1].q, alone.q)
    assert positions(cliff.press("s")) == [21]


def test_each_side_has_its_own_update(app):
    seminar = app("seminar", size=(120, 40)).command("versus alpha=0.1").press("space")
    assert "= 2 + 0.5 × (6.6 − 2) = 4.3" in seminar.pane("update")
    assert "= 2 + 0.1 × (6.6 − 2) = 2.46" in seminar.pane("update-b")


def test_a_plain_start_waits_for_the_side_that_probes(app):
    maze = app().press("s", "enter", "backspace", "backspace")
    assert positions(maze) == [-2, 0]
    assert positions(maze.press("space", "space", "space")) == [1, 1]
    maze.press("r", *"++++++p").until(lambda: positions(maze)[0] > 0).press("p")
    assert len(set(positions(maze))) == 1


def test_a_breakpoint_on_either_side_stops_both(app):
    seminar = app("seminar epsilon=0").command("versus alpha=1").command("break q_after > 8")
    seminar.press("c").until("stopped")
    # With α = 1, the last reward takes three episodes to reach s1.
    assert positions(seminar) == [7, 7] and seminar.foot.startswith("run 2: stopped at step 7")


def test_a_jump_stopped_halfway_leaves_both_where_they_were(app):
    cliff = app("cliff", "cliff algo=dyna-q planning-steps=10000")
    cliff.command("goto 500", wait=False).until(lambda: positions(cliff)[0] == 500)
    assert positions(cliff.until("escape stops").press("x")) == [0, 0]


def test_what_needs_one_run_says_so(app):
    assert "one run at a time" in app("cliff", "cliff algo=sarsa").press("w").foot


def test_the_single_view_gives_the_other_rules_target(app):
    strayed = app("seminar", size=(200, 55)).press("space").command("force a4").press("space")
    assert "SARSA's target would have been 3.9, not 6.6" in strayed.text


def test_a_pane_with_no_place_of_its_own_shows_for_both_sides_while_it_has_the_focus(app):
    cliff = app("cliff", "cliff alpha=0.1").press("space")
    assert "Update" not in cliff.text
    assert "0.5 ×" in " ".join(cliff.press("tab").pane("update"))
    assert "0.1 ×" in " ".join(cliff.pane("update-b"))
    assert "Update" not in cliff.press("tab").text
