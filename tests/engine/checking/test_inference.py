"""Right loops, written in many ways, pass with no options."""

import numpy as np
import pytest
from student_loops import train

from qtui import check
from qtui.engine.checking.judge import EVALUATION, RIGHT, UNCHECKED

LAKE = {"world": "FrozenLake-v1", "is_slippery": False, "epsilon": 0.6, "limit": 20}
WAYS = {
    "sarsa": {"algo": "sarsa"},
    "expected sarsa": {"algo": "expected-sarsa"},
    "random start": {"init": "random"},
    "float32": {"dtype": np.float32, "alpha": 0.137, "gamma": 0.9731},
    "1/n": {"alpha": lambda n, episode, step: 1 / n},
    "60/(59+n)": {"alpha": lambda n, episode, step: 60 / (59 + n)},
    "geometric, with a floor": {"alpha": lambda n, episode, step: max(0.3, 0.5 * 0.9**episode)},
    "linear": {"alpha": lambda n, episode, step: 0.9 - step / 1000},
    "towards a floor": {"alpha": lambda n, episode, step: 0.1 + 0.7 * 0.6**episode},
    "two decimals": {"columns": "s a r sp done q_old q_new", "show": "{:.2f}".format},
    "four digits": {"columns": "s a r sp done target q_old q_new", "show": "{:.4g}".format},
    "new values only": {"columns": "s a r sp done q_new", "init": 5.0},
    "no ends": {"columns": "s a r sp q_new", **LAKE},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_right_loop_raises_no_alarm(tmp_path, way):
    options = WAYS[way]
    verdict = check(train(tmp_path / "run.csv", steps=700, **options).path)
    reading = verdict.loop
    assert verdict.ok and verdict.count(RIGHT) >= 690
    assert (reading.rule.name, reading.gamma) == (
        options.get("algo", "q"),
        options.get("gamma", 0.9),
    )
    assert {finding.name for finding in verdict.findings} <= {"goal-never-reached"}


def test_episodes_with_no_writes_are_evaluation(tmp_path):
    verdict = check(train(tmp_path / "run.csv", steps=120, limit=10, evaluate_every=3).path)
    assert verdict.ok and (verdict.count(RIGHT), verdict.count(EVALUATION)) == (80, 40)


def test_values_that_were_never_shown_are_unknown_and_not_zero(tmp_path):
    options = {"init": "random", "columns": "s a r sp terminated truncated q_new"}
    verdict = check(train(tmp_path / "log.csv", steps=300, **options).path, alpha=0.5, gamma=0.9)
    assert verdict.ok and verdict.count(UNCHECKED) > 20 and verdict.count(RIGHT) > 20


def test_a_loop_that_goes_wrong_late_is_read_by_its_start(tmp_path):
    path, _ = train(tmp_path / "run.csv", alpha=lambda n, e, step: 0.2 if step < 300 else 0.6)
    assert check(path).first_wrong_row == 300


def test_a_log_with_no_values_is_replayed(tmp_path):
    (path := tmp_path / "log.csv").write_text("s,a,r,sp,done\n" + "A,x,0,B,0\nB,x,8,C,1\n" * 2)
    verdict = check(path, alpha=0.5, gamma=0.5)
    assert verdict.ok and verdict.tables(4)[0, :2, 0].tolist() == [1, 6]  # B: 4, 6; A: 0, 1


@pytest.mark.parametrize("compiled", [False, True])
def test_a_replay_learns_what_the_loop_did(tmp_path, monkeypatch, compiled):
    monkeypatch.setattr("qtui.engine.checking.replay.WORTH_COMPILING", 10 if compiled else 10**9)
    moves = "s a r sp ap terminated truncated"
    bare = train(tmp_path / "bare.csv", algo="sarsa", steps=300, columns=moves).path
    full = train(tmp_path / "full.csv", algo="sarsa", steps=300, columns=moves + " q_new").path
    replayed = check(bare, algo="sarsa", alpha=0.5, gamma=0.9).log.updates.after
    assert replayed.tolist() == np.loadtxt(full, delimiter=",", skiprows=1, usecols=7).tolist()
