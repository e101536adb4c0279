"""A user's script in the debugger, as `qtui debug --open` shows it."""

import re
import sys
from pathlib import Path

import pytest
from script_loops import loop, write

import qtui
from qtui.engine.checking.timeline import LogTimeline
from qtui.tui.session.session import Session

WRONG_STATE = loop("best = max(Q[s])\nQ[s][a] += alpha * (r + gamma * best - Q[s][a])")
PLANNING = """\
V = [0.0] * 4
for sweep in range(60):
    for s in range(3):
        V[s] = max(-1 + 0.5 * V[min(3, max(0, s + a))] for a in (-1, 1))
"""


@pytest.fixture
def opened(app, folder):
    def open_script(source, **options):
        verdict = qtui.debug(write(Path.cwd(), source), python=sys.executable)
        return app(Session(LogTimeline(verdict)), **options)

    return open_script


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
def test_the_line_the_two_sums_and_the_fix_are_in_sight(opened, size):
    text = opened(WRONG_STATE, size=size).text
    assert "train.py  the first wrong update" in text and re.search(r"▶ 16 +best = max", text)
    assert "yours " in text and "textbook " in text and "✕ next state" in text
    assert "Bootstrap from Q[next_state], not Q[state]." in text


def test_a_planning_script_has_sweeps_and_no_agent(opened):
    script = opened(PLANNING, size=(120, 40)).press("]", "space")
    assert "Value iteration · γ 0.5" in script.header and "sweep 2  backup 4" in script.header
    assert "= −1.5" in script.text and "this backup is right" in script.text
    assert "agent" not in script.text and "Checks" in script.text
