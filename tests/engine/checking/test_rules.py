import numpy as np
import pytest

from qtui.engine.checking.rules import discounted, latest_equal, traces, visit_counts
from qtui.engine.checking.run import Working
from qtui.engine.logs.log import Log, Updates

ROWS = np.arange(5)
STATES, ZEROS = np.array([0, 1, 0, 1, 0]), np.zeros(5, int)
LOG = Log(
    np.array([0, 0, 0, 1, 1]),
    STATES,
    ZEROS,
    np.array([1.0, 2, 4, 8, 16]),
    1 - STATES,
    source="",
    states=("A", "B"),
    actions=("go",),
    updates=Updates(ROWS, ZEROS, ZEROS),
)


def test_rewards_are_discounted_over_each_span():
    sums = discounted(LOG, np.array([0, 1, 4]), np.array([3, 4, 1]), 0.5)
    assert sums.tolist() == [3, 8, 16]


def test_the_latest_visit_may_be_none():
    assert latest_equal(STATES, ZEROS + 1, ROWS).tolist() == [-1, 1, 1, 3, 3]
    assert visit_counts(STATES).tolist() == [1, 1, 2, 2, 3]


def test_a_trace_fades_piles_up_and_ends_with_its_episode():
    replacing, accumulating = traces(LOG, 0.5)
    assert replacing.tolist() == [1, 0.5, 1, 0, 1]
    assert accumulating.tolist() == [1, 0.5, 1.25, 0, 1]


def test_the_working_of_the_seminars_first_update():
    assert Working(np.full(1, 2.0), 3.0, 0.9, 4.0, 0.5).expected == pytest.approx([4.3])
