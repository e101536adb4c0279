"""The command line, and saving and opening runs from it."""

import re
from pathlib import Path

import numpy as np
import pytest

from qtui.engine.runs.conditions import NAMES
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import load_run
from qtui.tui.screens.debugger.commands import COMMANDS
from qtui.tui.screens.debugger.keys import GROUPS

KEYS = [(key.label, key.does) for group in GROUPS.values() for key in group if key.does]
DOCS = Path(__file__).parents[3] / "docs"
MANUAL = "".join((DOCS / page).read_text("utf-8") for page in ("keys.md", "reference/keys.md"))


def test_a_saved_run_reopens_with_its_position_history_and_marks(app):
    cliff = app("cliff").command("force up").command("goto 50").command("goto 20")
    cliff.command("mark here").command("break terminated").command("save my run")
    assert cliff.foot == "saved; reopen it with qtui 'my run.qtui'"
    working = cliff.pane("update")
    cliff.command("open seminar").command("open '~/my run.qtui'")
    assert cliff.pane("update") == working and cliff.run.furthest == 50
    assert (cliff.run.bookmarks, cliff.run.breakpoints) == ({"here": 20}, {"terminated": True})
    assert "chosen by hand: up" in cliff.command("goto 1").text


def test_a_saved_run_reopens_as_it_was_shown(app):
    cliff = app("cliff").command("goto 9").press(".", ".").command("layer visits")
    shown = cliff.command("pick (2,0) up").press("tab", "tab", "z").command("save").lines[:-1]
    assert "stage 2 of 4" in shown[1]
    again = app(load_run("cliff.qtui"))
    assert again.lines[:-1] == shown and "Grid visits" in again.press("z").prose
    assert (again.view.options.picked, again.view.options.picked_action) == (24, 0)


@pytest.mark.parametrize(
    "view", [{"picked": 10**9}, {"picked": 0, "picked_action": -1}, {"focus": "x"}, {"layer": 3}]
)
def test_a_saved_view_that_does_not_fit_is_passed_over(app, view):
    run = Run("cliff")
    run.view = view
    assert app(run).press("space", "w").text.startswith("╭─ Why")


def test_overwriting_asks(app):
    path = Path("cliff.qtui")
    path.write_text("precious")
    cliff = app("cliff").command("save")
    assert cliff.foot == "cliff.qtui exists. Overwrite it? y/n"
    cliff.press("enter")
    assert path.read_text() == "precious"
    cliff.command("save").press("y")
    assert path.read_bytes().startswith(b"PK")


def test_a_failed_save_says_why(app):
    assert "cannot write it" in app().command("save no/such/folder").foot


def test_export_writes_the_values_on_show(app):
    app("seminar").press("space", "space", "backspace").command("export q.npy")
    assert np.load("q.npy")[[0, 1], [1, 2]] == pytest.approx([4.3, 4])


def test_open_takes_options_in_either_spelling(app):
    maze = app().command("open cliff algo=sarsa --alpha 0.25")
    assert "cliff · SARSA" in maze.header and "α 0.25" in maze.header


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("open clif", "Did you mean 'cliff'"),
        ("open cliff tau=2", "would be ignored"),
        ("open gone.qtui", "cannot read it"),
        ("open 'cliff", "no closing quotation"),
        ("export q.txt", ".npy or .csv"),
        ("gotto 3", "Did you mean 'goto'"),
        ("s", ":s could be set or save"),
        ("goto", ":goto PLACE"),
    ],
)
def test_a_refusal_names_the_cause_and_keeps_the_run(app, text, cause):
    maze = app().press("space").command(text)
    assert cause in maze.prose and maze.step == 1


def test_leaving_unsaved_work_asks(app):
    maze = app().command("mark").press("n")
    assert "not saved" in maze.foot
    assert maze.press("n").run.bookmarks == {"m1": 0}
    assert maze.command("save").press("n").foot == "seed 583, probed afresh"


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("br\tpol\t", ":break policy_changed"),
        ("op\tsem\talg\tdo\t", ":open seminar algo=double-q"),
        ("fo ri\t", ":fo right"),
        ("open les\t", ":open lesson.qtui"),
    ],
)
def test_tab_completes(app, typed, completed):
    Path("lesson.qtui").touch()
    assert app().press(":", *("tab" if c == "\t" else c for c in typed)).foot.startswith(completed)


def test_up_recalls_earlier_commands(app):
    cliff = app("cliff").command("goto +5").command("goto +1")
    assert cliff.press(":", "up", "up", "enter").step == 11
    assert cliff.press(":", "up", "escape").step == 11


def test_help_lists_every_key_and_command(app):
    maze = app().press("?")
    shown = maze.prose + "".join(maze.press("space").prose for _ in range(3))
    assert all(f"{key} {does}" in shown for key, does in KEYS)
    assert all(f":{name} " in shown for name in COMMANDS)
    assert "─ Grid" in maze.press("q").text


def test_the_manual_has_every_key_command_and_name():
    assert [key for key, _ in KEYS if f"`{key}`" not in MANUAL] == []
    usages = {f"{name} {command.arguments}".strip() for name, command in COMMANDS.items()}
    assert set(re.findall(r"(?m)^\| `:(\w[^`]*)` \|", MANUAL)) == usages
    assert [name for name in NAMES if f"`{name}`" not in MANUAL] == []
