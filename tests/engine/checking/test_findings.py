import pytest
from student_loops import train

from qtui import check, load_world, solve

LAKE = {"world": "FrozenLake-v1", "is_slippery": False, "limit": 30}
LOOPS = {
    "ties-broken-alike": LAKE,
    "epsilon-inverted": {"steps": 2500},
    "worst-action-chosen": {},
    "next-action-drawn-twice": {"algo": "sarsa"},
    "episode-goes-on": LAKE,
    "values-forgotten": {},
}


def names(verdict):
    return [finding.name for finding in verdict.findings]


@pytest.mark.parametrize("columns", [None, "episode s a r sp terminated truncated q_old q_new"])
@pytest.mark.parametrize("name", LOOPS)
def test_right_updates_that_do_not_learn_are_findings(tmp_path, name, columns):
    options = {"steps": 600, "columns": columns} | LOOPS[name]
    verdict = check(train(tmp_path / "run.csv", name, **options).path)
    assert verdict.first_wrong_row is None
    assert set(names(verdict)) - {"goal-never-reached"} == {name}


def test_a_table_that_never_changed_is_not_ok(tmp_path):
    options = LAKE | {"steps": 900, "epsilon": lambda episode: 0.7**episode}
    verdict = check(train(tmp_path / "run.csv", "ties-broken-alike", **options).path)
    assert (verdict.ok, verdict.learned_nothing, verdict.first_wrong_row) == (False, True, None)
    assert names(verdict) == [
        "ties-broken-alike",
        "epsilon-gone-before-reward",
        "goal-never-reached",
    ]


def test_the_optimal_policy_on_the_lake_succeeds_74_percent_of_the_time(tmp_path):
    best = solve(load_world("FrozenLake-v1"), 0.99).q.clip(0)
    options = {"world": "FrozenLake-v1", "limit": 100, "gamma": 0.99, "alpha": 1e-4}
    found = check(train(tmp_path / "run.csv", init=best, epsilon=0.5, **options).path).policy
    assert found.best_success_rate == pytest.approx(0.74419, abs=1e-5)
    assert found.best_value == pytest.approx(0.54202593) and found.is_optimal


def test_the_best_return_is_worked_out_at_the_loops_own_gamma(tmp_path):
    path = train(tmp_path / "run.csv", steps=200, gamma=0.5).path
    best = check(path).policy.best_value
    assert best == pytest.approx(-sum(0.5**step for step in range(13)))  # along the cliff's edge


def test_a_log_from_another_world_is_not_judged_by_this_one(tmp_path):
    verdict = check(train(tmp_path / "run.csv", steps=100, **LAKE).path, "cliff")
    assert verdict.policy is None and "cannot happen in cliff" in verdict.notes[-1]
