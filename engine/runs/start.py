"""From settings to a learner that is ready for its first step."""

from pathlib import Path

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.settings import Settings
from qtui.engine.speedup.choi import BoundaryStart
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.worlds.world import World

PRELUDES = "boundaries", "probed"


def start(
    world: World, settings: Settings, q: Floats | None = None
) -> tuple[Learner, Prelude | None]:
    """One generator serves the probes, then learning. `q` stands in for `settings.init`."""
    rng = np.random.Generator(np.random.SFC64(settings.seed))
    prelude = _prelude(world, settings, rng)
    if q is None and prelude:
        learner = Learner(world, settings, prelude.q, rng)
        if settings.init == "probed":  # or the first α of 1/n^ω would be 1, and erase the value
            learner.agent.update_counts[:] = settings.probes
        return learner, prelude
    given = given_values(world, settings.init)[0] if q is None else q
    return Learner(world, settings, world.convert(given), rng), prelude


def _prelude(world: World, settings: Settings, rng: np.random.Generator) -> Prelude | None:
    if settings.init == "probed":
        from qtui.engine.speedup.probed import ProbedStart  # with the solver

        return ProbedStart(world, settings, rng)
    return BoundaryStart(world, settings, rng) if settings.init == "boundaries" else None


def given_values(world: World, init: float | str) -> tuple[Floats, str]:
    """The values of an `--init` that makes no probes, and what was assumed in reading them."""
    if not isinstance(init, str):
        return np.full(world.shape, float(init)), ""
    if init == "world" and world.initial_q is not None:
        return world.initial_q, ""
    from qtui.engine.worlds.q_files import load_q

    return load_q(Path(init), world)
