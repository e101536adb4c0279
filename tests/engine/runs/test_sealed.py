"""Saves of runs that use a user's Python file."""

import json
import zipfile

import numpy as np
import pytest

from qtui import InputError, Run, load_run, save_run
from qtui.engine.runs.interventions import Change

RULE = """
import numpy as np
open("ran", "w").close()

def memory(states, actions):
    return np.zeros(states)

def learn(agent, step, memory):
    memory[step.state] += 1
    agent.update(step.state, step.action, step.reward * memory[step.state])

def epsilon(step, episode):
    return 0.5
"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """The run that was saved at step 300. Its file has left no trace of having run."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(f"# {tmp_path}{RULE}")
    (run := Run("cliff", algo="mine.py")).goto(100)
    run.intervene(Change(100, "alpha", 0.25))
    run.goto(300)
    save_run(run, "run.qtui")
    (tmp_path / "ran").unlink()
    return run


def test_it_opens_at_its_moment_and_goes_nowhere(saved, tmp_path):
    (tmp_path / "mine.py").write_text('open("ran", "w")')
    run = load_run("run.qtui")
    snapshot = run.snapshot()
    assert (snapshot.step, snapshot.episodes.count) == (300, saved.episodes)
    assert snapshot.settings.alpha == 0.25 and "--algo mine.py" in snapshot.warnings[0]
    np.testing.assert_array_equal(run.q, saved.q)
    for move in (run.step, lambda: run.goto(5), lambda: run.train(episodes=1), run.undo):
        with pytest.raises(InputError, match=r"open it with --algo mine\.py$"):
            move()
    assert run.steps == 300 and not (tmp_path / "ran").exists()


def test_it_goes_on_once_the_file_is_named_even_after_another_save(saved):
    sealed = load_run("run.qtui")
    sealed.bookmarks["here"] = 300
    save_run(sealed, "again.qtui")
    saved.train(steps=100)
    run = load_run("again.qtui", algo="mine.py")
    run.train(steps=100)
    np.testing.assert_array_equal(run.q, saved.q)
    assert (run.bookmarks, run.warnings()) == ({"here": 300}, ())


def test_damage_that_only_a_new_save_meets_is_told_in_one_line(saved, tmp_path):
    with zipfile.ZipFile("run.qtui") as archive:
        memory = next(each for each in archive.infolist() if "memory" in each.filename)
    data = bytearray((tmp_path / "run.qtui").read_bytes())
    data[memory.header_offset + 30 + len(memory.filename) + memory.compress_size // 2] ^= 255
    (tmp_path / "run.qtui").write_bytes(data)
    with pytest.raises(InputError, match=r"run\.qtui: damaged"):
        save_run(load_run("run.qtui"), "again.qtui")
    assert not (tmp_path / "again.qtui").exists()


def test_an_edit_is_reported_and_takes_effect(saved, tmp_path):
    (tmp_path / "mine.py").write_text(RULE.replace("step.reward * memory[step.state]", "7.0"))
    run = load_run("run.qtui", algo="mine.py")
    np.testing.assert_array_equal(run.q, saved.q)
    assert run.step().target == 7 and "mine.py has changed" in run.warnings()[0]
    (tmp_path / "mine.py").write_text(RULE.replace("zeros(states)", "zeros(states + 1)"))
    with pytest.raises(InputError, match="memory no longer fits"):
        load_run("run.qtui", algo="mine.py")


def test_the_save_does_not_give_the_code_away(saved):
    with zipfile.ZipFile("run.qtui") as archive:
        assert b"agent.update" not in archive.read("run.json")


@pytest.mark.parametrize(
    ("place", "key"), [("settings", "ALGO"), ("settings", "--explore"), ("defaults", "algo")]
)
def test_no_other_place_in_a_save_can_run_a_file(saved, tmp_path, place, key):
    (tmp_path / "other.py").write_text('open("ran", "w")')
    with zipfile.ZipFile("run.qtui") as old, zipfile.ZipFile("odd.qtui", "w") as new:
        whole = json.loads(old.read("run.json"))
        (whole["world"] | whole)[place][key] = "other.py"
        for name in old.namelist():
            new.writestr(name, json.dumps(whole) if name == "run.json" else old.read(name))
    with pytest.raises(InputError, match="never runs a file"):
        load_run("odd.qtui").step()
    assert not (tmp_path / "ran").exists()


def test_only_a_file_that_the_run_uses_may_be_named(saved):
    with pytest.raises(InputError, match=r"needs its file, mine\.py"):
        load_run("run.qtui", algo="sarsa")
    save_run(Run("cliff"), "plain.qtui")
    with pytest.raises(InputError, match="--algo would be ignored"):
        load_run("plain.qtui", algo="mine.py")
