"""The rules that the judge knows, and the sums that those with several updates a step need."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.logs.log import Log


class Bootstrap(Enum):
    """What a target takes from the next state, as a formula."""

    BEST = "max Q(s′,·)"
    TAKEN = "Q(s′,a′)"
    MEAN = "Σ π·Q(s′,·)"
    OTHER_TABLE = "Q(s′,a*)"
    STATE = "V(s′)"
    NOTHING = ""


class Reach(Enum):
    """Which values a step's reward is passed to."""

    STEP = "the step's own"
    PLANNING = "the step's own, and then those of remembered steps"
    STEPS = "those of the last n steps"
    EPISODE = "those of the whole episode, once it ends"
    SWEEP = "none: it plans from a model, and each row of its log is one backup"
    TRACE = "those of the episode so far, fading by γλ a step"


@dataclass(frozen=True)
class TextbookRule:
    name: str  # as `--algo` spells it
    label: str
    bootstrap: Bootstrap
    reach: Reach = Reach.STEP


RULES = {
    rule.name: rule
    for rule in (
        TextbookRule("q", "Q-learning", Bootstrap.BEST),
        TextbookRule("sarsa", "SARSA", Bootstrap.TAKEN),
        TextbookRule("expected-sarsa", "Expected SARSA", Bootstrap.MEAN),
        TextbookRule("double-q", "Double Q", Bootstrap.OTHER_TABLE),
        TextbookRule("n-step-sarsa", "n-step SARSA", Bootstrap.TAKEN, Reach.STEPS),
        TextbookRule("monte-carlo", "Monte Carlo", Bootstrap.BEST, Reach.EPISODE),
        TextbookRule("sarsa-lambda", "SARSA(λ)", Bootstrap.TAKEN, Reach.TRACE),
        TextbookRule("q-lambda", "Q(λ)", Bootstrap.BEST, Reach.TRACE),
        TextbookRule("dyna-q", "Dyna-Q", Bootstrap.BEST, Reach.PLANNING),
        TextbookRule("td", "TD learning of state values", Bootstrap.STATE),
        TextbookRule("bandit", "A bandit", Bootstrap.NOTHING),
        TextbookRule("value-iteration", "Value iteration", Bootstrap.STATE, Reach.SWEEP),
        TextbookRule("policy-evaluation", "Policy evaluation", Bootstrap.STATE, Reach.SWEEP),
        TextbookRule("policy-iteration", "Policy iteration", Bootstrap.STATE, Reach.SWEEP),
    )
}


def discounted(log: Log, first: Ints, span: Ints, gamma: float) -> Floats:
    """The discounted sum of `span` rewards, from each `first` row on."""
    start, stop = first.min(initial=len(log)), (first + span).max(initial=0)
    total, block, size = np.zeros(len(first)), log.reward[start:stop].astype(float), 1
    first, weight = first - start, np.ones(len(first))
    while size <= span.max(initial=0):  # `block` sums `size` rewards, so spans add up in binary
        used = np.flatnonzero(span & size)
        total[used] += weight[used] * block[first[used]]
        first[used], weight[used] = first[used] + size, weight[used] * gamma**size
        block, size = block[:-size] + gamma**size * block[size:], 2 * size
    return total


def visit_counts(keys: Ints) -> Ints:
    """How many times each key has come up so far, this time included."""
    order, counts = keys.argsort(kind="stable"), np.empty(len(keys), np.int32)
    counts[order] = np.arange(1, len(keys) + 1) - keys[order].searchsorted(keys[order])
    return counts


def latest_equal(keys: Ints, wanted: Ints, places: Ints) -> Ints:
    """The last index, up to each of `places`, at which `keys` holds the wanted one; or −1."""
    order, count = keys.argsort(kind="stable"), np.int64(len(keys))
    found = (keys[order] * count + order).searchsorted(wanted * count + places, "right") - 1
    return np.where((found >= 0) & (keys[order[found]] == wanted), order[found], -1)


def previous_equal(keys: Ints) -> Ints:
    """The index of the last equal key before each, or −1."""
    order, previous = keys.argsort(kind="stable"), np.full(len(keys), -1)
    previous[order[1:]] = np.where(np.diff(keys[order]) == 0, order[:-1], -1)
    return previous


def traces(log: Log, fading: float) -> tuple[Floats, Floats]:
    """The replacing and the accumulating trace of each update, if they fade by γλ a step."""
    rows, earlier = log.updates.row, previous_equal(log.pairs)
    again = np.flatnonzero((earlier >= 0) & (log.episode[earlier] == log.episode))
    piled = [1.0] * len(log)
    for row, before in zip(again.tolist(), earlier[again].tolist(), strict=True):
        piled[row] += piled[before] * fading ** (row - before)
    visit = latest_equal(log.pairs, log.history.own, rows)
    held = (visit >= 0) & (log.episode[visit] == log.episode[rows])
    replacing = np.where(held, fading ** (rows - visit), 0.0)
    return replacing, replacing * np.array(piled)[visit]
