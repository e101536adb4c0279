import tomllib

import numpy as np
import pytest

from qtui import Run
from qtui.engine.experiments import tuning
from qtui.engine.experiments.lives import LIFE_TIMES, LIVES, Life, Tuning, living, world_of
from qtui.engine.experiments.paper import PaperResult, optimal_steps, reproducing
from qtui.engine.experiments.tuning import ALPHAS, STORED, TAUS, as_toml, gentlest, stored_tunings
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.runs.jobs import finish


def test_probes_and_learning_steps_add_up_to_the_life_time():
    pairs = 296 * 4
    for init, probes in {"200": 0, "boundaries": pairs, "probed": 8 * pairs}.items():
        life = Life("paper-2", "other", init, 10_000)
        run = Run(world_of("paper-2", "other"), life.settings(None))
        assert run.snapshot().probes == life.probes == probes
        assert run.settings.anneal_steps == life.learning_steps == 10_000 - probes
    assert Life("paper-1", "stay", "probed", 300_000).probes == 270_000 // pairs * pairs


def test_a_score_is_that_of_the_run_with_the_same_settings():
    life = Life("paper-1", "stay", "boundaries", 10_000)
    run = Run(world_of("paper-1", "stay"), life.settings(Tuning(0.5, 3), seed=3))
    run.train(steps=10_000 - 1184)
    expected = expected_steps(run.world, greedy_policy(run.world, -run.q), 1000)
    assert finish(living(life, Tuning(0.5, 3), range(3, 4))) == [expected]


def test_the_stored_tunings_cover_every_life_from_the_shared_grid():
    stored = stored_tunings()
    assert list(stored) == LIVES
    assert all(alpha in ALPHAS and tau in TAUS for alpha, tau in stored.values())
    assert tomllib.loads(as_toml(stored)) == tomllib.loads(STORED.read_text("utf-8"))


@pytest.mark.exhaustive
def test_tuning_finds_a_stored_setting_again():
    life = Life("paper-2", "other", "boundaries", 10_000)
    assert finish(tuning.tuning([life])) == {life: stored_tunings()[life]}


def test_a_larger_alpha_must_win_by_more_than_a_standard_error():
    best = np.array([9.0, 11])  # a mean of 10, with a standard error of 1
    assert gentlest(np.array([best + 2, best + 0.9, best])) == 1
    assert gentlest(np.array([best + 2, best + 1.1, best])) == 2


def excess(world, slip_to, init, life_time):
    life = Life(world, slip_to, init, life_time)
    scores = finish(living(life, stored_tunings()[life], range(10)))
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


@pytest.mark.parametrize(
    ("worse_by", "verdict"), [(-50, "held"), (0, "undecided"), (3.5, "undecided"), (50, "failed")]
)
def test_one_bad_life_time_decides_never_worse(worse_by, verdict):
    """The margin here is 2.3 for one case, and 4.1 for twenty at once."""
    scores = {(life, tuned): np.full(10, 100.0) for life in LIVES for tuned in (False, True)}
    scores |= {case: np.full(10, 200.0) for case in scores if case[0].init == "200"}
    bad = Life("paper-2", "stay", "boundaries", 50_000)
    scores[bad, False] = 200 + worse_by + np.array([3.0, -3] * 5)
    claim = PaperResult(scores, {}).claims[4]
    assert claim.verdict == verdict and "paper-2, stay, life time 50,000" in claim.measure
