"""A user's rule runs where the user names it, and nowhere else."""

from pathlib import Path

import pytest

from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import save_run

MEAN = """open("ran", "w").close()
def target(reward, gamma, next_values):
    return reward + gamma * sum(next_values) / len(next_values)
"""
FIRST_UPDATE = 2 + 0.5 * (3 + 0.9 * (4 + 1) / 2 - 2)


@pytest.fixture(autouse=True)
def mean(folder):
    Path("mean.py").write_text(MEAN)


@pytest.fixture
def saved(mean, interpreted):
    save_run(Run("seminar", algo="mean.py"), "own.qtui")
    Path("mean.py").write_text(f"{MEAN}# edited, so that any use runs it again")
    Path("ran").unlink()
    return "own.qtui"


def test_the_picker_takes_a_file(app):
    picker = app("seminar").press("o", "down", "=", "m", "e", "tab", "enter", "enter", "space")
    assert picker.run.q[0, 1] == pytest.approx(FIRST_UPDATE)


def test_the_next_seed_keeps_an_exploration_that_overrides_the_files_own(app):
    Path("both.py").write_text(f"{MEAN}\ndef epsilon(step, episode):\n    return 0.5\n")
    own = app().command("open seminar algo=both.py explore=epsilon").press("n")
    assert (own.run.settings.explore, own.foot[:5]) == ("epsilon", "seed ")


def test_a_save_goes_on_once_its_file_is_named(app, saved, command):
    assert command(f"trace {saved} --algo mean.py --steps 1").status == 0
    own = app(saved).press("space")
    assert "open it with --algo mean.py" in own.prose and own.step == 0
    own.command(f"open {saved} algo=mean.py").press("space")
    assert own.run.q[0, 1] == pytest.approx(FIRST_UPDATE)


@pytest.mark.parametrize("typed", ["open seminar algo=mean.py", "versus --algo mean.py"])
def test_a_typed_command_runs_the_file(app, typed):
    assert app("seminar").command(typed).press("space").runs[-1].q[0, 1] == pytest.approx(
        FIRST_UPDATE
    )


def test_a_comparison_runs_a_typed_file_and_the_runs_own(app):
    assert "mean.py" in app("seminar").command("compare algo=q,mean.py seeds=2 steps=9").prose
    assert "α 0.3" in app("seminar algo=mean.py").command("compare alpha=0.3,1 steps=9").prose
