"""The cursor starts on the agent, at (3,0) in the maze."""

from pathlib import Path

import pytest

from qtui.engine.worlds.load import load_world

MAZE = (".....G", ".#....", "...#..", "S.....")


def rows(app):
    return app.run.world.layout.rows


def test_keys_place_each_kind_of_cell(app):
    editor = app().press("e", "right", "w", "right", "h", "right", "c", "right", "g", "up", "s")
    assert rows(editor.press("enter")) == (*MAZE[:2], "...#S.", ".#HCG.")
    assert "maze edited" in editor.header and editor.step == 0


def test_the_mouse_paints_with_the_last_brush_and_u_undoes(app):
    editor = app().press("e")
    editor.drag(*map(editor.cell, ["(0,0)", "(0,1)", "(0,2)"])).press("u", "enter")
    assert rows(editor) == ("##...G", *MAZE[1:])


def test_a_saved_world_loads_back_with_its_rewards_slip_and_size(app):
    editor = app().press("e", "right", "r").enter("-7").press("=").enter("slip=0").press("]", "}")
    editor.press("S", "enter")
    world = load_world("my-maze.toml")
    assert world.layout.shape == (5, 7)
    outcome = world.outcomes[world.find_state("(3,0)"), world.find_action("right"), 0]
    assert (outcome["probability"], outcome["reward"]) == (1, -7)
    assert "─ Grid" in editor.press("q").text  # nothing to throw away


def test_saving_over_a_file_asks(app):
    Path("my-maze.toml").write_text("precious")
    app().press("e", "S", "enter", "n")
    assert Path("my-maze.toml").read_text() == "precious"


@pytest.mark.parametrize(("key", "value"), [("k", -0.5), ("enter", 0)])
def test_a_run_starts_from_the_present_values_or_from_fresh_ones(app, key, value):
    cliff = app("cliff").press("m", "up", "m", "e", "up", "w", "]", key, "y")
    assert cliff.run.world.layout.shape == (4, 13)
    assert cliff.run.q[cliff.run.world.find_state("(3,0)"), 0] == value


def test_a_world_that_will_not_run_is_refused_with_the_edits_kept(app):
    editor = app().press("e", "right", "w", "left", "f", "enter")
    assert "start" in editor.foot and "─ Edit" in editor.text
    assert rows(editor.press("s", "enter"))[3] == "S#...."


def test_declining_to_leave_the_old_run_keeps_the_edits(app):
    editor = app().command("mark").press("e", "right", "w", "enter", "n")
    assert rows(editor.press("enter", "y"))[3] == "S#...."


def test_edits_are_not_thrown_away_unasked(app):
    editor = app().press("e", "right", "w", "q")
    assert "Throw the edits away?" in editor.foot
    editor.press("n", "enter", "n").command("open cliff")
    assert "edited map is not saved" in editor.foot
    editor.press("n", "e", "S", "enter", "q").command("open cliff")
    assert "cliff" in editor.header and Path("my-maze.toml").exists()


@pytest.mark.parametrize("text", ["slip=2", "definition=1", "slip"])
def test_a_bad_option_changes_nothing(app, text):
    assert "no edit to undo" in app().press("e", "=").enter(text).press("u").foot


def test_a_world_with_no_grid_is_refused(app):
    assert "own grids" in app("seminar").press("e").prose


def test_m_changes_the_world_in_mid_run_and_u_takes_it_back(app):
    cliff = app("cliff").command("goto 30").command("pick (1,5)").press("e", "w", "m")
    assert cliff.step == 30 and cliff.view.world.layout.rows[1][5] == "#"
    assert cliff.press("backspace").view.world.layout.rows[1][5] == "."
    assert cliff.command("goto 300").view.world.layout.rows[1][5] == "#"
    assert cliff.press("u").view.world.layout.rows[1][5] == "."


def test_a_change_that_mid_run_cannot_take_keeps_the_edits(app):
    editor = app("cliff").press("space", "e", "]", "m")
    assert "─ Edit" in editor.text and "4×13" in editor.text and "? help" not in editor.foot
    assert "enter run it afresh" not in editor.foot, "it says why"
