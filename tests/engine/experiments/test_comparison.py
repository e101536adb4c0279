from dataclasses import replace

import numpy as np
import pytest
from exact import policy_values
from generated import grid_world, table_world

from qtui import InputError, Run, compare, load_world
from qtui.engine.experiments import many_runs
from qtui.engine.experiments.comparison import comparing
from qtui.engine.experiments.plan import MEASURES, planned
from qtui.engine.experiments.variants import variants_of
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.rules import RULES
from qtui.engine.planning.evaluation import greedy_policy
from qtui.engine.runs.jobs import finish


def trials_of(world, options, **sizes):
    trials = []
    comparison = finish(comparing(planned(variants_of(world, options), **sizes), 2, trials.append))
    return comparison, trials


def test_cliff_returns_match_the_reference_figures():
    """Means of 5,000 simulated runs, with the tolerance for 100."""
    early = [(-71.2, 3), (-80.7, 3), (-56.3, 1.5)]
    late = [(-27.7, 1.5), (-49.8, 1.5), (-21.0, 0.5)]
    results = compare("cliff", algo="sarsa,q,expected-sarsa", seeds=100, episodes=500).results
    for result, (first, slack), (rest, less_slack) in zip(results, early, late, strict=True):
        curve = result.curves["return"]
        assert curve.means[curve.x <= 100].mean() == pytest.approx(first, abs=slack)
        assert curve.means[curve.x > 100].mean() == pytest.approx(rest, abs=less_slack)
    assert results[1].optimum == -13 and results[1].optimal == 100


def test_dyna_maze_needs_the_published_number_of_episodes():
    """Sutton and Barto, example 8.1: about 25, about 5, and 3."""
    results = compare("dyna-maze", algo="dyna-q", planning_steps="0,5,50", seeds=30, episodes=50)
    none, few, many = (1 + np.argmax(r.curves["steps"].means < 25) for r in results.results)
    assert 21 <= none <= 29 and 4 <= few <= 6 and many == 3


@pytest.fixture(params=["plain", "compiled"])
def mode(request, monkeypatch):
    """Compiled, one learner serves seed after seed."""
    monkeypatch.setattr("qtui.engine.experiments.plan.FEWEST_BATCHES", 1)
    compiles = request.param == "compiled"
    monkeypatch.setattr(many_runs, "pays_off", lambda *_: compiles)
    if not compiles:
        monkeypatch.setattr("qtui.engine.learning.learner._compilations", {})


def final_tables(variant, seeds, **length):
    ((unit, count),) = length.items()
    stops = many_runs.stops_at(np.array([count]), unit[:-1], variant.world, tables=count)
    runs = many_runs.ManyRuns(variant.world, variant.settings, stops, lambda _, tables: tables)
    return finish(runs.learning(seeds)).tables[:, 0]


def assert_is_its_run(trial, **length):
    run = Run(trial.variant.world, trial.variant.settings_of(trial.seed))
    ended = np.zeros((0, 2))
    earned = steps = 0
    for event in run.events(**length):
        earned, steps = earned + event.reward, steps + 1
        if event.terminated or event.truncated:
            ended, earned, steps = np.vstack([ended, [earned, steps]]), 0, 0
    np.testing.assert_array_equal(
        np.column_stack([trial.episodes["return"], trial.episodes["steps"]]), ended
    )
    _, q = final_tables(trial.variant, range(trial.seed - 1, trial.seed + 1), **length)
    np.testing.assert_array_equal(np.where(run.world.available, q, np.nan), run.q)


@pytest.mark.parametrize("init", ["0", "boundaries", "probed"])
def test_a_seed_is_bit_for_bit_the_run_with_that_seed(init, mode):
    options = {"algo": "sarsa", "init": init, "start": "random", "alpha_decay": 0.6}
    _, trials = trials_of("maze", options, seeds=4, seed=5, episodes=12, measure=MEASURES)
    assert [trial.seed for trial in trials] == [5, 6, 7, 8]
    assert_is_its_run(trials[-1], episodes=12)


@pytest.mark.parametrize("algo", RULES)
def test_every_rule_starts_each_seed_afresh(algo, monkeypatch):
    """In plain Python, as if it were compiled: a compile for each rule would take a minute."""
    monkeypatch.setattr("qtui.engine.experiments.plan.FEWEST_BATCHES", 1)
    monkeypatch.setattr(Learner, "machine_code", property(lambda it: it.loop_around(it.plain_step)))
    _, trials = trials_of("maze", {"algo": algo}, seeds=2, steps=150)
    assert_is_its_run(trials[1], steps=150)


def test_a_seed_follows_a_world_that_changes():
    options = {"planning_steps": 2}
    comparison, trials = trials_of("blocking-maze", options, seeds=2, steps=1500)
    assert_is_its_run(trials[1], steps=1500)
    assert comparison.results[0].optimum == pytest.approx(0.95**15)
    assert compare("blocking-maze", seeds=2, steps=900).results[0].optimum == pytest.approx(0.95**9)


def test_the_error_is_the_distance_from_the_exact_values(mode):
    comparison, trials = trials_of("random-walk", {}, seeds=3, episodes=20, measure="error")
    run, errors = Run("random-walk", seed=2), []
    for _ in range(20):
        run.train(episodes=1)
        errors.append(np.sqrt(np.mean((run.q[1:6, 0] - np.arange(1, 6) / 6) ** 2)))
    assert trials[2].episodes["error"] == pytest.approx(errors)
    means = np.mean([trial.episodes["error"] for trial in trials], axis=0)
    assert comparison.results[0].curves["error"].means == pytest.approx(means)


