from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from generated import table_world
from scipy import stats

from qtui import Run

pytestmark = pytest.mark.usefixtures("interpreted")


def assert_drawn_at(drawn, chances):
    counts = Counter(drawn)
    assert counts.keys() == chances.keys()
    expected = [chance * len(drawn) for chance in chances.values()]
    assert stats.chisquare([counts[key] for key in chances], expected).pvalue > 1e-4


def steps_of(world, count, **options):
    return np.concatenate([part.steps.copy() for part in Run(world, **options).scan(0, count)])


def test_outcomes_are_drawn_at_their_probabilities():
    long, short = {1: 0.5, 2: 0.05, 3: 0.3, 4: 0.15}, {5: 0.25, 6: 0.75}
    lists = {
        (0, action): [(chance, 1, reward, True) for reward, chance in chances.items()]
        for action, chances in enumerate([long, short])
    }
    steps = steps_of(table_world(lists), 5000, epsilon=1)
    assert_drawn_at(steps["reward"][steps["action"] == 0].tolist(), long)
    assert_drawn_at(steps["reward"][steps["action"] == 1].tolist(), short)


def test_starts_are_drawn_at_their_probabilities():
    world = table_world({(state, 0): [(1, 5, 0, True)] for state in range(5)})
    world = replace(world, starts=np.array([0.1, 0, 0.5, 0.15, 0.25, 0]))
    assert_drawn_at(steps_of(world, 3000)["state"].tolist(), {0: 0.1, 2: 0.5, 3: 0.15, 4: 0.25})


def test_noisy_rewards_are_normal():
    rewards = steps_of(table_world({(0, 0): [(1, 1, -3, True, 2)]}), 2000)["reward"]
    assert stats.kstest(rewards, stats.norm(-3, 2).cdf).pvalue > 1e-4


def test_an_episode_that_terminates_at_its_limit_is_not_truncated():
    world = table_world({(0, 0): [(1, 1, 0)], (1, 0): [(1, 2, 0, True)]})
    ends = [steps_of(world, 2, max_steps=n)[["terminated", "truncated"]].tolist() for n in (1, 2)]
    assert ends == [[(False, True), (False, True)], [(False, False), (True, False)]]
