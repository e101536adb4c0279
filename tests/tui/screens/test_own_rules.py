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


def test_a_save_goes_on_once_its_file_is_named(app, saved, command):
    assert command(f"trace {saved} --algo mean.py --steps 1").status == 0
    own = app(saved).press("space")
    assert "open it with --algo mean.py" in own.prose and own.step == 0
    own.command(f"open {saved} algo=mean.py").press("space")
    assert own.run.q[0, 1] == pytest.approx(FIRST_UPDATE)


@pytest.mark.parametrize(
    "keys", [["n"], ["x", "enter"], ["s", "enter"], ["o", "down", "right", "left", "enter"]]
)
def test_no_key_runs_the_file_that_a_save_names(app, saved, keys):
    app(saved).press(*keys)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "stop", ['open = "seminar algo=mean.py"', 'open = "seminar"\nversus = "--algo mean.PY"']
)
def test_a_lesson_runs_no_file(command, stop):
    Path("mine.toml").write_text(f'title = "Mine"\n[[stop]]\nsay = "Look."\n{stop}')
    status, _, err = command("learn mine.toml --check")
    assert status == 2 and "never runs a Python file" in err and not Path("ran").exists()
