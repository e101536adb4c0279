"""Real Gymnasium loops with one mistake each. The loop itself says where it first went wrong."""

import pytest
from student_loops import train

from qtui import Run, check
from qtui.engine.checking.answers import mistakes_explaining
from qtui.engine.checking.mistakes import MISTAKES
from qtui.engine.checking.run import WRONG

LAKE = {"world": "FrozenLake-v1", "is_slippery": False, "epsilon": 0.6, "limit": 20}
NEEDS = {
    "bootstrap-past-terminal": LAKE | {"init": 1.0},
    "terminal-reward-twice": LAKE,
    "other-reward": LAKE,
    "terminal-test-inverted": LAKE | {"init": 1.0},
    "new-state-reads-zero": {"init": 10.0},
    "q-learning-target-in-sarsa": {"algo": "sarsa"},
}
NAMES = [*(m.name for m in MISTAKES if m.formulas and "q" in m.rules), "q-learning-target-in-sarsa"]
NAMES.append("other-reward")
BY_HAND = "s a r sp terminated truncated q_old q_new"
# Each of these is the right update for another γ or rule.
NEED_OPTIONS = "gamma-dropped", "max-starts-at-zero", "sarsa-target", "q-learning-target"
NEED_OPTIONS += ("other-reward",)  # in a recording, it may be shaping


@pytest.mark.parametrize("name", NAMES)
def test_each_mistake_is_found_at_its_row_and_named(tmp_path, name):
    needs = NEEDS.get(name, {})
    path, row = train(tmp_path / "run.csv", name, steps=500, **needs)
    assert row is not None
    verdict = check(path, algo=needs.get("algo", "q"), alpha=0.5, gamma=0.9)
    assert (verdict.ok, verdict.first_wrong_row, verdict.cause) == (False, row, name)


@pytest.mark.parametrize("name", [n for n in NAMES if not n.startswith(NEED_OPTIONS)][::2])
def test_a_mistake_is_found_with_no_options(tmp_path, name):
    path, row = train(tmp_path / "run.csv", name, steps=400, **NEEDS.get(name, {}))
    verdict = check(path)
    assert (verdict.first_wrong_row, verdict.cause) == (row, name)


@pytest.mark.parametrize("name", ["max-starts-at-zero", "alpha-on-part-of-error", "wrong-cell"])
def test_a_mistake_is_found_in_a_rounded_log_written_by_hand(tmp_path, name):
    show = "{:.3f}".format
    path, row = train(tmp_path / "log.csv", name, steps=400, columns=BY_HAND, show=show)
    verdict = check(path, gamma=0.9)
    assert (verdict.first_wrong_row, verdict.cause) == (row, name)


def test_an_inferred_gamma_of_one_could_hide_a_mistake_and_is_remarked_on(tmp_path):
    verdict = check(train(tmp_path / "run.csv", "gamma-dropped", steps=300).path)
    assert verdict.run.loop.gamma == 1 and "gamma-dropped" in verdict.notes[0]


def test_a_terminal_value_that_the_log_never_shows_is_given_no_other_name(tmp_path):
    options = LAKE | {"init": "random", "columns": BY_HAND}
    path, row = train(tmp_path / "log.csv", "bootstrap-past-terminal", steps=300, **options)
    verdict = check(path, algo="q", alpha=0.5, gamma=0.9)
    assert (verdict.first_wrong_row, verdict.cause) == (row, None)
    assert verdict.checks["ends"] == "broken" and verdict.checks["sum"] == "unchecked"


def test_an_update_that_lands_on_the_goal_is_not_taken_for_a_skipped_one(tmp_path):
    path, row = train(tmp_path / "run.csv", "wrong-cell", steps=900, **LAKE)
    verdict = check(path)
    assert verdict.first_wrong_row == row
    assert verdict.cause == "wrong-cell" and not verdict.mistakes[0].alternatives


def test_no_cause_is_named_without_evidence(tmp_path):
    path, row = train(tmp_path / "run.csv", "unheard-of", steps=200)
    verdict = check(path, algo="q", alpha=0.5, gamma=0.9)
    assert (verdict.first_wrong_row, verdict.cause) == (row, None)


def test_other_numbers_than_those_given_are_stated(tmp_path):
    verdict = check(train(tmp_path / "run.csv", steps=200).path, alpha=0.9, gamma=0.5)
    assert verdict.cause == "other-alpha-or-gamma"
    assert "α 0.5, γ 0.9" in verdict.mistakes[0].formula


def test_a_log_with_all_its_digits_shows_a_slip_in_gammas_fourth(tmp_path):
    path = train(tmp_path / "run.csv", steps=200, gamma=0.9001).path
    assert not check(path, alpha=0.5, gamma=0.9).ok


def test_every_cause_that_fits_is_listed(tmp_path):
    verdict = check(train(tmp_path / "run.csv", "update-not-stored", steps=600, **LAKE).path)
    (mistake,) = verdict.mistakes
    names = {each.name for each in (mistake, *mistake.alternatives)}
    assert verdict.learned_nothing and names == {"update-not-stored", "last-update-skipped"}
    assert verdict.cause is None


def test_one_slip_is_blamed_on_one_row(tmp_path):
    # α 0.5, γ 0.5. Row 4 should give 0.875; rows 5 and 6 go on rightly from its 0.9.
    path = tmp_path / "log.csv"
    path.write_text(
        "s,a,r,sp,done,q\nA,x,0,B,0,0\nB,x,1,C,1,0.5\nB,x,1,C,1,0.75\nB,x,1,C,1,0.9\n"
        "A,x,0,B,0,0.225\nB,x,1,C,1,0.95\n"
    )
    verdict = check(path, alpha=0.5, gamma=0.5, init=0)
    assert (verdict.first_wrong_row, verdict.run.count(WRONG), verdict.cause) == (4, 1, None)


@pytest.mark.parametrize(
    ("target", "value", "names"),
    [
        (6.6, 4.3, []),
        (7, 4.5, ["gamma-dropped"]),
        (6.6, 5.3, ["old-value-not-subtracted"]),
        (3.9, None, ["worst-for-best"]),
        (None, 3.3, ["alpha-on-part-of-error"]),
        (99, 99, []),
    ],
)
def test_typed_answers_to_the_seminars_first_step_are_explained(target, value, names):
    step = Run("seminar").step()  # 2 + 0.5 × (3 + 0.9 × max(4, 1) − 2)
    assert [
        mistake.name for mistake in mistakes_explaining(step, target, value, 0.005, 0.9)
    ] == names
