import numpy as np
import pytest
from generated import grid_world, table_world

from qtui import Run, load_world, solve
from qtui.engine.planning.evaluation import greedy_policy
from qtui.engine.planning.solver import score_greedy
from qtui.engine.speedup.probed import denoised
from qtui.engine.speedup.probes import probe
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.world import Outcome


def starts_optimal(world, **options):
    run = Run(world, init="probed", **options)
    policy = greedy_policy(run.world, run.prelude.q)
    return score_greedy(run.world, policy, solve(run.world, run.settings.gamma)).optimal


def test_values_are_the_models_less_three_steps_for_a_worse_action():
    run = Run(grid_world(["S.G"]), init="probed")
    assert run.q[:2].tolist() == [[-3 - 3, -2, -3 - 3, -3 - 3], [-2 - 3, -1, -2 - 3, -3 - 3]]
    assert run.snapshot().probes == 2 * 4 * 8


@pytest.mark.parametrize("name", ["cliff", "dyna-maze", "windy", "seminar"])
def test_one_probe_solves_a_world_with_no_chance_in_it(name):
    assert starts_optimal(name, probes=1)


@pytest.mark.parametrize("name", ["four-by-three", "lake", "noisy-grid", "max-bias"])
def test_many_probes_solve_a_world_with_chance_in_it(name):
    assert starts_optimal(name, probes=10_000)


@pytest.mark.parametrize("gamma", [0, 0.9, 1])
@pytest.mark.parametrize("name", BUILT_IN)
def test_every_world_gets_finite_values_from_few_probes(name, gamma):
    for probes in (1, 2):
        run = Run(name, init="probed", probes=probes, gamma=gamma, seed=probes)
        assert np.isfinite(run.q[run.world.available]).all()


@pytest.mark.parametrize("name", ["noisy-grid", "max-bias"])
def test_lucky_rewards_seldom_lure_it(name):
    """From the plain means of eight probes, hardly any seed starts optimal in either world."""
    assert sum(starts_optimal(name, seed=seed) for seed in range(40)) > 20


def test_rewards_with_no_noise_are_left_alone():
    probes = probe(load_world("lake"), 8, np.random.default_rng(0))
    assert denoised(probes) is probes.rewards


def test_real_differences_between_noisy_rewards_are_kept():
    arms = {(0, arm): [Outcome(1, 1, 10 * arm, True, noise=1)] for arm in range(4)}
    probes = probe(table_world(arms), 100, np.random.default_rng(0))
    assert denoised(probes)[:, 0] == pytest.approx([0, 10, 20, 30], abs=0.5)


def test_a_state_with_no_way_out_gets_the_fallback_and_spoils_no_other():
    risky = [(0.5, 1, -1, False), (0.5, 2, -1, True)]
    run = Run(table_world({(0, 0): risky, (1, 0): [(1, 1, -1, False)]}), init="probed", probes=100)
    trapped = np.mean(run.prelude.probes.met("next_state")[0] == 1)
    assert run.q[:2, 0] == pytest.approx([-1 - 200 * trapped, -200])
    assert run.prelude.fallbacks[:2, 0].tolist() == [False, True]


def test_a_cycle_that_seems_to_gain_is_no_refusal():
    moves = {(0, 0): [(1, 0, 1, False)], (0, 1): [(1, 1, 5, True)]}
    run = Run(table_world(moves), init="probed")
    assert run.prelude.after(run.prelude.probes.count + 1).event.capped
    assert run.q[0, 1] == 5


def test_probes_count_as_updates_for_the_step_size(interpreted):
    assert Run("cliff", init="probed", probes=5).settings.alpha == 0.5 / 5
    assert Run("cliff", init="probed", alpha=0.3).settings.alpha == 0.3
    first = Run("cliff", init="probed", probes=5, alpha_decay=1).step()
    assert first.updates[0].alpha == pytest.approx(1 / 6)
