"""Real signals, sent to real commands."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from terminal import Terminal

from qtui import Run, load_run

QTUI = [sys.executable, "-m", "qtui"]
PLAIN = {"NUMBA_DISABLE_JIT": "1"}
# Runs qtui, which gets the signal just as it first imports a module.
ON_IMPORT = """
import signal, sys

class Finalizer:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

class Finder:
    def find_spec(self, name, *rest):
        if name == module:
            sys.meta_path.remove(self)
            if how == "in a finalizer":
                Finalizer()
                return
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:
                raise ImportError("as NumPy does") if how == "disguised" else error

_, module, how = sys.argv
sys.meta_path.insert(0, Finder())
from qtui.tui.cli import main
sys.exit(main(["train", "cliff", "--steps", "1e12"]))
"""


def training(folder, *before):
    words = "train cliff --steps 1e12 --save run.qtui --export-q q.npy"
    return Terminal([*before, *QTUI, *words.split()], cwd=folder, env=PLAIN)


def assert_kept(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["q.npy", "run.qtui"]
    saved, straight = load_run(folder / "run.qtui"), Run("cliff")
    straight.goto(saved.steps)
    assert saved.steps > 256
    np.testing.assert_array_equal(saved.q, straight.q)
    np.testing.assert_array_equal(np.load(folder / "q.npy"), straight.q)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_training_that_is_told_to_end_writes_its_files(tmp_path, number):
    with training(tmp_path) as terminal:
        terminal.wait_for("learning")
        os.kill(terminal.pid, number)
        assert terminal.wait_exit() == 128 + number
        terminal.wait_for(f"saved step {load_run(tmp_path / 'run.qtui').steps:,}")
    assert_kept(tmp_path)


def test_so_does_training_whose_terminal_has_gone(tmp_path):
    with training(tmp_path) as terminal:
        terminal.wait_for("learning")
        terminal.hang_up()
        assert terminal.wait_exit() == 128 + signal.SIGHUP
    assert_kept(tmp_path)


def test_under_nohup_a_hang_up_stops_nothing(tmp_path):
    with training(tmp_path, "sh", "-c", 'trap "" HUP; exec "$@"', "sh") as terminal:
        terminal.wait_for("learning")
        os.kill(terminal.pid, signal.SIGHUP)
        os.kill(terminal.pid, signal.SIGTERM)
        assert terminal.wait_exit() == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("module", "how"),
    [("rich.cells", "plainly"), ("numpy", "disguised"), ("msgspec", "in a finalizer")],
)
def test_ctrl_c_during_an_import_is_quiet(module, how):
    done = subprocess.run(
        [sys.executable, "-c", ON_IMPORT, module, how], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize(
    "words", ["train cliff --steps 6e4", "compare cliff --seeds 2 --steps 3e4", "solve paper-1"]
)
def test_work_that_would_be_compiled_runs_with_numba_switched_off(words):
    done = subprocess.run([*QTUI, *words.split()], env=os.environ | PLAIN, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
