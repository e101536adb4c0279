"""From settings to a learner that is ready for its first step."""

from pathlib import Path

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import located
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.own.code import OwnCode
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.starts import GivenTable, table_for
from qtui.engine.speedup.choi import BoundaryStart
from qtui.engine.speedup.own import own_start
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.worlds.world import World


def start(
    world: World, settings: Settings, q: Floats | None = None
) -> tuple[Learner, Prelude | None]:
    """One generator serves the probes, then learning. `q` stands in for `settings.init`."""
    rng = np.random.Generator(np.random.SFC64(settings.seed))
    q = shared_values(world, settings)[0] if q is None else q
    prelude = _prelude(world, settings, rng, runs_code=q is None)
    if q is not None:
        return Learner(world, settings, world.convert(q), rng), prelude
    assert prelude
    learner = Learner(world, settings, prelude.q, rng)
    if settings.init == "probed":  # or the first α of 1/n^ω would be 1, and erase the value
        learner.agent.update_counts[:] = settings.probes
    return learner, prelude if prelude.probes.count else None


def _prelude(
    world: World, settings: Settings, rng: np.random.Generator, *, runs_code: bool
) -> Prelude | None:
    if runs_code and isinstance(settings.init, OwnCode):
        return own_start(settings.init, world, settings, rng)
    if settings.init == "probed":
        from qtui.engine.speedup.probed import ProbedStart  # with the solver

        return ProbedStart(world, settings, rng)
    return BoundaryStart(world, settings, rng) if settings.init == "boundaries" else None


def shared_values(world: World, settings: Settings) -> tuple[Floats | None, str]:
    """The values that every seed starts from, if they share any, and a note on reading them."""
    settings.require_code()
    if settings.probes_first:
        return None, ""
    if not isinstance(init := settings.init, str):
        return np.full(world.shape, float(init)), ""
    if isinstance(init, GivenTable):
        with located("init"):
            return table_for(world, init.values), ""
    if init == "world" and world.initial_q is not None:
        return world.initial_q, ""
    from qtui.engine.worlds.q_files import load_q

    return load_q(Path(init), world)
