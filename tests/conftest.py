import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

if os.name == "nt":  # these need pseudo-terminals or POSIX signals
    collect_ignore_glob = [
        "tui/terminal",
        "test_faults.py",
        "*/test_signals.py",
        "*/test_foreground.py",
    ]


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also run tests that take minutes")
    parser.addoption(
        "--update-snapshots", action="store_true", help="approve the screens as they are"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: takes minutes, so runs only with --exhaustive")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--exhaustive"):
        config.hook.pytest_deselected(
            items=[i for i in items if i.get_closest_marker("exhaustive")]
        )
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Leave nothing among the files that qtui keeps for whoever runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def charset():
    """Set its `is_ascii` to show text in ASCII until the test ends."""
    from qtui.tui.text import charset

    with charset.set_to(is_ascii=False):
        yield charset


@pytest.fixture
def interpreted(monkeypatch):
    """Learn in plain Python: start no compile, and use none that another test has made."""
    monkeypatch.setattr("qtui.engine.runs.pace.should_compile", lambda *job: False)
    monkeypatch.setattr("qtui.engine.learning.learner._compilations", {})


@pytest.fixture(scope="session")
def rough():
    """The path of a small world with every complication at once."""
    return Path(__file__).parent / "rough.toml"


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, monkeypatch):
    """Run `qtui` in this process. The first argument is split at spaces; later ones are not."""
    from qtui.tui.cli import main

    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")
    monkeypatch.setenv("LANG", "C.UTF-8")

    def run(words, *more):
        monkeypatch.setattr("sys.argv", ["qtui", *words.split(), *map(str, more)])
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
