"""Boundaries: how many probed moves each state is from a goal."""

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError
from qtui.engine.speedup.probes import Probes
from qtui.engine.worlds.graph import UNREACHED, distances

STRANDED = -1  # no chain of probes leads from here to a goal
UNNUMBERED = -2  # a wall, a hole, or a state whose turn has not come


def find_boundaries(probes: Probes) -> Ints:
    """Boundary 0 is the goals; a state is in boundary k if some Next(s,a) is in k − 1."""
    world = probes.world
    if not world.goals.any():
        raise InputError(
            f"{world.name} has no goal for the probes to lead to. "
            "Start from a number instead, such as --init 0"
        )
    reached = np.sort(np.where(probes.met("terminated"), -1, probes.met("next_state").view("i4")))
    goes_on = np.diff(reached, prepend=np.int32(-1)) > 0  # once, however many probes met it
    origins = np.broadcast_to(probes.states[:, None], goes_on.shape)
    first = np.zeros(world.shape[0], bool)
    first[origins[probes.reached_goal]] = True
    beyond_first = distances(first, reached[goes_on], origins[goes_on])
    numbers = np.where(beyond_first == UNREACHED, STRANDED, beyond_first + 1)
    return np.where(world.live, numbers, np.where(world.goals, 0, UNNUMBERED))
