import os
import stat
import threading
from pathlib import Path

import numpy as np
import pytest

from qtui import InputError, Run, load_run
from qtui.tui.session import rescue as module
from qtui.tui.session.rescue import Rescue
from qtui.tui.session.rescue_files import claim_latest
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions
from qtui.tui.session.workspace import Workspace

pytestmark = pytest.mark.usefixtures("interpreted")


def workspace_of(*runs):
    return Workspace([Session(run) for run in runs], ViewOptions())


def rescue(run):
    words = Rescue(workspace_of(run)).finish(keep=True)
    return Path(words.removeprefix("saved in ").partition(";")[0])


@pytest.fixture
def run():
    run = Run("cliff")
    run.goto(700)
    return run


def test_a_run_is_kept_without_moving_its_learner_and_resumes_where_it_was(
    run, homes, command, monkeypatch
):
    q, opened = run.q, []
    monkeypatch.setattr(run.history.learner, "advance", None)
    assert load_run(rescue(run)).steps == run.history.learner.steps == 700
    monkeypatch.setattr("qtui.tui.cli.open.launch", lambda run, **_: opened.append(run))
    command("--resume")
    assert (opened[0].steps, opened[0].bookmarks) == (700, {})
    np.testing.assert_array_equal(opened[0].q, q)


def test_a_bookmark_named_cut_off_is_a_bookmark_like_any_other(run, homes, command, monkeypatch):
    run.bookmarks["cut-off"], opened = 5, []
    rescue(run)
    monkeypatch.setattr("qtui.tui.cli.open.launch", lambda run, **_: opened.append(run))
    command("--resume")
    assert (opened[0].steps, opened[0].bookmarks) == (700, {"cut-off": 5})


def test_it_is_written_after_a_change_and_only_then_and_never_moves_the_learner(
    run, homes, monkeypatch
):
    monkeypatch.setattr(module, "GATHER_SECONDS", 0)
    workspace, written = workspace_of(run), threading.Semaphore(0)
    keeper = Rescue(workspace)
    monkeypatch.setattr("qtui.tui.session.rescue_files._flush", lambda folder: written.release())
    monkeypatch.setattr(run.history.learner, "advance", None)
    keeper.begin()
    keeper.notice()
    assert not keeper._changed.is_set() and not homes[0].exists()
    for layer in "visits", "values":
        workspace.options.layer = layer
        keeper.notice()
        assert written.acquire(timeout=30)
    with keeper._writing:
        (path,) = homes[0].iterdir()
    kept = load_run(path)  # as after kill -9
    assert (kept.steps, kept.view["layer"]) == (700, "values")
    np.testing.assert_array_equal(kept.q, run.q)
    assert keeper.finish(keep=False) == "" and not any(homes[0].iterdir())


def test_a_failure_to_write_is_told_once_there_is_work_to_lose(app, homes, monkeypatch):
    monkeypatch.setattr(module, "GATHER_SECONDS", 0)
    homes[0].parent.write_text("in the way")
    (homes[1] / f"qtui-{os.getuid()}").write_text("in the way")
    cliff = app("cliff")
    cliff.app.rescue.begin()
    cliff.command("mark").until(lambda: cliff.app.rescue.failure)
    assert "Use :save" in cliff.press("tab").prose
    cliff.app.rescue.finish(keep=False)


def test_with_no_room_at_home_the_run_goes_to_a_private_spare_folder(run, homes):
    homes[0].parent.write_text("in the way")
    path = rescue(run)
    assert path.is_relative_to(homes[1])
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert claim_latest() == [path]


def test_with_nowhere_to_write_it_says_so(run, homes):
    homes[0].parent.write_text("in the way")
    (homes[1] / f"qtui-{os.getuid()}").write_text("in the way")
    with pytest.raises(InputError, match=r"state/qtui/.*cannot write"):
        rescue(run)


def test_only_runs_that_are_old_and_not_among_the_last_twenty_are_deleted(run, homes):
    homes[0].mkdir(parents=True)
    names = [f"2020-01-01-120000-{number}.qtui" for number in range(60)]
    for number, name in enumerate([*names, "mine.qtui"]):
        (homes[0] / name).touch()
        if number >= 30:
            os.utime(homes[0] / name, (number, number))
    path = rescue(run)
    assert {kept.name for kept in homes[0].iterdir()} == {*names[:30], "mine.qtui", path.name}


def test_resume_says_when_there_is_nothing(homes, command):
    status, _, err = command("--resume")
    assert status == 2
    assert f"nothing to resume in {homes[0]}" in err
