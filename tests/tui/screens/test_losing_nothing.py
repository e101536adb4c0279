"""No key loses work, or is lost itself."""

import os
from pathlib import Path

import numpy as np
import pytest

from qtui.engine.runs.saved import load_run
from qtui.tui.session.rescue_files import claim_latest


def jumping(app):
    return app("cliff").command("goto 1e12", wait=False).until("escape stops")


def resumed(app):
    (path,) = claim_latest()
    return app(load_run(path), resumed=path.name)


def test_a_command_typed_during_a_long_jump_is_a_command(app):
    cliff = jumping(app)
    run = cliff.run
    for key in (*":layer visits", "enter"):
        cliff.press(key, wait=False)
    cliff.until(lambda: "Grid visits" in cliff.prose and "escape stops" in cliff.foot)
    assert cliff.press("escape").run is run and cliff.foot == "stopped"


def test_a_command_begun_before_the_progress_shows_is_one_too(app):
    cliff = app("cliff").press(*":goto 1e12", "enter", *":lay", wait=False).until(":lay")
    cliff.press(*"er visits", "enter", wait=False).until("Grid visits")


def test_a_command_that_needs_the_run_waits_for_the_jump_and_is_cancelled_with_it(app):
    cliff = jumping(app).command("mark late", wait=False).until("escape stops")
    assert not cliff.press("escape").run.bookmarks


def test_a_colon_stops_continuing_and_opens_the_command_line(app):
    cliff = app("cliff").press("c").enter(":layer visits")
    assert cliff.header.endswith("paused") and "Grid visits" in cliff.prose


@pytest.mark.parametrize(
    "keys",
    [
        ["n"],
        ["l", "enter"],
        ["o", "enter"],
        ["e", "enter"],
        [*":open maze", "enter"],
        ["ctrl+p", *"world lake", "enter"],
    ],
)
def test_no_key_replaces_unsaved_work_unasked(app, keys):
    cliff = app("cliff").command("force up")
    run = cliff.run
    assert cliff.press(*keys).until("are not saved").press("enter").run is run


@pytest.mark.parametrize("key", ["q", "ctrl+c"])
def test_quitting_with_nowhere_to_keep_the_work_asks_first(app, folder, monkeypatch, key):
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "full"))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    for name in ("full", f"qtui-{os.getuid()}"):
        Path(name).write_text("in the way")
    cliff = app("cliff").command("goto 700").command("mark").press(key)
    assert "could not be kept" in cliff.prose and not cliff.has_quit
    assert cliff.press("n", "space").step == 701 and cliff.run.bookmarks == {"m1": 700}
    assert cliff.press(key).press("y" if key == "q" else key).has_quit


def test_edits_that_make_no_world_yet_come_back_after_ctrl_c(app):
    assert app().press("e", "f", "right", "w").press("ctrl+c").has_quit  # the start is gone
    editor = resumed(app).until("maze edited").press("up", "s", "enter")
    assert editor.run.world.layout.rows[3] == ".#...."


def test_a_kept_run_that_is_opened_by_its_name_has_its_edits_too(app, command):
    app().press("e", "right", "w").press("ctrl+c").close()
    (path,) = claim_latest()
    assert command("snapshot", path, "--output", "kept.txt").status == 0
    assert "Q-table" in Path("kept.txt").read_text(encoding="utf-8")
    editor = app(load_run(path)).until("maze edited")
    assert editor.press("enter").run.world.layout.rows[3] == "S#...."
    maze = app("cliff").command(f"open {path}")
    assert "e shows the edits" in maze.foot and "maze edited" in maze.press("e").text


@pytest.mark.parametrize(
    "grid",
    [
        None,
        {"rows": []},
        {"rows": ["S.", "G"]},
        {"rows": ["S..G"], "wind": [1]},
        {"rows": ["S..G"], "cell_rewards": [{"cell": [7, 7], "reward": 1}]},
    ],
)
def test_damaged_edits_in_a_saved_run_do_no_harm(app, grid):
    run = app().run
    run.view = {"edits": {"grid": grid}}
    assert not app(run).press("right", "w", "]", "}", "enter").has_quit


def test_after_resuming_a_change_can_be_undone_and_still_counts_as_unsaved(app):
    cliff = app("cliff").command("goto 40")
    learned = cliff.run.q
    cliff.command("goto 10").command("set alpha 1").press("y", "q")
    cliff = resumed(app)
    assert "are not saved" in cliff.press("n").foot
    np.testing.assert_array_equal(cliff.press("n", "u", "end").run.q, learned)


def test_changes_in_the_list_of_breakpoints_are_kept_while_it_is_still_open(app):
    cliff = app("cliff").command("break explored").command("break terminated")
    cliff.press("B", "space", "down", "d", "a").enter("slipped").press("ctrl+c")
    assert resumed(app).run.breakpoints == {"explored": False, "slipped": True}


def test_an_export_replaces_only_an_earlier_export_unasked(app):
    Path("log.csv").write_text("precious")
    cliff = app("cliff").command("export log.csv")
    assert "Overwrite it?" in cliff.foot
    cliff.press("n").command("export q.csv").command("export q.csv")
    assert cliff.foot == "wrote the Q-table to q.csv" and Path("log.csv").read_text() == "precious"
