import json
from collections import Counter
from dataclasses import asdict

import numpy as np
import pytest
from world_facts import dynamics, fewest_steps, start_value

from qtui.engine.worlds.gym_worlds import TOY_TEXT
from qtui.engine.worlds.load import BUILT_IN, load_world


@pytest.mark.parametrize("name", [*BUILT_IN, *TOY_TEXT])
def test_every_world_keeps_the_contract(name):
    world = load_world(name)
    outcomes, acting = world.outcomes, world.available.any(axis=1)
    possible = outcomes["probability"] > 0
    assert outcomes["probability"].min() >= 0
    assert outcomes["probability"].sum(axis=2) == pytest.approx(1.0 * world.available, abs=1e-12)
    assert np.isfinite(outcomes["reward"]).all()
    assert outcomes["next_state"].max() < world.shape[0]
    assert acting[outcomes["next_state"][possible & ~outcomes["terminated"]]].all()
    assert world.starts.sum() == pytest.approx(1)
    assert acting[world.live].all()
    assert fewest_steps(world) > 0
    assert all(np.array_equal(world.available, later.available) for _, later in world.changes)
    assert len(set(world.action_names)) == world.shape[1]
    assert all(world.find_state(world.state_name(s)) == s for s in range(world.shape[0]))
    assert world.summary
    assert 0 < world.defaults["gamma"] <= 1
    json.dumps([dict(world.defaults), world.layout and asdict(world.layout)])
    if world.layout:
        assert world.layout.states.size == world.shape[0]


@pytest.mark.parametrize("name", [*BUILT_IN, *TOY_TEXT])
def test_every_world_can_start_anywhere(name):
    world = load_world(name, start="random")
    chances = world.starts[world.starts > 0]
    assert len(chances) > 1
    assert chances == pytest.approx(1 / len(chances))
    assert world.available[world.starts > 0].any(axis=1).all()


@pytest.mark.parametrize(
    ("name", "env_id", "options"),
    [
        ("cliff", "CliffWalking-v1", {}),
        ("cliff", "CliffWalkingSlippery-v1", {"slip": 2 / 3}),
        ("lake", "FrozenLake-v1", {}),
        ("lake-8x8", "FrozenLake8x8-v1", {}),
    ],
)
def test_the_cliff_and_the_lakes_are_gymnasiums(name, env_id, options):
    import gymnasium

    world, env = load_world(name, **options), gymnasium.make(env_id)
    assert world.starts == pytest.approx(env.unwrapped.initial_state_distrib)
    assert world.defaults.get("max_steps") == env.spec.max_episode_steps
    for state, action in np.argwhere(world.available):
        theirs = Counter()
        for probability, *outcome in env.unwrapped.P[state][action]:
            theirs[tuple(outcome)] += probability
        assert dynamics(world, state, action) == pytest.approx(theirs)


@pytest.mark.parametrize(("name", "steps"), [("windy", 15), ("cliff", 13), ("dyna-maze", 14)])
def test_shortest_ways_are_sutton_and_bartos(name, steps):
    assert fewest_steps(load_world(name)) == steps


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("four-by-three", pytest.approx(0.7453, abs=5e-5)),  # Russell and Norvig, figure 17.3
        ("noisy-grid", pytest.approx(5 * 0.95**4 - sum(0.95**k for k in range(4)))),
        ("dyna-maze", pytest.approx(0.95**13)),
        ("seminar", pytest.approx(3 + 0.9 * 2 + 0.81 * 4)),
        ("max-bias", 0),
    ],
)
def test_start_values(name, value):
    assert start_value(load_world(name)) == value


@pytest.mark.parametrize(
    ("name", "each", "certain"), [("paper-1", 160, 296 * 4 - 640), ("paper-2", 296, 0)]
)
def test_the_papers_worlds_have_its_sizes_and_success_rates(name, each, certain):
    world = load_world(name)
    assert world.state_count == 18 * 18 - (9 + 9 + 6 + 3) == 297
    meant = (world.outcomes["probability"] * (world.outcomes["slip"] == 0)).sum(axis=2)
    expected = Counter({0.2: each, 0.5: each, 0.75: each, 0.95: each, 1.0: certain})
    assert Counter(meant[world.available].tolist()) == expected
    assert (world.convert(world.outcomes["reward"][world.available]) == 1).all()
    assert np.count_nonzero(world.starts) == 296
