"""No right loop is accused, and the benefit of the doubt hides no mistake that a log can show."""

from functools import partial

import numpy as np
import pytest
from course_loops import Notebook, argmax_with_decay, blackjack, blended, cliff_sarsa
from student_loops import train

from qtui import check
from qtui.engine.checking.judge import EVALUATION, RIGHT, UNCHECKED

THREE_DECIMALS = "{:.3f}".format
LAKE = {
    "world": "FrozenLake-v1",
    "is_slippery": False,
    "gamma": 0.95,
    "epsilon": 0.6,
    "limit": 20,
    "columns": "s a r sp done q_old q_new",
}
AVERAGING = LAKE | {
    "algo": "expected-sarsa",
    "alpha": 0.1,
    "epsilon": lambda episode: max(0.05, 0.99**episode),
    "show": THREE_DECIMALS,
}
PAUSING = LAKE | {"alpha": lambda n, episode, step: 1 / n, "evaluate_every": 3}
OPEN = {
    "unlogged ε": AVERAGING,
    "unlogged ε, on ice": AVERAGING | {"is_slippery": True, "steps": 4000, "limit": 100},
    "unlogged ε, and 1/n": AVERAGING | PAUSING | {"init": 0.5, "epsilon": AVERAGING["epsilon"]},
    "1/n, rounded": PAUSING | {"show": THREE_DECIMALS},
    "1/n, on ice": PAUSING | {"is_slippery": True, "steps": 3000},
    "1/n^0.7": PAUSING | {"alpha": lambda n, episode, step: n**-0.7},
    "1/(n+1)": PAUSING | {"alpha": lambda n, episode, step: 1 / (n + 1)},
    "10/(9+n)": PAUSING | {"alpha": lambda n, episode, step: 10 / (9 + n)},
}
COURSES = {
    "lake": (
        partial(argmax_with_decay, is_slippery=False, steps=2500),
        "old-value-not-subtracted",
    ),
    "taxi": (partial(argmax_with_decay, world="Taxi-v4"), "argmax-for-max"),
    "blended float32": (partial(blended, dtype=np.float32, steps=600), "max-over-wrong-state"),
    "blackjack": (partial(blackjack, steps=400), "bootstrap-past-terminal"),
    "cliff": (partial(cliff_sarsa, steps=400), "same-action-bootstrap"),
}
BY_HAND = "episode state action reward new_state done old_q new_q"
either_log = pytest.mark.parametrize("columns", ["", BY_HAND], ids=["recorded", "by hand"])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("way", OPEN)
def test_what_a_log_leaves_open_is_not_called_wrong(tmp_path, way, seed):
    assert check(train(tmp_path / "log.csv", seed=seed, **OPEN[way]).path).ok


@pytest.mark.parametrize(("slippery", "steps", "seed"), [(False, 1000, 11), (True, 3000, 15)])
def test_a_few_rewards_are_too_little_to_accuse_on(tmp_path, slippery, steps, seed):
    slow = {"alpha": 0.5, "epsilon": lambda episode: 0.995**episode, "limit": 100}
    options = AVERAGING | slow | {"is_slippery": slippery, "columns": "s a r sp done q_new"}
    assert check(train(tmp_path / "log.csv", steps=steps, seed=seed, **options).path).ok


def test_an_unknown_epsilon_leaves_rows_unchecked_and_says_so(tmp_path):
    verdict = check(train(tmp_path / "log.csv", **AVERAGING).path)
    assert verdict.count(UNCHECKED) > 100 and verdict.loop.alpha == 0.1
    assert any("epsilon column" in remark for remark in verdict.notes)


def test_an_unknown_schedule_leaves_rows_unchecked_and_says_so(tmp_path):
    verdict = check(train(tmp_path / "log.csv", **OPEN["10/(9+n)"]).path, algo="q")
    assert verdict.ok and verdict.count(UNCHECKED) > 100
    assert any("alpha column" in remark for remark in verdict.notes)


def test_values_first_seen_in_evaluation_were_not_written_there(tmp_path):
    options = PAUSING | {"alpha": 0.5, "init": "random", "columns": "s a r sp done q_new"}
    path, _ = train(tmp_path / "log.csv", steps=200, **options)
    assert check(path, algo="q", alpha=0.5, gamma=0.95).ok


def test_a_given_decay_need_not_count_evaluation(tmp_path):
    verdict = check(train(tmp_path / "log.csv", **PAUSING).path, alpha_decay=1, gamma=0.95)
    assert verdict.ok and verdict.count(EVALUATION) > 100 and verdict.count(RIGHT) > 800


@pytest.mark.parametrize("name", ["terminal-reward-twice", "old-value-not-subtracted"])
@pytest.mark.parametrize("way", ["unlogged ε", "1/n, rounded"])
def test_a_mistake_still_shows_through_what_is_left_open(tmp_path, way, name):
    assert not check(train(tmp_path / "log.csv", name, steps=600, **OPEN[way]).path).ok


@pytest.mark.parametrize("name", ["worst-for-best", "same-action-bootstrap"])
def test_a_mistake_that_fits_is_not_taken_for_an_unknown_epsilon(tmp_path, name):
    path, row = train(tmp_path / "log.csv", name, init=0.5, steps=600, **LAKE)
    verdict = check(path)
    assert (verdict.first_wrong_row, verdict.cause) == (row, name)


@either_log
@pytest.mark.parametrize("course", COURSES)
def test_a_loop_from_a_course_passes(tmp_path, course, columns):
    verdict = check(COURSES[course][0](Notebook(tmp_path / "log.csv", columns)).path)
    assert verdict.ok and verdict.count(UNCHECKED) <= 1
    assert {finding.name for finding in verdict.findings} <= {"goal-never-reached"}


@either_log
@pytest.mark.parametrize("course", COURSES)
def test_a_mistake_in_a_loop_from_a_course_is_found(tmp_path, course, columns):
    loop, name = COURSES[course]
    path, row = loop(Notebook(tmp_path / "log.csv", columns), name)
    verdict = check(path)
    assert (verdict.first_wrong_row, verdict.cause) == (row, name)


def test_one_slip_stands_out_among_many_right_rows(tmp_path):
    path, _ = train(tmp_path / "log.csv", steps=300, columns="s a r sp done q_new")
    *rows, last = path.read_text().splitlines()
    move, value = last.rsplit(",", 1)
    path.write_text("\n".join([*rows, f"{move},{float(value) - 0.01}"]))
    assert check(path).first_wrong_row == len(rows)
