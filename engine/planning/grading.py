"""A user's table beside the exact answer: how its policy does, and how far off its values are."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.planning.evaluation import best_actions, state_values
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import GreedyScore, Solution, score_greedy, score_policy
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
        return float(abs(self.found - self.true))


@np.errstate(all="ignore")
def grade(table: LoadedTable, solution: Solution) -> tuple[GreedyScore, WorstValue | None]:
    """A table of V is scored by its greedy policy after one step. A policy has no worst value."""
    world, model = solution.world, model_of(solution.world)
    if table.kind == "policy":
        silent = world.live & ~table.values.any(axis=1)
        return score_policy(world, table.values, silent, solution), None
    found, is_q = world.convert(table.values), table.kind == "q"

    def backed_up(gamma: float) -> Floats:
        q = model.backup(state_values(world, found) if is_q else found, gamma)
        return q if is_q else state_values(world, q)

    true, counts = (solution.q, world.reachable_pairs) if is_q else (solution.values, world.live)
    counts = counts & np.isfinite(true) & ~np.isnan(found)
    errors = np.where(counts, np.abs(found - true), -1.0)
    entry = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
    scale = np.abs(solution.values).max(initial=0.0, where=np.isfinite(solution.values))
    gaps = (np.abs(backed_up(gamma) - found) for gamma in (solution.gamma, 1.0))
    own, undiscounted = (gap.max(initial=0.0, where=counts) for gap in gaps)
    is_close = errors[entry] <= CLOSE * scale
    value = found[entry] if counts.any() else np.nan
    worst = WorstValue(entry, value, true[entry], is_close, bool(undiscounted < own / 10))
    q = found if is_q else best_actions(world, model.backup(found, solution.gamma)).astype(float)
    return score_greedy(world, q, solution), worst
