"""Why values are not at Q*, for the Stats pane and for a verdict on a user's loop alike.

A reason is given only if it accounts for much of the error.
"""

from __future__ import annotations

import math
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.learning.episodes import RETURN
from qtui.engine.learning.exploration import Choosing
from qtui.engine.runs.snapshot import Snapshot

if TYPE_CHECKING:
    from qtui.engine.convergence.target import Target

MUCH = 0.2  # of a squared error
ENOUGH_TRIES = 5  # times 1/α: by then, less than 1 % of a pair's first value is left


class Reason(Enum):
    """A title, and the same in plain sentences. A small pane shows only the first of them."""

    NO_REWARD = "No reward yet", "No reward has been met, so no value can move."
    NO_EXPLORATION = "No exploration", "It never explores, so some moves are never tried. Raise ε."
    ON_POLICY = "On-policy", "It learns the values of its exploring policy."
    CONSTANT_ALPHA = "Cannot settle", "A constant α follows each step's luck. Let α decay."
    BONUS = "Bonus", "Its bonus for exploring keeps the values too high."
    NEVER_TRIED = "Never tried", "Some moves have never been tried. Explore more."
    SELDOM_TRIED = "Too few tries", "Some moves have been tried too seldom. Keep training."
    DIVERGED = "Values blew up", "The updates overshoot. Lower α or λ."
    UNKNOWN = "No progress", "The values get no nearer to the true Q."

    def __init__(self, title: str, message: str) -> None:
        self.title, self.message = title, message

    @property
    def is_lasting(self) -> bool:
        """Whether more steps will not remove it."""
        return self not in (Reason.NEVER_TRIED, Reason.SELDOM_TRIED)

    @property
    def is_by_design(self) -> bool:
        """Whether the method has done as well as it can."""
        return self in (Reason.ON_POLICY, Reason.CONSTANT_ALPHA, Reason.BONUS)


class Method(NamedTuple):
    """The settings that decide where a table's values end up."""

    alpha: float | None  # if it is constant
    explores: bool = True
    random_share: float = 0.0  # of the actions whose values an on-policy rule learns
    has_bonus: bool = False
    sampled: bool = True  # whether an update follows one outcome, and not the mean of them

    @classmethod
    def of(cls, now: Snapshot) -> Method:
        rule, alpha = now.settings.rule, now.settings.alpha
        varies = now.settings.alpha_decay or (now.past and now.past.alpha_varies)
        constant = alpha if not varies and 0 < alpha <= 1 else None
        has_bonus = rule.has_bonus(now.settings)
        return cls(constant, now.level != 0, _random_share(now), has_bonus, rule.sampled)


def reasons(q: Floats, tries: Ints, target: Target, method: Method) -> list[Reason]:
    """Those that more learning will not remove come first."""
    errors = target.errors(q)
    squares, off = np.square(errors), np.abs(errors) > target.tolerance
    never, often = off & (tries == 0), target.pairs & (tries >= ENOUGH_TRIES / (method.alpha or 1))
    shares = {
        Reason.NEVER_TRIED: squares[never].sum(),
        Reason.SELDOM_TRIED: squares[off & ~never & ~often].sum(),
    }
    neglect = sorted(shares, key=lambda reason: -shares[reason])
    neglect = [reason for reason in neglect if shares[reason] >= MUCH * squares.sum() > 0]
    if neglect and not method.explores:
        neglect = [Reason.NO_EXPLORATION]

    # What each lasting reason alone would leave of the squared error, on the pairs often tried.
    share, alpha = method.random_share, (method.alpha or 0) * method.sampled
    left = {
        Reason.ON_POLICY: np.square(target.price_of_exploring(share)) if share else 0 * squares,
        Reason.CONSTANT_ALPHA: _jitter(target, alpha) if alpha else 0 * squares,
        Reason.BONUS: np.square(errors.clip(min=0)) * method.has_bonus,
    }
    lasting = sorted(left, key=lambda reason: -left[reason][often].sum())
    # It must be enough to keep some value from converging, and be much of the error seen.
    lasting = [each for each in lasting if left[each][often].max(initial=0) > target.tolerance**2]
    return [r for r in lasting if left[r][often].sum() >= MUCH**2 * squares[often].sum()] + neglect


def has_met_no_reward(now: Snapshot, target: Target) -> bool:
    has_earned = now.episodes.curve[:, RETURN].any() or any(reward for *_, reward in now.waiting)
    return not (has_earned or now.q[target.pairs].any())


def _random_share(now: Snapshot) -> float:
    """Of the actions whose values the rule learns, the share that it takes to explore."""
    if not (now.settings.rule.on_policy and now.level and math.isfinite(now.level)):
        return 0.0
    if now.settings.exploration.choosing == Choosing.BY_COIN:
        return now.level
    return sum(step.explored for step in now.recent) / max(1, len(now.recent))


def _jitter(target: Target, alpha: float) -> Floats:
    """A mean with constant weight α varies by α / (2 − α) of the variance of what it averages."""
    outcomes, solution = target.world.outcomes, target.solution
    with np.errstate(invalid="ignore"):
        ahead = np.where(outcomes["terminated"], 0.0, solution.values[outcomes["next_state"]])
        luck = outcomes["reward"] + solution.gamma * ahead - solution.q[:, :, None]
        squares = np.where(outcomes["probability"] > 0, luck**2 + outcomes["noise"] ** 2, 0.0)
        variance = np.where(target.pairs, (outcomes["probability"] * squares).sum(axis=2), 0.0)
    return variance * alpha / (2 - alpha)
