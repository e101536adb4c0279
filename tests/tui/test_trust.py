"""No command and no key runs code that only a file from someone else names."""

import json
import sys
import zipfile
from pathlib import Path

import pytest

from qtui import Run, save_run
from qtui.engine.runs.saved import load_runs
from qtui.engine.trust import Named
from qtui.tui.screens.debugger.keys import GROUPS

CODE = """
import numpy as np
open("ran", "w").close()
def target(reward, gamma, next_values): return 5
def epsilon(step, episode): return 0.5
def initial_values(world): return np.full((world.states, world.actions), world.probe(0, 0)[1])
"""
SETTINGS = "algo", "explore", "init"
SAVES = [f"{name}.qtui" for name in (*SETTINGS, "defaults")]
WORLDS = [f"{name}.toml" for name in SETTINGS]
OPENINGS = [
    *(f'open = "seminar {name}=theirs.py"' for name in SETTINGS),
    *(f'open = "{name}"\ngoto = 3\nversus = "seed=1"' for name in SAVES + WORLDS),
    'open = "seminar"\nversus = "--algo theirs.py"',
    'open = "algo.qtui algo=theirs.py"',
    'open = "theirs:Any-v0"',
]
COMMANDS = [
    "",
    "--versus seed=1",
    "train --steps 3",
    "trace --steps 3",
    "snapshot --output screen.txt",
    "worksheet --force --output sheet.html",
    "solve",
    "compare --seeds 2 --steps 3",
]
TYPED = ["compare seeds=2 steps=3", "compare alpha=0.1,0.5 seeds=2 steps=3", "versus seed=1"]
STARTERS = "n", "o", "s", "x", "e", "t"
KEYS = [key.names.split()[0] for keys in GROUPS.values() for key in keys]


@pytest.fixture(autouse=True)
def shared(folder, interpreted, monkeypatch):
    """A folder of someone's files, all of which name `theirs.py`. It must not have run."""
    Path("theirs.py").write_text(CODE)
    for name in SETTINGS:
        settings = {"explore": "epsilon", "init": 0, name: "theirs.py"}
        save_run(Run("seminar", **settings), f"{name}.qtui")
        world = '[states.a]\ngo = { to = "b" }\n[states.b]\n[settings]\n'
        Path(f"{name}.toml").write_text(f'{world}{name} = "theirs.py"')
    save_run(Run("seminar"), "plain.qtui")
    with zipfile.ZipFile("plain.qtui") as old, zipfile.ZipFile("defaults.qtui", "w") as new:
        whole = json.loads(old.read("run.json"))
        whole["world"]["defaults"] |= dict.fromkeys(SETTINGS, "theirs.py")
        for name in old.namelist():
            new.writestr(name, json.dumps(whole) if name == "run.json" else old.read(name))
    Path("theirs.py").write_text(f"{CODE}# edited, so that any use runs it again")
    Path("ran").unlink()
    monkeypatch.setattr("qtui.tui.cli.open.launch", lambda *runs, **how: runs[-1].goto(3) or 0)
    yield
    assert not Path("ran").exists() and "theirs" not in sys.modules


def lesson(opening):
    Path("lesson.toml").write_text(f'title = "Theirs"\n[[stop]]\nsay = "Look."\n{opening}')
    return "lesson.toml"


@pytest.mark.parametrize("name", SAVES + WORLDS)
def test_commands_on_saves_and_worlds(command, name):
    for words in COMMANDS:
        status, _, err = command(words, name)
        assert status == 0 or "never runs" in err or (words.startswith("compare") and name in SAVES)


@pytest.mark.parametrize("opening", OPENINGS)
def test_commands_on_lessons(command, opening):
    for words in ("learn --check", "learn --force --export lesson.html"):
        status, _, err = command(words, lesson(opening))
        assert "never runs" in err or (status == 0 and ".qtui" in opening)


def test_a_recording_that_names_a_module(command):
    text = (Path(__file__).parents[1] / "engine/logs/version-1.csv").read_text()
    Path("log.csv").write_text(text.replace("CliffWalking-v1", "theirs:Any-v0"))
    assert command("check log.csv").status == 0


def test_an_installed_environment_imports_nothing_from_the_folder(command, monkeypatch):
    import gymnasium

    spec = gymnasium.envs.registration.EnvSpec("Any-v0", "theirs:Env")
    monkeypatch.setitem(gymnasium.registry, "Any-v0", spec)
    assert command("learn --check", lesson('open = "Any-v0"')).status == 2


@pytest.mark.parametrize(
    "name", [SAVES[0], *(pytest.param(each, marks=pytest.mark.exhaustive) for each in SAVES[1:])]
)
def test_the_keys_and_commands_that_start_a_run(app, name):
    for key in STARTERS:
        app(name).press(key, "enter", "space").close()
    app(name).press("o", "down", "right", "left", "enter", "space").close()
    for typed in TYPED:
        app(name).command(typed).press("space").close()


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", SAVES)
def test_every_other_key(app, name):
    for key in {*KEYS} - {*STARTERS, "q", "p", "c"}:
        app(name).press(key, "enter").close()


def test_opening_them_in_the_app(app):
    user = app("seminar")
    for name in WORLDS:
        assert "never runs" in user.command(f"open {name}").prose
    for opening in OPENINGS[0], OPENINGS[-1]:
        assert "never runs" in user.command(f"learn {lesson(opening)}").prose


def test_a_worlds_file_runs_once_the_user_names_it(command):
    assert command("train algo.toml --algo theirs.py --steps 1").status == 0
    Path("ran").unlink()


@pytest.mark.parametrize("first", ["q", "theirs.py", "other.py"])
def test_both_sides_of_a_rescued_pair_go_on_once_their_files_are_named(command, monkeypatch, first):
    Path("other.py").write_text("def target(reward, gamma, next_values): return 7")
    paths = [Path("first.qtui"), Path("algo.qtui")]
    save_run(Run("seminar", algo=first), paths[0])
    monkeypatch.setattr("qtui.tui.cli.open.claim_latest", lambda: paths)
    names = "other.py,theirs.py" if first == "other.py" else "theirs.py"
    assert command("--resume").err.endswith(f"open it with --algo {names}\n")
    assert command(f"--resume --algo {names}").status == 0
    targets = [next(run.events(steps=1)).target for run in load_runs(paths, {"algo": Named(names)})]
    assert targets[1] == 5 and (targets[0] == 7) == (first == "other.py")
    Path("ran").unlink()
