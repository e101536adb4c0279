import signal

import numpy as np
import pytest

from qtui.engine.outputs import Output
from qtui.engine.runs.jobs import Progress
from qtui.tui.cli.destinations import writing_in_parts


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.mark.parametrize("name", ["q.npy", "q.csv"])
def test_a_users_own_table_of_the_same_shape_is_kept(command, folder, name):
    save = np.save if name == "q.npy" else lambda *given: np.savetxt(*given, delimiter=",")
    save(name, np.ones((48, 4)))
    own = (folder / name).read_bytes()
    status, _, err = command(f"train cliff --steps 1 --export-q {name}")
    assert (status, (folder / name).read_bytes()) == (2, own)
    assert "--force" in err and err.count("\n") == 1
    assert command(f"train cliff --steps 1 --export-q {name} --force").status == 0
    assert (folder / name).read_bytes() != own


def test_one_command_may_replace_the_table_that_another_exported(command):
    for words in ("train cliff --steps 1", "solve cliff", "train cliff --steps 2"):
        assert command(f"{words} --export-q q.csv").status == 0


def test_ctrl_c_before_any_learning_keeps_the_earlier_table(command, folder, monkeypatch):
    def compiling(learner):
        signal.raise_signal(signal.SIGINT)
        yield Progress("compiling")

    command("solve cliff --export-q q.csv")
    earlier = (folder / "q.csv").read_bytes()
    monkeypatch.setattr("qtui.engine.runs.pace.compiling", compiling)
    monkeypatch.setattr("qtui.engine.learning.learner._compilations", {})
    assert command("train cliff --steps 1e9 --export-q q.csv").status == 130
    assert (folder / "q.csv").read_bytes() == earlier


def test_not_even_force_replaces_an_input(command, folder):
    (folder / "map.csv").write_text("S,.,G\n")
    assert "one of the inputs" in command("train map.csv --steps 1 --export-q map.csv --force").err


@pytest.mark.parametrize(
    "words", ["train cliff --steps 1 --init q.csv --export-q", "compare cliff --init 0,q.csv --csv"]
)
def test_a_table_of_starting_values_is_an_input(command, words):
    command("solve cliff --export-q q.csv")
    assert "one of the inputs" in command(f"{words} q.csv --force").err


def test_work_that_stops_early_keeps_its_whole_parts_beside_the_earlier_file(folder, capsys):
    def cut_short():
        yield b"half a "
        raise KeyboardInterrupt

    (path := folder / "out.csv").write_bytes(b"earlier")
    (folder / "out.partial.csv").write_bytes(b"mine")
    with pytest.raises(KeyboardInterrupt), writing_in_parts(path, Output("table")) as add:
        for part in ([b"header\n"], [b"1\n", b"2\n"], cut_short()):
            add(part)
    assert {each.name: each.read_bytes() for each in folder.iterdir()} == {
        "out.csv": b"earlier",
        "out.partial.csv": b"mine",
        "out.partial-2.csv": b"header\n1\n2\n",
    }
    assert "out.partial-2.csv" in capsys.readouterr().err
