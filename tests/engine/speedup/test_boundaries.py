"""Speedup Q-learning's boundaries and initial values."""

import math

import numpy as np
import pytest
from generated import grid_world, table_world, worlds
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from qtui import InputError, Run, load_world
from qtui.engine.speedup.probes import STRANDED

pytestmark = pytest.mark.usefixtures("interpreted")


def naive_model(run):
    """Next(s,a), as a viewer of the probes would note it down."""
    probes = (run.prelude.after(tick + 1).event for tick in range(run.prelude.probes.count))
    return {(probe.state, probe.action): probe for probe in probes}


def moves_to_goal(run):
    """SciPy's shortest paths, to an extra node that stands for ending in a goal."""
    end = run.world.shape[0]
    graph = np.zeros((end + 1, end + 1))
    for probe in naive_model(run).values():
        if not probe.terminated:
            graph[probe.next_state, probe.state] = 1
        elif run.world.goals[probe.next_state]:
            graph[end, probe.state] = 1
    return shortest_path(graph, indices=end, unweighted=True)[:end]


def check_boundaries(run):
    moves = moves_to_goal(run)[run.world.live]
    found = run.prelude.boundaries[run.world.live]
    assert found.tolist() == np.where(np.isinf(moves), STRANDED, moves).tolist()
    assert run.prelude.stranded == np.isinf(moves).sum()


@given(worlds(most_states=9), st.integers(0, 99))
def test_boundaries_are_shortest_paths_in_generated_tables(world, seed):
    assume(world.goals.any())
    check_boundaries(Run(world, init="boundaries", seed=seed))


@given(st.text("....#HC", min_size=20, max_size=20), st.sampled_from([0, 0.3, 0.8]))
def test_boundaries_are_shortest_paths_in_generated_grids(cells, slip):
    rows = ["S...G", *(cells[at : at + 5] for at in range(0, 20, 5))]
    check_boundaries(Run(grid_world(rows, slip=slip), init="boundaries"))


@given(worlds(most_states=7), st.sampled_from([1, 0.9]))
def test_initial_values_in_general(world, gamma):
    assume(world.goals.any())
    run = Run(world, init="boundaries", gamma=gamma, fallback_steps=3)
    model, k = naive_model(run), moves_to_goal(run)

    def inward(probe):
        if probe.terminated:
            return world.goals[probe.next_state]
        return k[probe.next_state] == k[probe.state] - 1 < math.inf

    def value(probe):
        onward = [p for p in model.values() if p.state == probe.next_state and inward(p)]
        return probe.reward + (0 if probe.terminated else gamma * max(map(value, onward)))

    steps = max(3, 2 * int(k[np.isfinite(k)].max(initial=0)))
    median = np.median([probe.reward for probe in model.values()])
    fallback = sum(median * gamma**step for step in range(steps)) if median <= 0 else 0
    expected = {pair: value(probe) if inward(probe) else fallback for pair, probe in model.items()}
    assert {pair: run.q[pair] for pair in model} == pytest.approx(expected)


@pytest.mark.parametrize("name", ["paper-1", "paper-2"])
def test_the_papers_worlds_start_from_k_and_200(name):
    run = Run(name)
    model, k, q = naive_model(run), moves_to_goal(run), run.q
    k[run.world.goals] = 0
    assert len(model) == 296 * 4
    for (state, action), probe in model.items():
        nearer = k[probe.next_state] == k[state] - 1 < math.inf
        assert q[state, action] == (k[state] if nearer else 200)


@pytest.mark.parametrize(("name", "steps"), [("cliff", 13), ("dyna-maze", 14), ("windy", 15)])
def test_without_slips_the_start_is_optimal_at_once(name, steps):
    run = Run(name, init="boundaries", epsilon=0)
    run.train(episodes=1)
    assert run.steps == steps


def test_a_hole_is_no_goal():
    run = Run(grid_world(["HS..G"]), init="boundaries")
    assert run.prelude.boundaries[1:].tolist() == [3, 2, 1, 0]


def test_a_world_with_no_goal_refuses_this_start():
    with pytest.raises(InputError, match="has no goal"):
        Run(table_world({(0, 0): [(1, 0, -1)]}), init="boundaries")


RARELY = 1e-12


@pytest.mark.parametrize(
    ("last", "trouble"),
    [
        ([(1, 2, -1, True)], "the start is stranded"),
        ([(1 - RARELY, 1, -1), (RARELY, 2, -1, True)], "no probe reached a goal"),
    ],
)
def test_a_stranded_start_is_reported_and_keeps_the_fallback(last, trouble):
    world = table_world({(0, 0): [(1 - RARELY, 0, -1), (RARELY, 1, -1)], (1, 0): last})
    run = Run(world, init="boundaries")
    assert (run.prelude.trouble, run.q[0, 0]) == (trouble, -200)


def test_the_lakes_start_is_stranded_for_about_70_percent_of_seeds():
    lake = load_world("lake")
    troubles = [Run(lake, init="boundaries", seed=seed).prelude.trouble for seed in range(300)]
    assert np.mean([trouble is not None for trouble in troubles]) == pytest.approx(0.7, abs=0.1)


def test_the_maze_opens_on_steps_worth_watching():
    run = Run("maze")
    steps = list(run.events(steps=20))
    assert run.prelude.stranded == 0
    assert steps[0].q_after != steps[0].q_before
    assert any(step.explored for step in steps[:5])
    assert any(step.slip for step in steps[:10])
    assert any(step.terminated for step in steps)
    assert sum(step.updates[0].td_error == 0 for step in steps) <= 6
