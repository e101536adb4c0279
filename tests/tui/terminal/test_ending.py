"""Every way out of the app restores the terminal, and the unasked ones keep the run."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from qtui import InputError, Run, load_run

ENDLESS = (
    "import time\nfrom {0} import {1} as module\nmodule.{2} = lambda *_, **__: time.sleep(600)"
)
NEVER_COMPILES = ENDLESS.format("qtui.engine.learning", "learner", "compiled")
NEVER_SOLVES = ENDLESS.format("qtui.tui.session", "view", "judge")
CRASHES_LEARNING = """
from qtui.engine.learning.learner import Learner
def advance(self, *rest, advance=Learner.advance):
    advance(self, *rest)
    if self.steps > 500:
        self.agent.q[:] = 99  # half a step
        raise ZeroDivisionError("planted")
Learner.advance = advance
"""
CRASHES_SOLVING = "from qtui.tui.session import view\nview.judge = lambda *_: 1 / 0"


def the_run_in(folder):
    (path,) = folder.glob("*.qtui")
    run, straight = load_run(path), Run("cliff")
    straight.goto(run.steps)
    np.testing.assert_array_equal(run.q, straight.q)
    return run


@pytest.mark.parametrize(("way", "status"), [("ctrl+c", 0), (signal.SIGTERM, 143)], ids=str)
def test_no_way_out_waits_for_a_compile_or_a_solve(start, homes, way, status):
    app = start("cliff", prologue=f"{NEVER_COMPILES}\n{NEVER_SOLVES}", rate=30_000)
    app.play_flat_out()
    app.wait_for("compiling")
    app.press(way) if status == 0 else os.kill(app.pid, way)
    assert app.leaves_cleanly() == status
    if status:
        assert "--resume" in app.text()
        assert the_run_in(homes[0]).steps > 100
    else:
        assert not list(homes[0].glob("*"))


def test_a_signal_that_lands_on_another_thread_still_ends_a_paused_app(start, homes):
    app = start("cliff")
    app.press("space")
    app.wait_for("optimum")
    app.settle()
    threads = [int(task.name) for task in Path(f"/proc/{app.pid}/task").iterdir()]
    os.kill(min(set(threads) - {app.pid}), signal.SIGTERM)  # Linux prefers the thread named
    assert app.leaves_cleanly() == 143
    assert the_run_in(homes[0]).steps == 1


def test_a_signal_while_a_screen_opens_prints_no_traceback(start):
    app = start()
    app.wait_for("step 0")
    app.press("o")
    os.kill(app.pid, signal.SIGTERM)
    assert app.leaves_cleanly() == 143 and b"Traceback" not in app.raw


def test_quitting_keeps_a_run_that_has_unsaved_work(start, homes):
    app = start("cliff")
    app.press("space", ":mark here", "enter", "q")
    assert app.leaves_cleanly() == 0
    assert "--resume" in app.text()
    assert the_run_in(homes[0]).bookmarks == {"here": 1}


def test_a_crash_in_mid_play_is_reported_and_the_run_kept(start, homes):
    app = start("cliff", prologue=CRASHES_LEARNING, rate=30_000)
    app.press("c")
    assert app.leaves_cleanly() == 1
    assert "ZeroDivisionError: planted" in app.text()
    assert the_run_in(homes[0]).steps > 0


def test_a_crash_in_the_background_is_not_swallowed(start):
    app = start(prologue=CRASHES_SOLVING)
    assert app.leaves_cleanly() == 1
    assert "ZeroDivisionError" in app.text()


def test_after_a_hang_up_in_mid_play_resume_reopens_that_very_run(start, homes):
    app = start("cliff", "--break", "reward > 5")
    app.play_flat_out()
    shown = app.step
    app.hang_up()
    assert app.wait_exit() == 129
    run = the_run_in(homes[0])
    assert run.steps >= shown
    assert list(run.breakpoints) == ["reward > 5"]
    assert start("--resume").step == run.steps


def test_after_kill_9_resume_reopens_both_sides_with_their_work(start, homes):
    app = start("cliff", "--versus", "algo=sarsa")
    app.press(":goto 300", "enter", ":mark here", "enter", ":goto 310", "enter")
    app.wait_for("step 310")
    app.wait_until(lambda: _kept_positions(homes[0]) == [310, 310])
    os.kill(app.pid, signal.SIGKILL)
    app.wait_exit()
    again = start("--resume")
    again.wait_for("(?s)step 310 .* SARSA .*step 310")
    again.press(":goto here", "enter")
    again.wait_for("(?s)step 300 .*step 300")


def _kept_positions(folder):
    with suppress(InputError):  # it has just been replaced
        return [load_run(path).position for path in folder.glob("*.qtui")]


def test_two_copies_are_both_kept_and_both_come_back(start):
    apps = {11: start("cliff"), 22: start("maze", "--versus", "algo=sarsa")}
    for step, app in apps.items():
        app.press(f":goto {step}", "enter")
        app.wait_for(f"step {step} ")
    for app in apps.values():
        app.hang_up()
    assert [app.wait_exit() for app in apps.values()] == [129, 129]
    resumed = [start("--resume"), start("--resume")]
    screens = {int(app.wait_for(r"step (\d+) (?s:.*)resumed")[1]): app.text() for app in resumed}
    assert screens.keys() == {11, 22}
    assert "SARSA" in screens[22].splitlines()[0]


def test_after_a_hang_up_in_the_editor_resume_reopens_the_edits(start):
    app = start()
    app.press("e]]")
    app.wait_for("4×8")
    app.hang_up()
    assert app.wait_exit() == 129
    start("--resume").wait_for("maze edited · 4×8")
