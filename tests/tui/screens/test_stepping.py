"""Moving along a run. The seminar's numbers are in engine/worlds/builtin/seminar.toml."""

import numpy as np
import pytest

from qtui.engine.runs.run import Run


def labels(app):
    stages = ("choose", "observe", "target", "update")
    return [line.split()[0] for line in app.pane("update") if line.startswith(stages)]


def test_the_app_opens_paused_on_the_numbered_maze_with_a_hint(app):
    maze = app()
    assert "maze · Speedup Q-learning" in maze.header and maze.header.endswith("step 0  paused")
    assert all(f"─ {title} " in maze.text for title in ("Grid", "Q-table", "Update", "Stats"))
    assert maze.row("table", "s ").startswith("s (3,0) ")
    assert maze.foot.startswith("space first step") and "q quit" in maze.foot


def test_space_works_out_the_seminars_two_updates(app):
    seminar = app("seminar").press("space")
    assert "= 3 + 0.9 × 4 = 6.6" in seminar.text and "= 2 + 0.5 × (6.6 − 2) = 4.3" in seminar.text
    seminar.press("space")
    assert "= 4 + 0.5 × (4.7 − 4) = 4.35" in seminar.text and seminar.step == 2


def test_a_stage_at_a_time_forward_and_back(app):
    seminar, stages = app("seminar"), ["choose", "observe", "target", "update"]
    for shown in (1, 2, 3, 4):
        seminar.press(".")
        assert labels(seminar) == stages[:shown]
        assert seminar.row("table", "a2").startswith("a2 4.30" if shown == 4 else "a2 2.00")
        assert seminar.view.shown.agent == (0 if shown == 1 else 1)
    for shown in (3, 2, 1, 0):
        assert labels(seminar.press(",")) == stages[:shown]
    assert seminar.step == 0


def test_space_finishes_the_step_being_revealed(app):
    seminar = app("seminar").press(".", ".", "space")
    assert (seminar.step, labels(seminar)[-1]) == (1, "update")


def test_an_episode_at_a_time_forward_and_back(app):
    seminar = app("seminar epsilon=0").press("]")
    assert seminar.step == 3 and "the episode ends" in seminar.text
    assert "episode 2  step 6" in seminar.press("]").header
    assert [seminar.press(key).step for key in ("space", "[", "[", "[", "[")] == [7, 6, 3, 0, 0]


def test_the_rest_of_the_episode_may_be_the_rest_of_its_last_step(app):
    assert app("seminar").press("space", "space", ".", "]").step == 3


def test_going_back_restores_the_screen_and_going_on_repeats_it(app):
    maze = app().command("goto 30")
    panes = ("header", "grid", "table", "update")
    before = [maze.pane(name) for name in panes]
    maze.press("]", "]", "r").command("goto 28").press("space", "space", "space", "backspace")
    assert [maze.pane(name) for name in panes] == before


def test_the_probes_boundaries_and_values_appear_in_turn(app):
    maze = app().press("r")
    assert "probes, 0 of 84" in maze.text  # 21 cells that are neither wall nor goal, 4 actions
    assert "probes, 3 of 84" in maze.press("space", "space", "space").text
    assert "record   Next(" in maze.text
    assert "probes, 84 of 84" in maze.press("]").text
    assert "boundaries, 3 of 11" in maze.press("space", "space", "space").text
    assert "initial values" in maze.press("]", "space", "space").header
    assert maze.press("]").header.endswith("episode 1  step 0  paused")


def test_phases_go_back_one_at_a_time(app):
    maze = app()
    titles = [maze.press("[").pane("update")[0] for _ in range(4)]
    phases = ["boundaries, 11 of 11", "probes, 84 of 84", "probes, 0 of 84", "probes, 0 of 84"]
    assert all(phase in title for phase, title in zip(phases, titles, strict=True))


def test_the_probed_start_can_be_stepped_through_too(app):
    maze = app("maze init=probed").press("r", "]")
    assert "probes, 672 of 672" in maze.text  # 84 pairs, 8 times each
    assert maze.command("goto start").press("space").step == 1


@pytest.mark.parametrize(
    ("place", "step"), [("12", 12), ("step 1,000", 1000), ("+2", 7), ("-2", 3), ("episode 4", 10)]
)
def test_goto(app, place, step):
    assert app("seminar epsilon=0").command("goto 5").command(f"goto {place}").step == step


