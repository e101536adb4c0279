"""Each command of docs/course.md runs, and prints the figures that the page gives for it."""

import re
import shlex
from pathlib import Path

import pytest

from qtui.tui.reproductions import book

PAGE = (Path(__file__).parents[1] / "docs" / "course.md").read_text("utf-8")
EXERCISES = re.findall(r"^\|.*\| `qtui (.*?)` \|(.*)\|$", PAGE, re.MULTILINE)


def test_every_row_is_an_exercise():
    assert len(EXERCISES) == len(re.findall(r"^\| (?!exercise \|)", PAGE, re.MULTILINE)) > 0


@pytest.mark.parametrize(("example", "shows"), EXERCISES, ids=[each for each, _ in EXERCISES])
def test_the_command_runs(example, shows, command, monkeypatch):
    """With few seeds and short runs: the tests of each experiment hold its statistics."""
    monkeypatch.setattr(book, "LONG_EPISODES", 10)
    monkeypatch.setattr("qtui.tui.cli.open.launch", lambda *timelines, **how: 0)
    words = shlex.split(re.sub(r"--episodes \d+", "--episodes 5", example))
    few_seeds = ["--seeds", "2"] if words[0] in ("compare", "reproduce") else []
    status, out, err = command("", *words, *few_seeds)
    assert status == 0, err
    for figure in re.findall(r"`(−?\d[\d.]*)`", shows):
        assert re.search(rf"(?<![−\d.]){re.escape(figure)}(\.0+)?(?![\d.])", out)
