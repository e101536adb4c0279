"""A user's script in the debugger, as `qtui debug --open` shows it."""

import re
import sys
from pathlib import Path

import pytest
from script_loops import loop, write
from script_plans import EVALUATION, LOOPS, POLICIES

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


def test_value_iteration_is_shown_with_its_action_values_and_its_arrows(opened):
    script = opened(LOOPS, size=(120, 40)).command("goto sweep 1")
    assert script.row("table", "state") == "state up right down left"
    # From 2, right reaches the goal: 0.8 × 10, and a slip pays −1 and finds V still at 0.
    assert script.row("table", "2 ").split()[2] == "7.80*"
    assert "its V, and its greedy moves" in script.text and "▶" in "".join(script.pane("grid"))
    assert "V of 2 is 7.8" in script.command("why 2").text and script.menu[1] == "3 0 7.8 right"
    assert (
        "sweep 2" in script.press("q").command("break sweep == 2").press("c").until("paused").header
    )


@pytest.mark.parametrize("source", [EVALUATION, POLICIES, LOOPS.replace('float("-inf")', "0")])
def test_values_that_are_not_the_best_of_their_sums_are_shown_alone(opened, source):
    script = opened(source, size=(120, 40)).press("]")
    assert "V-table" in script.text and script.row("table", "state") == "state value"
    assert "each tile: its value V · V: " in script.text
