"""No right loop is accused, and the benefit of the doubt hides no mistake that a log can show."""

import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from course_loops import Notebook, argmax_with_decay, blackjack, blended, cliff_sarsa, masked
from student_loops import judged, train

from qtui import InputError, check
from qtui.engine.checking.run import EVALUATION, RIGHT, UNCHECKED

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
    assert verdict.run.count(UNCHECKED) > 100 and verdict.run.loop.alpha == 0.1
    assert any("epsilon column" in remark for remark in verdict.notes)


def test_any_step_size_that_falls_with_a_count_passes(tmp_path):
    verdict = check(train(tmp_path / "log.csv", **OPEN["10/(9+n)"]).path, algo="q")
    assert verdict.ok and verdict.run.loop.alpha.startswith("falling with its pair's visits")


def test_values_first_seen_in_evaluation_were_not_written_there(tmp_path):
    options = PAUSING | {"alpha": 0.5, "init": "random", "columns": "s a r sp done q_new"}
    path, _ = train(tmp_path / "log.csv", steps=200, **options)
    assert check(path, algo="q", alpha=0.5, gamma=0.95).ok


def test_a_given_decay_need_not_count_evaluation(tmp_path):
    verdict = check(train(tmp_path / "log.csv", **PAUSING).path, alpha_decay=1, gamma=0.95)
    assert verdict.ok and verdict.run.count(EVALUATION) > 100 and verdict.run.count(RIGHT) > 800


@pytest.mark.parametrize("name", ["terminal-reward-twice", "old-value-not-subtracted"])
@pytest.mark.parametrize("way", ["unlogged ε", "1/n, rounded"])
def test_a_mistake_still_shows_through_what_is_left_open(tmp_path, way, name):
    assert not judged(train(tmp_path / "log.csv", name, steps=600, **OPEN[way]).path).ok


@pytest.mark.parametrize("name", ["worst-for-best", "same-action-bootstrap"])
def test_a_mistake_that_fits_is_not_taken_for_an_unknown_epsilon(tmp_path, name):
    path, row = train(tmp_path / "log.csv", name, init=0.5, steps=600, **LAKE)
    verdict = check(path)
    assert (verdict.first_wrong_row, verdict.cause) == (row, name)


@either_log
@pytest.mark.parametrize("course", COURSES)
def test_a_loop_from_a_course_passes(tmp_path, course, columns):
    verdict = check(COURSES[course][0](Notebook(tmp_path / "log.csv", columns)).path)
    assert verdict.ok and verdict.run.count(UNCHECKED) <= 1
    assert {finding.name for finding in verdict.findings} <= {
        "goal-never-reached",
        "choices-stay-random",
    }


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


@pytest.mark.parametrize("options", [{}, {"algo": "q", "gamma": 0.9}])
@pytest.mark.parametrize(
    "alpha",
    [
        lambda n, episode, step: 0.1 + step * 0.37 % 0.8,
        lambda n, episode, step: 0.2 if step < 300 else 0.6,
    ],
)
def test_a_step_size_that_cannot_be_fitted_is_neither_accused_nor_passed(tmp_path, alpha, options):
    with pytest.raises(InputError, match=r"cannot tell.*qtui debug"):
        check(train(tmp_path / "run.csv", steps=350, alpha=alpha).path, **options)


@pytest.mark.parametrize("bug", ["max-starts-at-zero", "random-next-action", "leaky-mean"])
def test_a_reading_that_is_strained_is_no_pass(tmp_path, bug):
    assert not judged(train(tmp_path / "run.csv", bug, steps=400).path).ok


@pytest.mark.parametrize("seed", range(3))
def test_a_mistake_in_no_catalogue_is_given_no_other_name(tmp_path, seed):
    options = LAKE | {"seed": seed, "steps": 2500, "columns": None}
    verdict = judged(train(tmp_path / "run.csv", "max-of-whole-table", **options).path)
    assert not verdict.ok and not any(mistake.name for mistake in verdict.mistakes)


@either_log
def test_a_max_over_the_legal_actions_is_right(tmp_path, columns):
    verdict = check(masked(Notebook(tmp_path / "log.csv", columns)).path)
    assert verdict.ok and verdict.run.count(UNCHECKED) <= 1
    assert {finding.name for finding in verdict.findings} <= {"goal-never-reached"}


