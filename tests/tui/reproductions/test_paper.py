import tomllib

import numpy as np
import pytest
from scipy import stats

from qtui import Run
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.runs.jobs import finish
from qtui.tui.reproductions.paper import (
    PaperResult,
    excess_curve,
    optimal_steps,
    reproducing,
)
from qtui.tui.reproductions.paper_cases import (
    ALPHAS,
    CASES,
    LIFE_TIMES,
    STORED,
    TAUS,
    Case,
    Tuning,
    as_toml,
    gentlest,
    stored_tunings,
    world_of,
)


def test_probes_and_learning_steps_add_up_to_the_life_time():
    pairs = 296 * 4
    for init, probes in {"200": 0, "boundaries": pairs, "probed": 8 * pairs}.items():
        case = Case("paper-2", "other", init, 10_000)
        run = Run(world_of("paper-2", "other"), case.settings(None))
        assert run.snapshot().probes == case.probes == probes
        assert run.settings.anneal_steps == case.learning_steps == 10_000 - probes
    assert Case("paper-1", "stay", "probed", 300_000).probes == 270_000 // pairs * pairs


def test_a_score_is_that_of_the_run_with_the_same_settings():
    case = Case("paper-1", "stay", "boundaries", 10_000)
    run = Run(world_of("paper-1", "stay"), case.settings(Tuning(0.5, 3), seed=3))
    run.train(steps=10_000 - 1184)
    expected = expected_steps(run.world, greedy_policy(run.world, -run.q), 1000)
    # The second tuning starts from the probes that were made for the first.
    assert finish(case.scoring([None, Tuning(0.5, 3)], range(3, 4)))[1] == [expected]


def test_the_stored_tunings_cover_every_life_from_the_shared_grid():
    stored = stored_tunings()
    assert list(stored) == CASES
    assert all(alpha in ALPHAS and tau in TAUS for alpha, tau in stored.values())
    assert tomllib.loads(as_toml(stored)) == tomllib.loads(STORED.read_text("utf-8"))


@pytest.mark.exhaustive
def test_tuning_finds_a_stored_setting_again():
    case = Case("paper-2", "other", "boundaries", 10_000)
    assert finish(case.tuning()) == stored_tunings()[case]


def test_a_larger_alpha_must_win_by_more_than_a_standard_error():
    best = np.array([9.0, 11])  # a mean of 10, with a standard error of 1
    assert gentlest(np.array([best + 2, best + 0.9, best])) == 1
    assert gentlest(np.array([best + 2, best + 1.1, best])) == 2


def excess(world, slip_to, init, life_time):
    case = Case(world, slip_to, init, life_time)
    scores = finish(case.scoring([stored_tunings()[case]], range(10)))
    return scores.mean() - optimal_steps(world, slip_to)


@pytest.mark.parametrize(
    "life_time",
    [pytest.param(n, marks=[pytest.mark.exhaustive] * (n > 20_000)) for n in LIFE_TIMES],
)
@pytest.mark.parametrize("slip_to", ["other", "stay"])
@pytest.mark.parametrize(("world", "share"), [("paper-1", 1), ("paper-2", 0.5)])
def test_probed_beats_the_papers_start_when_both_are_tuned(world, share, slip_to, life_time):
    ours, papers = (excess(world, slip_to, init, life_time) for init in ("probed", "boundaries"))
    assert 0 <= ours <= share * papers


@pytest.mark.exhaustive
def test_the_papers_speed_up_is_real():
    assert [claim.verdict for claim in finish(reproducing()).claims[:4]] == ["held"] * 4


def test_an_interval_allows_for_a_loop_that_its_seeds_missed():
    """One seed in a hundred loops, and doubles the mean. Most sets of 50 hold none."""
    rng = np.random.default_rng(0)
    excess = np.where(rng.random((400, 50)) < 0.01, 100.0, rng.gamma(4, 0.25, (400, 50)))
    truth = 0.01 * 100 + 0.99 * 1
    student = stats.ttest_1samp(excess, truth, axis=1).pvalue > 0.05
    lows, highs = excess_curve(np.zeros(len(excess)), excess.T).intervals()
    ours = (lows <= truth) & (truth <= highs)
    assert student.mean() < 0.5 and np.mean(ours) >= 0.95


@pytest.mark.parametrize(("excess", "verdict"), [(1, "held"), (9, "undecided"), (200, "failed")])
def test_one_bad_life_time_decides_never_worse(excess, verdict):
    def scores_of(case, excess):
        return optimal_steps(case.world, case.slip_to) + excess * np.array([0.9, 1.1] * 25)

    scores = {
        (case, tuned): scores_of(case, 10 if case.init == "200" else 0.5)
        for case in CASES
        for tuned in (False, True)
    }
    bad = Case("paper-2", "stay", "boundaries", 50_000)
    scores[bad, False] = scores_of(bad, excess)
    claim = PaperResult(scores, {}).claims[4]
    assert claim.verdict == verdict and "paper-2, stay, life time 50,000" in claim.measure
