"""A user's table beside the exact answer: how its policy does, and how far off its values are."""

from typing import NamedTuple

import numpy as np

from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import GreedyScore, Solution, score_greedy, score_policy
from qtui.engine.planning.sweeps import best_actions, state_values
from qtui.engine.worlds.q_files import LoadedTable

CLOSE = 0.01  # values are right within this share of the largest exact one


class WorstValue(NamedTuple):
    """The entry that is furthest from the truth, of those that an episode can come to."""

    entry: tuple[int, ...]  # a state, and in a Q-table an action
    found: float
    true: float
    is_close: bool
    lacks_gamma: bool  # whether the table fits Bellman's equation far better with γ left out

    @property
    def error(self) -> float:
        return abs(self.found - self.true)


@np.errstate(all="ignore")
def grade(table: LoadedTable, solution: Solution) -> tuple[GreedyScore, WorstValue | None]:
    """A policy has no values to be wrong. The policy of V is the greedy one, a step ahead."""
    world = solution.world
    if table.kind == "policy":
        silent = world.live & ~table.values.any(axis=1)
        return score_policy(world, table.values, silent, solution), None
    found = q = world.convert(table.values)
    true, counts = solution.q, world.reachable_pairs
    if table.kind == "v":
        true, counts = solution.values, world.live
        q = best_actions(world, model_of(world).backup(found, solution.gamma)).astype(float)
    greedy, counts = score_greedy(world, q, solution), counts & np.isfinite(true) & ~np.isnan(found)
    if not counts.any():
        return greedy, None

    def misfit(gamma: float) -> float:
        ahead = model_of(world).backup(state_values(world, q) if q is found else found, gamma)
        return float(
            np.abs((ahead if q is found else state_values(world, ahead)) - found)[counts].max()
        )

    errors = np.where(counts, np.abs(found - true), -1.0)
    entry = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
    is_close = errors[entry] <= CLOSE * np.abs(solution.values[np.isfinite(solution.values)]).max()
    lacks_gamma = misfit(1.0) < misfit(solution.gamma) / 10
    return greedy, WorstValue(entry, found[entry], true[entry], bool(is_close), lacks_gamma)
