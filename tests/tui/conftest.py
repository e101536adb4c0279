import json
from pathlib import Path

import pytest

HOSTILE = ["[/x]", "\x1b[31mred\x07", "상태 하나", "long " * 60, "(1,2)", "reward"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, which is also the home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


@pytest.fixture
def app(folder, interpreted, monkeypatch):
    """Opens the app, as `AppDriver` does. It learns in plain Python, and judges with no delay."""
    from app_driver import AppDriver

    monkeypatch.setattr("qtui.tui.session.view.QUIET_SECONDS", 0.0)
    drivers = []

    def open_app(*what, **options):
        drivers.append(AppDriver(*what, **options))
        return drivers[-1]

    yield open_app
    for driver in reversed(drivers):
        driver.close()


@pytest.fixture
def log(folder, command):
    """Opens 40 steps of a run as a user's log, with no world, and with a wrong value in row 2."""
    from qtui.engine.checking.check import check
    from qtui.engine.checking.timeline import LogTimeline
    from qtui.tui.session.session import Session

    def open_log(world):
        lines = command(f"trace {world} --steps 40 --format jsonl").out.splitlines()
        rows = [json.loads(line) for line in lines]
        rows[1]["q_after"] += 1
        Path("log.jsonl").write_text("\n".join(map(json.dumps, rows)))
        timeline = LogTimeline(check(Path("log.jsonl"), None))
        return Session(timeline)

    return open_log


@pytest.fixture
def hostile(folder):
    """A world's file: a ring of states with names that a terminal or a parser might obey."""
    names = [json.dumps(name) for name in HOSTILE]
    text = f"summary = {names[1]}\nstart = {names[0]}\n[settings]\ngamma = 0.9\n[states.end]\n"
    for here, onward in zip(names, [*names[1:], '"end"'], strict=True):
        text += f"[states.{here}]\n{onward} = {{ to = {onward}, reward = 1 }}\n"
        text += f'"[b]stay" = {{ to = {here}, reward = -1 }}\n'
    Path("[b]odd.toml").write_text(text)
    return "[b]odd.toml"


@pytest.fixture
def overflowing(folder):
    """A world's file, whose values are infinite, or not numbers at all, by step 400."""
    growing = 'algo = "sarsa-lambda"\ntraces = "accumulating"\nlambda = 1\nalpha = 1\nepsilon = 1'
    world = '[grid]\nrows = ["S..", "..G"]'
    Path("huge.toml").write_text(f"{world}\n[settings]\ninit = 1e300\n{growing}")
    return "huge.toml"
