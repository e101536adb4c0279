"""Planning as a timeline, on Sutton and Barto's example 4.1, whose sweeps have 14 backups."""

import random

import numpy as np
import pytest

from qtui import InputError, Run, load_world
from qtui.engine.learning.settings import settings_for
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.jobs import finish
from qtui.engine.runs.planning import Planning

GRID = load_world("four-by-four")


def planning(algo="policy-evaluation", **options):
    return Planning(GRID, settings_for(GRID, {"algo": algo, **options}))


def textbook(in_place):
    """V after each backup of the random policy, as the book's pseudocode has it."""
    values = np.zeros((4, 4))
    while True:
        read = values if in_place else values.copy()
        for row, column in list(np.ndindex(4, 4))[1:-1]:
            rows, columns = np.clip([[row - 1, row + 1], [column - 1, column + 1]], 0, 3)
            values[row, column] = -1 + (read[rows, column].sum() + read[row, columns].sum()) / 4
            yield values.ravel().copy()


@pytest.mark.parametrize("arrays", ["two-arrays", "in-place"])
def test_any_step_in_any_order_shows_the_textbooks_values(arrays, monkeypatch):
    monkeypatch.setattr("qtui.engine.runs.checkpoints.MOST", 3)
    timeline, steps = planning(sweep=arrays), range(1, 400)
    expected = dict(zip(steps, textbook(arrays == "in-place"), strict=False))
    for step in random.Random(0).sample(steps, 120):
        finish(timeline.seek(step))
        now = timeline.snapshot()
        assert now.plan.values == pytest.approx(expected[step])
        assert (now.episode, now.state) == ((step - 1) // 14 + 1, (step - 1) % 14 + 1)
    assert len(timeline.landmarks) <= 3


def test_it_ends_where_the_values_settle():
    timeline = planning()
    assert finish(timeline.episode_end(3)) == 42
    assert finish(timeline.episode_end(500)) == finish(timeline.settling()) == 173 * 14
    finish(timeline.seek(10**9))
    assert timeline.position == timeline.end == 173 * 14


def test_breakpoints_find_a_backup_forwards_and_back():
    timeline = planning("value-iteration")
    condition = parse_condition("v_after == -3 and change != 0", GRID, plans=True)
    assert finish(search.advance(timeline, 10**9, [condition])).step == 2 * 14 + 3  # (0,3)
    finish(timeline.seek(10**9))
    assert finish(search.previous_hit(timeline, [condition])).step == 2 * 14 + 12  # (3,0)


def test_a_condition_on_what_planning_has_not_is_refused():
    with pytest.raises(InputError, match=r"unknown name 'reward'.*v_after"):
        parse_condition("reward < 0", GRID, plans=True)


def test_a_values_history_is_its_backups():
    writes = finish(search.writes(planning(), 1, 0, until=42, count=9))
    assert [(w.step, w.update.q_after) for w in writes] == [(1, -1), (15, -1.75), (29, -2.4375)]


def test_a_run_that_must_learn_says_where_planning_is_shown():
    with pytest.raises(InputError, match=r"value-iteration plans.*qtui trace.*qtui solve"):
        Run(GRID, algo="value-iteration")
