"""A sample of the actions taken, beside the values that they were chosen from."""

from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.checking.terms import picked, worst
from qtui.engine.logs.log import Log

SAMPLE = 200_000  # values read
FEWEST = 40  # choices from which to tell how they are made
FAMILIAR = 50  # visits, after which a state's untaken actions may not be on offer


class Choices:
    """Only the actions that a state is seen to offer count, unless the agent keeps to just one."""

    def __init__(self, log: Log, init: Floats | float = np.nan, rows: Ints | None = None) -> None:
        self.log, self.init = log, init
        rows = np.arange(len(log)) if rows is None else rows
        rows = rows[:: len(rows) * len(log.actions) // SAMPLE + 1]
        when, states = log.first_update(rows), log.state[rows]
        values = np.stack([log.rows_before(when, t, states, init) for t in range(log.tables)[-2:]])
        counted = log.seems_legal
        counted = counted[states] | (counted.any(axis=0).sum() == 1)
        values = np.where(counted, values.mean(axis=0), -np.inf)
        known = ~np.isnan(values).any(axis=1) & ((values > -np.inf).sum(axis=1) > 1)
        self.rows, self.values, self.action = rows[known], values[known], log.action[rows[known]]
        self.leaders = self.values == best_values(self.values)[:, None]
        self.greedy: Bools = picked(self.leaders, self.action) == 1
        # How often a uniformly random action would not be greedy.
        self.chance: Floats = 1 - self.leaders.sum(axis=1) / (self.values > -np.inf).sum(axis=1)
        # In a state that is seldom seen, the actions taken are no fair sample of those on offer.
        self.chance *= log.visits.sum(axis=1)[log.state[self.rows]] >= 4 * len(log.actions)

    @cached_property
    def offered(self) -> Bools:
        """[state, action]: an action that stays untaken, though it looks best, is not legal."""
        log = self.log
        if log.legal is not None:
            return log.legal
        q, taken = log.tables_after(len(log), self.init)[0], log.visits > 0
        looks_best = ~taken & (q > best_values(np.where(taken, q, -np.inf))[:, None])
        shunned = (looks_best.any(axis=1) & (log.visits.sum(axis=1) >= FAMILIAR)).any()
        return np.asarray(taken | ~log.acted_in[:, None] | ~shunned)

    @cached_property
    def thirds(self) -> list[Ints]:
        """The early, middle and late choices that tell a random action from a greedy one."""
        telling = np.flatnonzero(self.chance > 0)
        # Under exploring starts, an episode's first action is random on purpose.
        later = telling[~np.isin(self.rows[telling], self.log.episode_starts)]
        return np.array_split(later if len(later) else telling, 3)

    def randomness(self, part: Ints | slice = slice(None)) -> float:
        """The ε that would stray from the greedy action as often, or NaN with few choices."""
        strayed, expected = (~self.greedy & (self.chance > 0))[part].sum(), self.chance[part].sum()
        return float(strayed / expected) if expected >= FEWEST else np.nan

    @cached_property
    def strays_blindly(self) -> bool:
        """Whether exploring takes poor actions as readily as fair ones, as under ε-greedy."""
        values = self.values[~self.greedy]
        gaps = np.where(values > -np.inf, best_values(values)[:, None] - values, 0.0)
        usual = gaps.sum(axis=1) / (gaps > 0).sum(axis=1)
        return bool(np.mean(picked(gaps, self.action[~self.greedy]) / usual) > 0.9)

    @cached_property
    def preference(self) -> int:
        """1 if the agent clearly picks high values, −1 if low ones, else 0."""
        lowest = self.values == worst(self.values)[:, None]
        offered, lead = (self.values > -np.inf).sum(axis=1), 0.0
        for side, sign in ((self.leaders, 1), (lowest, -1)):
            lead += sign * (picked(side, self.action) - side.sum(axis=1) / offered).sum()
        clear = abs(lead) > 4 * np.sqrt((~self.leaders & (self.values > -np.inf)).any(axis=1).sum())
        return int(np.sign(lead)) if clear else 0
