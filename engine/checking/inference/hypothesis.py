"""Guesses at a logged loop's rule: which steps it learns from, and which next values it takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.checking.diagnosis.choices import FAMILIAR
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, Reach, TextbookRule, latest_equal, traces
from qtui.engine.checking.terms import leader, mean, picked, worst
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

SHORT = 50  # rows, in which a whole action may never have come up
USUAL_EPSILONS = 0.1, 0.05, 0.2, 0.01, 0.3
USUAL_STEPS = 2, 3, 4, 5  # values of n
SEVERAL_UPDATES = "n-step-sarsa", "monte-carlo", "sarsa-lambda", "q-lambda", "dyna-q"


@dataclass(frozen=True, eq=False)
class Hypothesis:
    log: Log
    offered: Bools  # [state, action]
    init: Floats | float  # of the values that the log has not shown; NaN if unknown
    rule: TextbookRule
    steps: int = 1  # n
    epsilon: float | None = None  # of Expected SARSA's policy; None where the log gives it
    # Whether the next value is left some choice: a max over fewer actions, SARSA's a′ drawn
    # again, or a mean under an unknown policy.
    loose: bool = False
    so_far: bool = False  # whether a loose max is over the actions tried so far, as in a dict

    @cached_property
    def rewarded(self) -> tuple[Ints, Ints]:
        """The first and the last step whose reward each update takes in."""
        log, made, reach = self.log, self.log.updates, self.rule.reach
        if reach in (Reach.STEP, Reach.TRACE):
            return made.row, made.row
        if reach is Reach.PLANNING:
            return (latest_equal(log.pairs, log.history.own, made.row),) * 2
        first = np.minimum(np.arange(len(made)), len(log) - 1)
        if reach is Reach.EPISODE and not log.updates_once_a_step:  # first-visit Monte Carlo
            keys = log.episode.astype(np.int64) * log.visits.size + log.pairs
            keys, visits = np.unique(keys, return_index=True)
            wanted = log.episode[made.row].astype(np.int64) * log.visits.size + log.history.own
            first = visits[keys.searchsorted(wanted).clip(max=len(keys) - 1)]
        end = np.flatnonzero(log.last_of_episode)[log.episode[first]]
        return first, end if reach is Reach.EPISODE else np.minimum(first + self.steps - 1, end)

    @cached_property
    def fading(self) -> float:
        """γλ, which is the trace that a pair seen once has a step later."""
        log, made = self.log, self.log.updates
        later = made.trace[latest_equal(log.pairs, log.history.own, made.row) == made.row - 1]
        return float(later.min(initial=1.0)) if len(later) else 0.0

    @cached_property
    def traces(self) -> Floats:
        """The logged traces, as far as they lie between replacing and accumulating ones."""
        return self.log.updates.trace.clip(*traces(self.log, self.fading))

    def rows(self, updates: Ints, table: Ints, states: Ints) -> Floats:
        """[update, action]: NaN where not known, and −inf where not on offer."""
        values = self.log.rows_before(updates, table, states, self.init)
        return np.where(self.offered[states], values, -np.inf)

    def next_values(self, updates: Ints, last: Ints, next_row: Floats) -> list[Floats]:
        """The likeliest next value of each update, and then others that would be as right.

        Among the others, NaN stands for any value and −inf for none.
        """
        log, best, bootstrap = self.log, best_values(next_row), self.rule.bootstrap
        unseen = []
        if np.isnan(self.init).any():
            unseen.append(np.where(np.isnan(next_row).any(axis=1), np.nan, -np.inf))
        if self.loose and log.setup is None and (len(log) < SHORT or len(log.actions) == 1):
            unseen.append(np.full(len(best), np.max(self.init)))  # of an action that is never named

        if bootstrap is Bootstrap.TAKEN:
            taken = log.next_actions[last]
            is_free = (log.next_action[last] == NONE) & (self.loose | (taken == NONE))
            value = np.where(taken == NONE, best, picked(next_row, taken))
            return [value, *np.where(is_free, [*next_row.T, *unseen], -np.inf)]
        if bootstrap is Bootstrap.MEAN:
            average, logged = mean(next_row), log.updates.next_value[updates]
            if self.loose:
                return [best, average, *unseen]
            if not np.isnan(logged).all():
                return [np.where(np.isnan(average), logged, logged.clip(worst(next_row), best))]
            epsilon = log.epsilon[last] if self.epsilon is None else self.epsilon
            return [(1 - epsilon) * best + epsilon * average]
        if self.loose:  # an action that is never taken may not be legal
            state = log.next_state[last]
            tried = log.first_tried[state] < last[:, None]
            counted = tried if self.so_far else log.seems_legal[state]
            least = best_values(np.where(counted, next_row, -np.inf))
        elif bootstrap is Bootstrap.OTHER_TABLE:
            least = best
        else:
            return [best, *unseen]
        may_lead = next_row >= (least - 2 * log.precision.error(least))[:, None]
        value = np.where(least == -np.inf, best, least)
        if bootstrap is Bootstrap.OTHER_TABLE:
            named = log.updates.next_action[updates]
            is_named = picked(may_lead, named) == 1
            action, may_lead[is_named] = np.where(is_named, named, leader(next_row)), False
            next_row = self.rows(updates, 3 - log.updates.table[updates], log.next_state[last])
            value = picked(next_row, action)
        return [value, *np.where(may_lead, next_row, -np.inf).T, *unseen]


class Candidates(NamedTuple):
    """The hypotheses that a log's columns and the user's options leave open, likeliest first."""

    usual: list[Hypothesis]
    masked: list[Hypothesis]  # the same over the legal actions alone, or over those tried so far
    returns: list[Hypothesis]  # logged by hand, each in the row of its first step
    loose: list[Hypothesis]  # SARSA that draws its a′ again, and a mean under an unknown policy


def candidates(log: Log, world: World | None, given: Given, init: Floats | float) -> Candidates:
    made, offered = log.updates, _offered(log, world)
    logs_mean = not np.isnan(made.next_value).all()
    knows_policy = logs_mean or given.epsilon is not None or not np.isnan(log.epsilon).all()
    delay = max(0, int((made.row - np.arange(len(made))).max()))  # the longest that an update waits

    def of(*names: str, **fields: Any) -> list[Hypothesis]:
        allowed = (RULES[name] for name in names if given.algo in (None, name))
        return [Hypothesis(log, offered, init, rule, **fields) for rule in allowed]

    epsilons = [given.epsilon] if knows_policy else USUAL_EPSILONS
    means = [each for epsilon in epsilons for each in of("expected-sarsa", epsilon=epsilon)]
    returns, loose = [], []
    if log.state_values or log.tables > 1:
        usual = of("td" if log.state_values else "double-q")
    elif given.algo == "expected-sarsa" or (logs_mean and not given.algo):
        usual = means
    elif given.algo or not log.updates_once_a_step:
        usual = of(*[given.algo] if given.algo else SEVERAL_UPDATES, steps=delay + 1)
    else:
        usual = (of("sarsa", "q") if (log.next_action != NONE).any() else of("q", "sarsa")) + means
    if log.updates_once_a_step and log.tables == 1 and not log.state_values:
        loose = of("sarsa", *["expected-sarsa"] * (given.epsilon is None), loose=True)
        if log.setup is None:
            returns = of("monte-carlo")
            returns += [each for n in USUAL_STEPS for each in of("n-step-sarsa", steps=n)]

    maxima = [h for h in usual if h.rule.bootstrap in (Bootstrap.BEST, Bootstrap.OTHER_TABLE)]
    masked = [replace(h, loose=True, so_far=so_far) for so_far in (False, True) for h in maxima]
    if ((legal := offered & (log.seems_legal | ~log.acted_in[:, None])) != offered).any():
        masked += [replace(each, offered=legal) for each in means if each in usual]
    return Candidates(usual, masked, returns, loose)


def starting_values(log: Log, world: World | None, given: Given) -> list[Floats | float]:
    """Guesses at the values that the log has not shown. NaN leaves them unknown."""
    if (init := given.starting_values(log, world)) is not None:
        return [init]
    shown = log.history.initial[:, log.acted_in]
    if len(shown := shown[np.isfinite(shown)]):
        return [float(shown[0]), np.nan] if np.ptp(shown) == 0 else [np.nan]
    first = float(log.updates.after[0])  # one update takes a value only a little way
    near = [float(f"{first:.1g}"), float(np.ceil(first))]
    return [*dict.fromkeys([0.0, *near * bool(np.inf > abs(first) > abs(log.reward[0]))]), np.nan]


def _offered(log: Log, world: World | None) -> Bools:
    """Numbered actions are the columns of a table, which has them all in every state."""
    if world and not log.state_values:  # a loop's table has rows for the world's ends too
        return world.available | ~world.acting[:, None]
    if all(map(str.isdigit, log.actions)):
        return np.ones(log.shape, bool)
    return np.asarray((log.visits > 0) | (log.visits.sum(axis=1, keepdims=True) < FAMILIAR))
