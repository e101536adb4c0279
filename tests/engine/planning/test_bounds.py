import numpy as np
import pytest

from qtui.engine.planning.bounds import error_bound
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import solve
from qtui.engine.planning.structure import loops
from qtui.engine.worlds.load import load_world


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("name", ["maze", "four-by-three", "lake", "dyna-maze", "seminar"])
@pytest.mark.parametrize("factor", [1 - 1e-6, 1 + 1e-6])
def test_the_bound_covers_values_spoiled_on_purpose(name, gamma, factor):
    """Scaled values nearly satisfy Bellman's equation, so the residual alone would miss this."""
    world = load_world(name)
    model, true = model_of(world), solve(world, gamma).values
    free = loops(model, (model.rewards == 0) & (gamma == 1))
    bound = error_bound(model, gamma, true * factor, 1e-14, *free)
    error = np.abs(true * factor - true).max()
    assert error <= bound < 1000 * error
