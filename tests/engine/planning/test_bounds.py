import numpy as np
import pytest

from qtui.engine.planning.model import model_of
from qtui.engine.planning.optimum import error_bound
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.load import load_world


@pytest.mark.parametrize(
    ("name", "gamma"),
    [("maze", 1), ("four-by-three", 1), ("maze", 0.9), ("lake", 0.9), ("seminar", 0.9)],
)
@pytest.mark.parametrize("factor", [1 - 1e-6, 1 + 1e-6])
def test_the_bound_covers_values_spoiled_on_purpose(name, gamma, factor):
    """Scaled values nearly satisfy Bellman's equation, so the residual alone would miss this."""
    world = load_world(name)
    model, true = model_of(world), solve(world, gamma).values
    bound = error_bound(model, gamma, true * factor, model.backup(true * factor, gamma))
    error = np.abs(true * factor - true).max()
    assert error <= bound < 1000 * error
