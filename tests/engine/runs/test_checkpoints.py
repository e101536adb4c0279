import numpy as np
import pytest

from qtui import Run
from qtui.engine.runs import checkpoints
from qtui.engine.runs.checkpoints import CLOSEST, MOST, Checkpoints, size_of


def filled(state, steps, pin_every=7):
    kept = Checkpoints(state, size_of(state), CLOSEST)
    for index, step in enumerate(steps):
        kept.offer(step, state.copy)
        if index % pin_every == 0:
            kept.pin(step + 1, state.copy)
        assert sum(map(size_of, [state] * len(kept.states))) <= checkpoints.BUDGET_BYTES
    return kept


@pytest.mark.parametrize(("values", "room"), [(100, 100), (1000, 10), (2500, 4)])
def test_memory_stays_within_budget_and_gaps_stay_even(monkeypatch, values, room):
    monkeypatch.setattr(checkpoints, "BUDGET_BYTES", 80_000)
    kept = filled({"q": np.zeros(values)}, range(10**5, 10**8, 10**5))
    assert kept.steps[0] == 0 and kept.steps == sorted(kept.states)
    assert np.diff([*kept.steps, 10**8]).max() <= 4 * 10**8 / room


def test_small_tables_keep_a_bounded_number_too():
    kept = filled({"q": np.zeros(1)}, range(CLOSEST, 1500 * CLOSEST, CLOSEST), pin_every=500)
    assert MOST / 2 <= len(kept.steps) <= MOST


def test_a_checkpoint_is_a_copy():
    (run := Run("cliff")).train(steps=2 * CLOSEST)
    states = run.history.checkpoints.states
    assert [each["visits"].sum() for each in states.values()] == list(states) != [0]
