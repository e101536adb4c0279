"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from app_driver import AppDriver

from qtui.engine.learning.rules import RULES
from qtui.engine.runs.run import Run
from qtui.tui.panes.board import PANES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = {page.relative_to(DOCS).as_posix(): page for page in sorted(DOCS.rglob("*.md"))}
PAGES |= {"README.md": ROOT / "README.md", "../benchmarks/README.md": ROOT / "benchmarks/README.md"}
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def blocks(name):
    return BLOCK.findall(PAGES[name].read_text(encoding="utf-8"))


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """Works in an empty folder, and notes the worlds that the app would open."""
    monkeypatch.chdir(tmp_path)
    worlds = []

    def launch(*timelines, **how):
        worlds.append(timelines[0].world.name)
        return 0

    # This module first: were it imported after the other patch, it would keep the stand-in.
    monkeypatch.setattr("qtui.tui.cli.open.launch", launch)
    monkeypatch.setattr("qtui.tui.launch.launch", launch)
    return worlds


@pytest.mark.parametrize("name", ["README.md", "first-steps.md"])
def test_the_commands_run(name, command, opened):
    ran = 0
    for language, title, text in blocks(name):
        if title:
            Path(title).write_text(text)
        for example in re.findall(r"^qtui(.*)", text, re.MULTILINE) * (language == "sh"):
            words = shlex.split(example, comments=True)
            if words[:1] not in (["reproduce"], ["debug"]):  # these have tests of their own
                result = command("", *words)
                assert result.status == 0, (example, result.err)
                ran += 1
    assert ran > len(opened) > 0


@pytest.mark.parametrize("name", ["python.md", "comparing.md", "saved-runs.md"])
def test_the_python_prints_what_its_comments_say(name, command, opened, capsys):
    command("train cliff --steps 500 --save lecture.qtui")
    program = "".join(text for language, _, text in blocks(name) if language == "python")
    assert program
    exec(program, {})
    printed = capsys.readouterr().out.splitlines()
    assert set(re.findall(r"^print\(.*\)  # (.*)", program, re.MULTILINE)) <= set(printed)


def test_the_example_rule_learns_and_explains_itself(command, monkeypatch, interpreted):
    (_, _, source), _ = blocks("architecture.md")
    monkeypatch.setattr("qtui.engine.kernel._unregistered", [])
    exec(source, module := {})
    monkeypatch.setitem(RULES, "uniform", module["RULE"])
    assert Run("seminar", algo="uniform").step().target == pytest.approx(3 + 0.9 * (4 + 1) / 2)
    text = command("trace seminar --algo uniform --steps 1").out
    assert "r + γ × mean Q(s′,·) = 3 + 0.9 × 2.5 = 5.25" in text
    assert "greedy (" not in text


def test_the_example_pane_shows_alone_and_side_by_side(monkeypatch, interpreted):
    _, (_, _, source) = blocks("architecture.md")
    exec(source, module := {})
    monkeypatch.setattr("qtui.tui.panes.board.PANES", [*PANES, module["TriesPane"]])
    app = AppDriver("maze")
    try:
        assert "2 actions tried" in app.press("space", "space", "shift+tab").text
        assert app.command("versus algo=sarsa").press("z").text.count("2 actions tried") == 2
    finally:
        app.close()


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", PAGES[name].read_text("utf-8")):
        target = PAGES[name].parent / path if path else PAGES[name]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    paths = [page.resolve().relative_to(ROOT).as_posix() for page in PAGES.values()]
    assert [path for path in paths if f"({path})" not in readme] == ["README.md"]


def test_importing_qtui_loads_nothing_heavy():
    check = "import sys, qtui; sys.exit(bool({'numpy', 'numba', 'textual'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