@pytest.mark.parametrize("seed", range(6))
def test_a_max_over_the_actions_tried_so_far_is_q_learning(tmp_path, seed):
    rng, q, state, rows = random.Random(seed), {}, "calm", ["s,a,r,sp,q_before,q_after"]
    for step in range(60):
        action = "wave" if step < 3 else rng.choice(["wave", "hum"])
        reward, to = round(rng.uniform(-0.6, 0.4), 2), rng.choice(["calm"] * 3 + ["busy"])
        old = q.get(state, {}).get(action, 0.0)
        new = old + 0.4 * (reward + 0.8 * max(q.get(to, {}).values(), default=0.0) - old)
        q.setdefault(state, {})[action] = new
        rows.append(f"{state},{action},{reward},{to},{old:.4f},{new:.4f}")
        state = to
    (path := tmp_path / "log.csv").write_text("\n".join(rows))
    verdict = check(path)
    assert verdict.ok and (verdict.rule, verdict.run.log.costs) == ("q", False)
    assert (verdict.run.loop.alpha, verdict.run.loop.gamma) == (0.4, 0.8)


def test_an_empty_column_of_ends_is_as_good_as_none(tmp_path):
    options = LAKE | {"init": 1.0, "columns": "s a r sp q_old q_new terminal"}
    assert check(train(tmp_path / "log.csv", steps=300, **options).path).ok


@pytest.mark.parametrize("is_masked", [False, True])
def test_a_max_that_an_illegal_action_wins_is_a_mistake(tmp_path, is_masked):
    rng, q, rows = random.Random(0), np.zeros((5, 3)), ["s,a,r,sp,done,q"]
    for _ in range(100):
        at = 0
        while at < 4:
            legal = [1, 2] if at == 0 else [0, 2]  # back, wait and on
            action = rng.choice(legal) if rng.random() < 0.3 else max(legal, key=q[at].__getitem__)
            to = at + action - 1
            best = q[to, [1, 2] if to == 0 else [0, 2]].max() if is_masked else q[to].max()
            q[at, action] += 0.5 * (-1 + 0.9 * best - q[at, action])
            rows.append(f"{at},{action},-1,{to},{to == 4},{q[at, action]}")
            at = to
    (path := tmp_path / "log.csv").write_text("\n".join(rows))
    verdict = check(path, gamma=0.9)
    assert verdict.ok == is_masked
    assert verdict.cause == (None if is_masked else "max-over-illegal-actions")


def test_a_max_from_zero_shows_where_states_name_their_own_actions(tmp_path):
    rows = "".join(f"A,left,0,B,0,0\nB,exit,-1,C,1,{0.5**n - 1}\n" for n in range(1, 51))
    (path := tmp_path / "log.csv").write_text("s,a,r,sp,done,q\n" + rows)
    verdict = check(path, gamma=0.9)
    assert (verdict.first_wrong_row, verdict.mistakes[0].name) == (3, "max-starts-at-zero")


def test_numbers_that_pandas_or_a_spreadsheet_rounded_pass(tmp_path):
    def general(value):  # a spreadsheet's format, of eleven characters
        return f"{value:.5E}" if abs(value) < 1e-4 else f"{value:.9f}"[:11]

    options = LAKE | {"alpha": 0.01, "steps": 3000, "columns": None}
    frame = pd.read_csv(train(tmp_path / "run.csv", **options).path)
    assert 0 < frame["q_after"][frame["q_after"] > 0].min() < 1e-10
    frame.to_json(tmp_path / "lines.json", orient="records", lines=True)
    frame.to_json(tmp_path / "columns.json")
    frame[["q_before", "q_after"]] = frame[["q_before", "q_after"]].map(general, "ignore")
    frame.to_csv(tmp_path / "sheet.csv")
    assert all(check(tmp_path / name).ok for name in ("lines.json", "columns.json", "sheet.csv"))


def test_runs_that_are_not_marked_are_not_accused(tmp_path):
    path, _ = train(tmp_path / "log.csv", steps=300, columns="s a r sp terminated truncated q_new")
    path.write_text(path.read_text() * 2)
    with pytest.raises(InputError, match="add a run column"):
        check(path, algo="q", alpha=0.5, gamma=0.9)


def test_a_mean_over_the_legal_actions_is_right(tmp_path):
    # B offers only 0 and 1, worth −0.5 and −1 by then; at ε 0.2 their mean is −0.55.
    rows = "B,0,-1,C,1,-0.5\nB,1,-2,C,1,-1\nA,2,0,B,0,-0.2475\n"
    (path := tmp_path / "log.csv").write_text("s,a,r,sp,done,q\n" + rows)
    assert (
        check(path, algo="expected-sarsa", alpha=0.5, gamma=0.9, epsilon=0.2).run.count(RIGHT) == 3
    )
