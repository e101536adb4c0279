import numpy as np
import pytest

from qtui import Run
from qtui.engine.learning.episodes import BUCKETS, LATEST, empty_log, log_episode


@pytest.mark.parametrize("count", [0, 1, BUCKETS, BUCKETS + 1, LATEST + 1, 5003])
def test_the_bounded_log_agrees_with_a_plain_list(count):
    episodes, log = np.random.default_rng(0).integers(1, 99, (count, 2)), empty_log()
    for index, (total, steps) in enumerate(episodes):
        log_episode(log, index, total, steps)
    sizes, means = log.curve(count)
    assert sizes.sum() == count and min(count, BUCKETS // 2) <= len(sizes) <= BUCKETS
    ends = sizes.cumsum()
    groups = [
        episodes[end - size : end].mean(axis=0) for size, end in zip(sizes, ends, strict=True)
    ]
    np.testing.assert_allclose(means, np.reshape(groups, (-1, 2)))
    np.testing.assert_array_equal(log.last(10**6, count), episodes[-LATEST:])
    np.testing.assert_array_equal(log.last(3, count), episodes[-3:])


def test_a_run_logs_each_episodes_undiscounted_return_and_length(rough, interpreted):
    run, episodes = Run(rough), np.zeros((30, 2))
    for step in run.events(episodes=30):
        episodes[step.episode - 1] += step.reward, 1
    np.testing.assert_allclose(run.snapshot().episodes.latest, episodes)
