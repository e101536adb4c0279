import os
import stat

import numpy as np
import pytest

from qtui import InputError, Run, load_run
from qtui.tui.session import rescue as module
from qtui.tui.session.rescue import claim_latest, rescue

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def run():
    run = Run("cliff")
    run.goto(700)
    return run


def test_a_run_too_slow_to_replay_is_kept_at_once_and_resumes_where_it_was(
    run, homes, command, monkeypatch
):
    q, opened = run.q, []
    monkeypatch.setattr(module, "REPLAY_SECONDS", 0)
    assert load_run(rescue([run], may_replay=True)).steps == 0
    monkeypatch.setattr("qtui.tui.cli.open.launch", lambda run, **_: opened.append(run))
    command("--resume")
    assert (opened[0].steps, opened[0].bookmarks) == (700, {})
    np.testing.assert_array_equal(opened[0].q, q)


def test_with_no_room_at_home_the_run_goes_to_a_private_spare_folder(run, homes):
    homes[0].parent.write_text("in the way")
    path = rescue([run], may_replay=True)
    assert path.is_relative_to(homes[1])
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert claim_latest() == [path]


def test_with_nowhere_to_write_it_says_so(run, homes):
    homes[0].parent.write_text("in the way")
    (homes[1] / f"qtui-{os.getuid()}").write_text("in the way")
    with pytest.raises(InputError, match=r"state/qtui/.*cannot write"):
        rescue([run], may_replay=True)


def test_only_runs_that_are_old_and_not_among_the_last_twenty_are_deleted(run, homes):
    homes[0].mkdir(parents=True)
    names = [f"2020-01-01-120000-{number}.qtui" for number in range(60)]
    for number, name in enumerate([*names, "mine.qtui"]):
        (homes[0] / name).touch()
        if number >= 30:
            os.utime(homes[0] / name, (number, number))
    path = rescue([run], may_replay=True)
    assert {kept.name for kept in homes[0].iterdir()} == {*names[:30], "mine.qtui", path.name}


def test_resume_says_when_there_is_nothing(homes, command):
    status, _, err = command("--resume")
    assert status == 2
    assert f"nothing to resume in {homes[0]}" in err
