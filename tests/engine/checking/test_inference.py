"""Right loops, written in many ways, pass with no options."""

import numpy as np
import pytest
from student_loops import train

from qtui import check
from qtui.engine.checking.run import EVALUATION, RIGHT, UNCHECKED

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
    reading = verdict.run.loop
    assert verdict.ok and verdict.run.count(RIGHT) >= 690
    assert (reading.rule.name, reading.gamma) == (
        options.get("algo", "q"),
        options.get("gamma", 0.9),
    )
    assert {finding.name for finding in verdict.findings} <= {"goal-never-reached"}


def test_episodes_with_no_writes_are_evaluation(tmp_path):
    verdict = check(train(tmp_path / "run.csv", steps=120, limit=10, evaluate_every=3).path)
    assert verdict.ok and (verdict.run.count(RIGHT), verdict.run.count(EVALUATION)) == (80, 40)


def test_values_that_were_never_shown_are_unknown_and_not_zero(tmp_path):
    options = {"init": "random", "columns": "s a r sp terminated truncated q_new"}
    verdict = check(train(tmp_path / "log.csv", steps=300, **options).path, alpha=0.5, gamma=0.9)
    assert verdict.ok and verdict.run.count(UNCHECKED) > 20 and verdict.run.count(RIGHT) > 20


def test_every_run_in_a_file_is_judged(tmp_path):
    options = {"steps": 120, "columns": "episode s a r sp terminated truncated q_new"}
    right = train(tmp_path / "right.csv", **options).path.read_text()
    path, row = train(tmp_path / "log.csv", "old-value-not-subtracted", **options)
    path.write_text(right + path.read_text() + right)
    verdict = check(path)
    assert verdict.first_wrong_row == right.count("\n") - 1 + row
    assert verdict.notes[0] == "This is run 2 of 3. All were checked: 1 wrong, 2 right."


@pytest.mark.parametrize(("last", "wrong"), [(0.5, None), (0.6, 6)])
def test_a_table_of_state_values_is_judged(tmp_path, last, wrong):
    # α 0.5, γ 1. B: 0.5, 0.75, then 0.875; A: 0, 0.25, then 0.5.
    rows = "A,0,B,0,0\nB,1,C,1,0.5\nA,0,B,0,0.25\nB,1,C,1,0.75\nD,0,C,1,0\nA,0,B,0,{}\n"
    (path := tmp_path / "log.csv").write_text("s,r,sp,done,v\n" + rows.format(last))
    verdict = check(path, alpha=0.5, gamma=1)
    assert (verdict.run.loop.rule.name, verdict.first_wrong_row) == ("td", wrong)


def test_a_log_with_no_values_is_replayed(tmp_path):
    (path := tmp_path / "log.csv").write_text("s,a,r,sp,done\n" + "A,x,0,B,0\nB,x,8,C,1\n" * 2)
    verdict = check(path, alpha=0.5, gamma=0.5)
    assert verdict.ok and verdict.run.tables(4)[0, :2, 0].tolist() == [1, 6]  # B: 4, 6; A: 0, 1


@pytest.mark.parametrize("algo", ["q", "sarsa", "expected-sarsa"])
def test_a_replay_learns_what_the_loop_did(tmp_path, algo):
    moves = "s a r sp ap terminated truncated"
    loop = {"algo": algo, "steps": 300, "alpha": lambda n, episode, step: n**-0.7}
    bare = train(tmp_path / "bare.csv", columns=moves, **loop).path
    full = train(tmp_path / "full.csv", columns=moves + " q_new", **loop).path
    replayed = check(bare, algo=algo, alpha_decay=0.7, gamma=0.9, epsilon=0.2).run.log.updates.after
    assert replayed == pytest.approx(np.loadtxt(full, delimiter=",", skiprows=1, usecols=7), 1e-12)
