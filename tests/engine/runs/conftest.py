from itertools import count

import pytest

from qtui.engine.runs.pace import SLICE_SECONDS


@pytest.fixture(autouse=True)
def _always_interpreted(interpreted):
    """These tests are about history, and a compile would only slow them down."""


@pytest.fixture
def few_checkpoints(monkeypatch):
    """Make short runs pin and thin their checkpoints as long ones do."""
    for module in ("history", "run"):
        monkeypatch.setattr(f"qtui.engine.runs.{module}.CLOSEST", 8)
    monkeypatch.setattr("qtui.engine.runs.checkpoints.MOST", 4)
    monkeypatch.setattr("qtui.engine.runs.run.RECENT", 4)
    clock = count(0, 1.5 * SLICE_SECONDS)  # every slice seems about right, so keeps its size
    monkeypatch.setattr("qtui.engine.runs.pace.perf_counter", clock.__next__)
