"""Why values are not at Q*. A cause is named only if it accounts for much of the error."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.learning.episodes import RETURN
from qtui.engine.learning.exploration import Choosing
from qtui.engine.runs.snapshot import Snapshot

if TYPE_CHECKING:
    from qtui.engine.convergence.target import Target

MUCH = 0.2  # of a squared error
ENOUGH_TRIES = 5  # times 1/α: by then, less than 1 % of a pair's first value is left


class Cause(Enum):
    NO_REWARD = auto()  # every value is still where it started
    NO_EXPLORATION = auto()
    ON_POLICY = auto()  # it learns the values of its exploring policy
    CONSTANT_ALPHA = auto()  # each update follows the luck of its outcome
    BONUS = auto()  # the rule adds to the rewards
    NEVER_TRIED = auto()
    SELDOM_TRIED = auto()


LASTING = frozenset(Cause) - {Cause.NEVER_TRIED, Cause.SELDOM_TRIED}  # more steps may mend those


class Obstacle(NamedTuple):
    cause: Cause
    pairs: int = 0  # how many it concerns, for the causes that are about some pairs only


def obstacles(now: Snapshot, target: Target, tries: Ints) -> list[Obstacle]:
    """Those that more learning will not remove come first. `tries` counts since Q* last moved."""
    errors = target.errors(now.q)
    squares, off = np.square(errors), np.abs(errors) > target.tolerance
    enough = ENOUGH_TRIES / (constant_alpha(now) or 1)
    never, often = off & (tries == 0), target.pairs & (tries >= enough)
    seldom = off & ~never & ~often
    neglected = [
        Obstacle(cause, int(pairs.sum()))
        for cause, pairs in sorted(
            [(Cause.NEVER_TRIED, never), (Cause.SELDOM_TRIED, seldom)],
            key=lambda each: -squares[each[1]].sum(),
        )
        if pairs.any() and squares[pairs].sum() >= MUCH * squares.sum()
    ]
    if now.level == 0 and neglected:
        neglected = [Obstacle(Cause.NO_EXPLORATION, int((never | seldom).sum()))]

    # What each lasting cause alone would leave of the squared error, on the pairs often tried.
    share = _random_share(now)
    left = {
        Cause.ON_POLICY: np.square(target.price_of_exploring(share)) if share else 0 * squares,
        Cause.CONSTANT_ALPHA: _jitter(now, target),
        Cause.BONUS: np.square(errors.clip(min=0)) * now.settings.rule.has_bonus(now.settings),
    }
    lasting = [
        Obstacle(cause)
        for cause in sorted(left, key=lambda cause: -left[cause][often].sum())
        if _accounts_for(left[cause], squares, often, target.tolerance)
    ]
    return sorted(lasting + neglected, key=lambda obstacle: obstacle.cause not in LASTING)


def constant_alpha(now: Snapshot) -> float | None:
    """α, if it is known and does not vary."""
    varies = now.settings.alpha_decay or (now.past and now.past.alpha_varies)
    return now.settings.alpha if not varies and 0 < now.settings.alpha <= 1 else None


def has_met_no_reward(now: Snapshot, target: Target) -> bool:
    return (
        not now.q[target.pairs].any()
        and not now.episodes.curve[:, RETURN].any()
        and not any(reward for *_, reward in now.waiting)
    )


def _accounts_for(left: Floats, squares: Floats, pairs: Bools, tolerance: float) -> bool:
    """Whether it is enough to keep some value from converging, and is much of the error seen."""
    is_large = left[pairs].max(initial=0.0) > tolerance**2
    return bool(is_large and left[pairs].sum() >= MUCH**2 * squares[pairs].sum())


def _random_share(now: Snapshot) -> float:
    """Of the actions whose values the rule learns, the share that it takes to explore."""
    if not (now.settings.rule.on_policy and now.level and math.isfinite(now.level)):
        return 0.0
    if now.settings.exploration.choosing == Choosing.BY_COIN:
        return now.level
    return sum(step.explored for step in now.recent) / max(1, len(now.recent))


def _jitter(now: Snapshot, target: Target) -> Floats:
    """A mean with constant weight α varies by α / (2 − α) of the variance of what it averages."""
    settings, outcomes, solution = now.settings, target.world.outcomes, target.solution
    if not ((alpha := constant_alpha(now)) and settings.rule.sampled):
        return np.zeros(target.world.shape)
    with np.errstate(invalid="ignore"):
        ahead = np.where(outcomes["terminated"], 0.0, solution.values[outcomes["next_state"]])
        luck = outcomes["reward"] + solution.gamma * ahead - solution.q[:, :, None]
        squares = np.where(outcomes["probability"] > 0, luck**2 + outcomes["noise"] ** 2, 0.0)
        variance = np.where(target.pairs, (outcomes["probability"] * squares).sum(axis=2), 0.0)
    return variance * alpha / (2 - alpha)
