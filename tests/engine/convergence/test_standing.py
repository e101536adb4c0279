import math

import numpy as np
import pytest
from generated import grid_world

from qtui.engine.convergence.reasons import Reason
from qtui.engine.convergence.standing import Trend, Verdict, standing
from qtui.engine.planning.solver import solve
from qtui.engine.runs.interventions import Change
from qtui.engine.runs.run import Run
from qtui.engine.worlds.load import load_world

SLIPPERY = grid_world(["S.G"], slip=0.4)


def after(steps, world, **options):
    (run := Run(world, **options)).train(steps=steps)
    return standing(run.snapshot(), Trend())


def test_optimal_from_the_start_is_told_apart_from_everywhere_and_from_converged():
    cliff = load_world("cliff")
    best = np.nan_to_num(solve(cliff).q, neginf=0)
    assert after(0, cliff, q=best).verdict == Verdict.CONVERGED
    assert after(0, cliff, q=best - 5).verdict == Verdict.OPTIMAL_EVERYWHERE

    best[0, cliff.find_action("up")] = 0  # in the far corner, off the route
    found = after(0, cliff, q=best)
    assert (found.verdict, found.known, found.choices) == (Verdict.OPTIMAL_FROM_START, 36, 37)


def test_the_distance_is_the_root_mean_square_error():
    # Q* is −1 for right and −2 for the three moves that stay put.
    assert after(0, grid_world(["SG"])).points[-1].distance == math.sqrt(13 / 4)


def test_a_tie_with_a_wrong_move_is_not_knowing_the_best_one():
    found = after(0, "cliff")
    assert (found.verdict, found.known) == (Verdict.NOT_STARTED, 0)


def test_a_policy_that_goes_round_for_ever_is_not_optimal_though_each_move_is():
    world = grid_world(["S.G"], step_reward=0, goal_reward=1)
    found = after(0, world, q=np.tile([2.0, 1, 1, 1], (3, 1)))
    assert found.verdict == Verdict.NOT_STARTED and found.greedy.value == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_constant_alpha_is_blamed_and_a_decaying_one_mends_it(seed):
    options = {"epsilon": 1, "seed": seed}
    constant = after(4000, SLIPPERY, alpha=0.5, **options)
    decaying = after(4000, SLIPPERY, alpha_decay=0.7, **options)
    assert constant.reasons == [Reason.CONSTANT_ALPHA]
    assert Reason.CONSTANT_ALPHA not in decaying.reasons
    lately = [np.mean([p.distance for p in each.points[-30:]]) for each in (constant, decaying)]
    assert lately[1] < lately[0] / 2


def test_the_default_maze_is_said_not_to_settle():
    assert after(3000, "maze").reasons[0] == Reason.CONSTANT_ALPHA


def test_a_constant_alpha_is_not_blamed_without_chance_or_where_outcomes_are_averaged():
    assert after(2000, grid_world(["S.G"]), alpha=0.5, epsilon=1).verdict == Verdict.CONVERGED
    sweeping = after(500, SLIPPERY, algo="prioritized-sweeping", alpha=1, epsilon=1)
    assert Reason.CONSTANT_ALPHA not in sweeping.reasons


@pytest.mark.parametrize("algo", ["sarsa", "expected-sarsa"])
def test_an_on_policy_rule_is_said_not_to_aim_at_the_optimum(algo):
    world = grid_world(["S.G"])
    assert after(2000, world, algo=algo, epsilon=0.5).reasons == [Reason.ON_POLICY]
    assert after(4000, world, algo="q", epsilon=0.5).verdict == Verdict.CONVERGED
    assert Reason.ON_POLICY not in after(2000, world, algo=algo, epsilon=0).reasons


def test_with_nothing_to_choose_no_policy_is_praised_or_blamed():
    found = after(2000, "random-walk", algo="monte-carlo")
    assert found.verdict != Verdict.OPTIMAL_EVERYWHERE and Reason.ON_POLICY not in found.reasons


def test_a_learner_that_never_explores_stalls_on_the_first_route_it_finds():
    world = grid_world(["S.G"])
    q = np.full(world.shape, -9.0)
    q[:, world.find_action("right")] = 0
    found = after(500, world, q=q, epsilon=0)
    assert found.is_flat and found.reasons == [Reason.NO_EXPLORATION]
    assert after(500, world, q=q, epsilon=1e-9).reasons == [Reason.NEVER_TRIED]


def test_a_tiny_alpha_is_slow_but_has_not_stalled():
    found = after(3000, "cliff", alpha=0.001)
    assert (found.verdict, found.reasons) == (Verdict.SLOW, [Reason.SELDOM_TRIED])


def test_until_a_reward_is_met_nothing_moves():
    world = grid_world(["S" + "." * 12 + "G"], step_reward=0, goal_reward=1)
    found = after(600, world, gamma=0.9, max_steps=5)
    assert (found.verdict, found.reasons) == (Verdict.STALLED, [Reason.NO_REWARD])


def test_a_bonus_is_blamed_only_if_there_is_one():
    world, options = grid_world(["S.G"]), {"algo": "dyna-q-plus", "alpha": 1, "epsilon": 0.5}
    assert after(500, world, kappa=0.1, **options).reasons == [Reason.BONUS]
    assert after(500, world, kappa=0, **options).verdict == Verdict.CONVERGED


def test_divergence():
    options = {"algo": "sarsa-lambda", "traces": "accumulating", "lambda_": 1, "alpha": 1}
    assert after(1500, "cliff", **options).verdict == Verdict.DIVERGED


def test_a_change_by_hand_earns_the_run_a_fresh_start():
    (run := Run(SLIPPERY, alpha=0.5, epsilon=1)).train(steps=2000)
    run.intervene(Change(2000, "gamma", 0.5))
    found = standing(run.snapshot(), Trend())
    assert not found.is_flat and not found.reasons and found.target.solution.gamma == 0.5


def test_chance_dips_of_a_flat_curve_are_not_taken_for_progress():
    run, trend, verdicts = Run("random-walk"), Trend(), []
    for step in range(3000, 6000, 300):
        run.goto(step)
        verdicts.append(standing(run.snapshot(), trend).verdict)
    assert verdicts.count(Verdict.STALLED) >= 9
