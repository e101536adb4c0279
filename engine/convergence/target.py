"""What a learner aims at, made ready to measure a Q-table against."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.planning.evaluation import evaluate, greedy_policy, random_policy
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import GreedyScore, Solution, score_greedy
from qtui.engine.worlds.world import World

CLOSE = 0.01  # a value has converged within this share of the largest V*


@dataclass(frozen=True, eq=False)
class Target:
    world: World
    solution: Solution
    _scores: dict[bytes, GreedyScore] = field(default_factory=dict)  # the latest one only
    _prices: dict[float, Floats] = field(default_factory=dict)

    @cached_property
    def pairs(self) -> Bools:
        """The pairs that count: an episode can reach them, and they have a finite value."""
        return self.world.reachable_pairs & np.isfinite(self.solution.q)

    @cached_property
    def choices(self) -> Bools:
        """The states in which there is a best move to know: some other move is worse."""
        return np.asarray((self.world.reachable_pairs & ~self.solution.optimal).any(axis=1))

    @cached_property
    def tolerance(self) -> float:
        """Where V* is 0 throughout, the scale is that of the worse actions, or of the rewards."""
        sizes = (
            np.abs(self.solution.values[self.pairs.any(axis=1)]).max(initial=0.0),
            np.abs(self.solution.q[self.pairs]).max(initial=0.0),
            np.abs(self.world.outcomes["reward"]).max(),
        )
        return CLOSE * float(next((size for size in sizes if size > self.solution.error_bound), 1))

    @cached_property
    def first_mistake(self) -> tuple[int, int] | None:
        """The one wrong action of a state that every episode begins in and never comes back to,
        where noisy rewards can make it look right."""
        world, (start, *others) = self.world, np.flatnonzero(self.world.starts).tolist()
        wrong = np.flatnonzero(world.available[start] & ~self.solution.optimal[start])
        if others or len(wrong) != 1 or not world.outcomes["noise"].any():
            return None
        if (model_of(world).heads == start).any():
            return None
        return start, int(wrong[0])

    def errors(self, q: Floats) -> Floats:
        """Q − Q*, with 0 for the pairs that do not count and for values that a log leaves out."""
        with np.errstate(invalid="ignore"):
            return np.where(self.pairs & ~np.isnan(q), q - self.solution.q, 0.0)

    def distance(self, q: Floats) -> float:
        """The root mean square of the errors. NaN if no value is a number."""
        with np.errstate(all="ignore"):
            count = np.count_nonzero(self.pairs & ~np.isnan(q))
            return float(np.sqrt(np.square(self.errors(q)).sum() / count))

    def known(self, q: Floats) -> Bools:
        """The choices in which every greedy action is optimal."""
        wrong = (greedy_policy(self.world, q) > 0) & ~self.solution.optimal
        return np.asarray(self.choices & ~(wrong | self.pairs & np.isnan(q)).any(axis=1))

    def score(self, q: Floats) -> GreedyScore:
        """Most steps change no greedy action, and then cost no evaluation."""
        key = (greedy_policy(self.world, q) > 0).tobytes() + np.isnan(q).tobytes()
        if key not in self._scores:
            self._scores.clear()
            self._scores[key] = score_greedy(self.world, q, self.solution)
        return self._scores[key]

    def price_of_exploring(self, share: float) -> Floats:
        """The errors that the optimal policy's own Q would have, if it took this share of its
        actions at random."""
        world, gamma, share = self.world, self.solution.gamma, float(f"{share:.2g}")
        if share not in self._prices:
            best = greedy_policy(world, self.solution.optimal.astype(float))
            values = evaluate(world, (1 - share) * best + share * random_policy(world), gamma)
            with np.errstate(invalid="ignore"):
                errors = self.errors(model_of(world).backup(values, gamma))
            self._prices.clear()
            self._prices[share] = np.nan_to_num(errors, neginf=0)
        return self._prices[share]
