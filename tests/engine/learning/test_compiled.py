"""Stepped, interpreted and compiled runs are one run, bit for bit."""

import subprocess
import sys

import numpy as np
import pytest

from qtui import Run
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.learning.rules import RULES

# A compile takes seconds, so by default each rule and each exploration has one turn.
PAIRS = {
    "q": "epsilon",
    "sarsa": "epsilon",
    "expected-sarsa": "ucb",
    "double-q": "noise",
    "n-step-sarsa": "decaying",
    "monte-carlo": "boltzmann",
    "sarsa-lambda": "annealing",
    "q-lambda": "epsilon",
    "dyna-q": "epsilon",
    "dyna-q-plus": "epsilon",
    "prioritized-sweeping": "epsilon",
}
MATRIX = [
    pytest.param(algo, explore, marks=() if PAIRS[algo] == explore else pytest.mark.exhaustive)
    for algo in RULES
    for explore in EXPLORATIONS
    if (algo, explore) != ("expected-sarsa", "noise")
]


def contents(arrays):
    """Exact, and blind to the padding between a record's fields."""
    return [repr(array.tolist()) for array in arrays]


def three_ways(monkeypatch, world, steps, **options):
    stepped, plain, fast, untaped = (Run(world, **options) for _ in range(4))
    tapes = [run.learner.tape(steps, detailed=True) for run in (plain, fast)]
    with monkeypatch.context() as patch:
        patch.setattr("qtui.engine.learning.learner._compilations", {})
        patch.setattr("qtui.engine.runs.pace.should_compile", lambda *job: False)
        for _ in range(steps):
            stepped.step()
        plain.learner.advance(steps, tape=tapes[0])
        assert not plain.learner.is_compiled
    machine_code = fast.learner.compile().result()
    fast.learner.advance(steps, tape=tapes[1])
    untaped.learner.advance(steps)
    assert machine_code is not plain.learner.plain_step
    assert len(machine_code.signatures) == 1  # taped or not, one compile serves

    first, *others = (
        contents(r.learner.arrays().values()) for r in (stepped, plain, fast, untaped)
    )
    assert others == [first] * 3
    written = [contents([*t.filled(), t.choices, t.values, t.scores, t.next_values]) for t in tapes]
    for each, tape in zip(written, tapes, strict=True):
        each += contents([tape.notes[: tape.used[2]], tape.noted[: tape.used[2]]])
    assert written[0] == written[1]
    return stepped


@pytest.mark.parametrize(("algo", "explore"), MATRIX)
def test_the_modes_agree(monkeypatch, rough, algo, explore):
    method = {"algo": algo, "explore": explore}
    three_ways(monkeypatch, rough, 200, alpha_decay=0.7, **method)
    three_ways(monkeypatch, "maze", 100, **method)


def test_the_modes_agree_on_every_visit(monkeypatch):
    three_ways(monkeypatch, "maze", 200, algo="monte-carlo", explore="boltzmann", visits="every")


@pytest.mark.exhaustive
@pytest.mark.parametrize("algo", RULES)
def test_the_modes_agree_on_twelve_actions_with_noisy_rewards(monkeypatch, algo):
    three_ways(monkeypatch, "max-bias", 2000, algo=algo)


def test_the_modes_agree_after_an_overflow(monkeypatch):
    extremes = np.random.default_rng(0).choice([-1.7e308, 1.7e308], (48, 4))
    assert "overflowed" in three_ways(monkeypatch, "cliff", 100, q=extremes).warnings()[0]


def test_every_rule_and_exploration_has_a_turn():
    assert (PAIRS.keys(), set(PAIRS.values())) == (RULES.keys(), set(EXPLORATIONS))


def test_another_process_finds_the_compiled_step_on_disk():
    Run("cliff").learner.compile().result()
    script = (
        "from qtui import Run; stats = Run('cliff').learner.compile().result().stats;"
        "print(len(stats.cache_hits), len(stats.cache_misses))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 0\n"
    script = "import sys, qtui;print(qtui.Run('cliff').learner.is_cached(), 'numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


def test_no_result_depends_on_the_guess_at_a_greedy_action(interpreted):
    usual, misled = Run("maze").learner, Run("maze").learner
    usual.advance(500)
    for step in range(500):
        misled.agent.favourites[:] = step % 4
        misled.advance(step + 1)
    assert contents(misled.arrays().values()) == contents(usual.arrays().values())