def test_goto_a_condition_and_the_furthest_step(app):
    seminar = app("seminar").command("goto until reward == 4")
    assert seminar.step == 3
    assert seminar.press("r", "end").step == 3
    assert "unknown place 'nowhere'" in seminar.command("goto nowhere").prose


def test_bookmarks_show_on_the_timeline_and_can_be_clicked(app):
    cliff = app("cliff").command("goto 37").command("mark fall").command("goto 200")
    assert "◆fall" in cliff.pane("timeline")[0]
    assert cliff.click(*cliff.find("◆", "timeline")).step == 37
    assert cliff.press("end").command("goto fall").step == 37
    assert "fall" not in cliff.command("unmark fall").pane("timeline")[0]


@pytest.mark.parametrize("name", ["12", "episode two", "end", "start"])
def test_a_bookmark_cannot_hide_another_place(app, name):
    cliff = app("cliff").command(f"mark {name}")
    assert ":goto" in cliff.foot and not cliff.run.bookmarks


def test_a_click_on_the_timeline_goes_that_far_along(app):
    cliff = app("cliff").command("goto 670")
    x, y = cliff.find("•", "timeline")
    assert (x, cliff.click(10, y).step, cliff.click(0, y).step) == (67, 100, 0)


def test_play_goes_on_until_paused_and_learns_what_stepping_would(app):
    cliff = app("cliff").press(*"+++++")
    assert cliff.foot == "p plays 1,000 steps a second"
    cliff.press("p").until(lambda: cliff.step > 50)
    assert cliff.header.endswith("playing 1,000/s")
    assert cliff.press("v", "-").header.endswith("playing 300/s")
    assert cliff.press("p").header.endswith("paused")
    straight = Run("cliff")
    straight.train(steps=cliff.step)
    np.testing.assert_array_equal(cliff.run.q, straight.q)


def test_speeds_run_from_one_step_a_second_to_full_speed(app):
    cliff = app("cliff")
    assert cliff.press(*"-" * 5).foot == "p plays 1 step a second"
    assert cliff.press(*"+" * 20).foot == "p plays at full speed"
    cliff.press("p").until(lambda: cliff.step > 100)
    assert "Help" in cliff.press("?").text


def test_any_key_stops_a_long_jump_where_it_began(app):
    cliff = app("cliff").command("goto 1e12", wait=False).until("escape stops")
    cliff.press("r")
    assert (cliff.step, cliff.foot) == (0, "stopped")


def test_an_impatient_enter_does_not_stop_the_work_that_enter_began(app):
    cliff = app("cliff").command("goto 1e12", wait=False).until("escape stops")
    assert "escape stops" in cliff.press("enter", wait=False).foot
    assert cliff.press("escape").until("stopped").step == 0


def test_the_header_keeps_the_step_size_and_the_discount_at_80_columns(app):
    assert "eps 0.2 . alpha 0.5 gamma 1" in app(ascii_only=True).header
    assert "α 0.1 γ 0.95" in app("dyna-maze algo=dyna-q").command("goto 1000").header


def test_a_burst_of_keys_is_obeyed_in_order(app):
    cliff = app("cliff").press(*"   :mark a", "enter", *"  :goto a", "enter", " ")
    assert (cliff.step, cliff.run.bookmarks, cliff.run.furthest) == (4, {"a": 3}, 5)


def test_keys_work_under_a_korean_input_method(app):
    assert app().press("ㅂ").has_quit


@pytest.mark.parametrize("keys", [["q"], ["ctrl+c"], ["?", "ctrl+c"], [":", "q", "enter"]])
def test_quitting(app, keys):
    assert app().press(*keys).has_quit


@pytest.mark.parametrize(("size", "margin"), [((80, 24), 0), ((120, 40), 1), ((200, 55), 1)])
def test_the_header_and_the_last_line_have_a_margin_where_there_is_room(app, size, margin):
    cliff = app("cliff", size=size)
    assert cliff.find("qtui") == (margin, 0) and len(cliff.lines[0]) == size[0] - margin
    assert cliff.find("space first step") == (margin, size[1] - 1)
    assert cliff.click(margin + len("space first ste"), size[1] - 1).step == 1
    assert cliff.press(":").lines[-1].index(":") == margin
    assert cliff.press("escape", "l").lines[-1].index("enter") == margin
