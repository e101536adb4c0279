"""From settings to a learner that is ready for its first step."""

from pathlib import Path

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.settings import Settings
from qtui.engine.speedup.choi import BoundaryStart
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probed import ProbedStart
from qtui.engine.worlds.q_files import LoadedQ, load_q
from qtui.engine.worlds.world import World

PRELUDES: dict[float | str, type[BoundaryStart | ProbedStart]] = {
    "boundaries": BoundaryStart,
    "probed": ProbedStart,
}


def start(
    world: World, settings: Settings, q: Floats | None = None
) -> tuple[Learner, Prelude | None]:
    """One generator serves the probes, then learning. `q` stands in for `settings.init`."""
    rng = np.random.Generator(np.random.SFC64(settings.seed))
    prelude = PRELUDES[settings.init](world, settings, rng) if settings.init in PRELUDES else None
    if q is None and prelude:
        learner = Learner(world, settings, prelude.q, rng)
        if settings.init == "probed":  # or the first α of 1/n^ω would be 1, and erase the value
            learner.agent.update_counts[:] = settings.probes
        return learner, prelude
    given = given_values(world, settings.init).values if q is None else q
    return Learner(world, settings, world.convert(given), rng), prelude


def given_values(world: World, init: float | str) -> LoadedQ:
    """The values of an `--init` that makes no probes."""
    if not isinstance(init, str):
        return LoadedQ(np.full(world.shape, float(init)), "")
    if init == "world" and world.initial_q is not None:
        return LoadedQ(world.initial_q, "")
    return load_q(Path(init), world)