def test_the_reward_so_far_counts_an_unfinished_episode():
    options = {"init": "boundaries", "epsilon": 0, "measure": "cumulative"}
    (result,) = compare(grid_world(["S..G"]), seeds=2, steps=10, **options).results
    assert result.curves["cumulative"].means.tolist() == list(range(-1, -11, -1))


def test_threads_change_nothing():
    one, three = (compare("maze", seeds=70, episodes=40, threads=n).results[0] for n in (1, 3))
    for measure, curve in one.curves.items():
        np.testing.assert_array_equal(curve.means, three.curves[measure].means)
        np.testing.assert_array_equal(curve.margins, three.curves[measure].margins)
        np.testing.assert_array_equal(one.final[measure], three.final[measure])


def test_curves_and_scores_are_means_of_the_episodes():
    comparison, trials = trials_of("maze", {}, seeds=40, episodes=200)
    result, returns = (
        comparison.results[0],
        np.array([trial.episodes["return"] for trial in trials]),
    )
    assert result.curves["return"].means == pytest.approx(returns.reshape(40, 100, 2).mean((0, 2)))
    assert result.curves["return"].x[:2].tolist() == [1.5, 3.5]
    assert result.overall["return"] == pytest.approx(returns.mean(axis=1))
    assert result.final["return"] == pytest.approx(returns[:, -40:].mean(axis=1))


def test_a_run_longer_than_any_buffer_loses_no_episode():
    comparison, (_, trial) = trials_of("maze", {}, seeds=2, episodes=70_000)
    run = Run("maze", seed=1)
    run.train(episodes=70_000)
    assert len(trial.episodes["steps"]) == 70_000 and trial.episodes["steps"].sum() == run.steps
    assert comparison.results[0].final["steps"][1] == pytest.approx(
        trial.episodes["steps"][-14_000:].mean()
    )


def test_by_steps_an_episode_counts_where_it_ends():
    world = grid_world(["S..G"])
    (result,) = compare(world, init="boundaries", epsilon=0, seeds=2, steps=10).results
    np.testing.assert_array_equal(
        result.curves["return"].means, [np.nan, np.nan, -3] * 3 + [np.nan]
    )
    assert result.curves["return"].left_out[:3].tolist() == [2, 2, 0]


def test_a_greedy_return_weighs_each_start_by_its_chance():
    world = table_world({(0, 0): [(1, 2, 4, True)], (1, 0): [(1, 2, 8, True)]})
    world = replace(world, starts=np.array([0.25, 0.75, 0]))
    (result,) = compare(world, seeds=2, episodes=1).results
    assert result.final["greedy"].tolist() == [7, 7]


def test_greedy_returns_agree_with_a_linear_solve():
    comparison, trials = trials_of("lake", {"start": "random"}, seeds=37, episodes=200)
    world = trials[0].variant.world
    tables = final_tables(trials[0].variant, range(37), episodes=200)
    values = [policy_values(world, greedy_policy(world, q), 0.99) for q in tables]
    expected = np.array(values, float) @ world.starts
    assert comparison.results[0].final["greedy"] == pytest.approx(expected)


def test_a_greedy_policy_that_loops_is_counted_apart():
    (result,) = compare("cliff", seeds=20, episodes=5).results
    assert result.estimate("greedy").left_out == np.isneginf(result.final["greedy"]).sum() > 0


def test_a_cost_world_is_compared_in_costs(tmp_path):
    world = load_world("paper-1", start="2,13")
    np.savetxt(tmp_path / "q.csv", np.full(world.shape, 9.0), delimiter=",")
    options = {"explore": "epsilon", "init": [str(tmp_path / "q.csv"), "9"]}
    comparison, (from_file, from_number) = trials_of(world, options, seeds=1, episodes=3)
    np.testing.assert_array_equal(from_file.episodes["return"], from_file.episodes["steps"])
    tables = (final_tables(each.variant, range(1), episodes=3) for each in (from_file, from_number))
    np.testing.assert_array_equal(*tables)
    assert comparison.results[0].optimum > 2


def test_a_world_with_no_optimum_can_still_be_compared():
    (result,) = compare("cliff", step_reward=1, max_steps=20, seeds=2, episodes=50).results
    assert np.isnan(result.optimum) and result.estimate().count == 2


def test_overflow_is_reported():
    forever = [(1.0, 0, 1e308, False)]
    world = table_world({(0, action): forever for action in range(4)})
    with pytest.warns(UserWarning, match="values diverged in 2 of 2 seeds"):
        (result,) = compare(world, alpha=1, max_steps=50, seeds=2, episodes=2).results
    assert result.diverged == [0, 1] and result.estimate().left_out == 2


def test_an_endless_episode_is_given_up_and_its_seed_is_named():
    with pytest.raises(InputError, match="Q-learning, seed 0: episode 1 has not ended"):
        compare("cliff", epsilon=0, step_reward=1, seeds=4)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"seeds": 0}, "--seeds: must be a whole number from 1 to"),
        ({"seeds": 10**12}, "runs are more than the limit"),
        ({"episodes": 0}, "--episodes: must be a whole number from 1 to"),
        ({"episodes": 5, "steps": 5}, "not both"),
        ({"threads": 0}, "--threads"),
    ],
)
def test_sizes_are_refused_at_once(sizes, message):
    with pytest.raises(InputError, match=message):
        compare("cliff", **sizes)
