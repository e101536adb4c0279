"""The hypotheses that a log's columns and the user's options leave open, the likeliest first."""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.checking.diagnosis.choices import FAMILIAR
from qtui.engine.checking.inference.hypothesis import Hypothesis
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, Reach
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

USUAL_EPSILONS = 0.1, 0.05, 0.2, 0.01, 0.3


def starting_values(log: Log, world: World | None, given: Given) -> list[Floats | float]:
    """Of the cells that the log has not shown. NaN is unknown."""
    if (init := given.starting_values(log, world)) is not None:
        return [init]
    shown = log.history.initial[:, log.acted_in]
    if len(shown := shown[np.isfinite(shown)]):
        return [float(shown[0]), np.nan] if np.ptp(shown) == 0 else [np.nan]
    first = float(log.updates.after[0])  # one update takes a value only a little way
    near = [float(f"{first:.1g}"), float(np.ceil(first))]
    return [*dict.fromkeys([0.0, *near * bool(np.inf > abs(first) > abs(log.reward[0]))]), np.nan]


def plain(log: Log, world: World | None, given: Given, init: Floats | float) -> list[Hypothesis]:
    made, logs_mean = log.updates, not np.isnan(log.updates.next_value).all()
    if log.state_values or log.tables > 1 or given.algo:
        names = [given.algo or ("td" if log.state_values else "double-q")]
    elif logs_mean:
        names = ["expected-sarsa"]
    elif log.updates_once_a_step:
        names = ["sarsa", "q"] if (log.next_action != NONE).any() else ["q", "sarsa"]
        names.append("expected-sarsa")
    else:
        names = [
            name for name, rule in RULES.items() if rule.reach not in (Reach.STEP, Reach.SWEEP)
        ]
    steps = max(0, int((made.row - np.arange(len(made))).max())) + 1  # how long an update waits
    knows_policy = logs_mean or given.epsilon is not None or not np.isnan(log.epsilon).all()
    epsilons, offered = (given.epsilon,) if knows_policy else USUAL_EPSILONS, _offered(log, world)
    return [
        Hypothesis(log, offered, RULES[name], init, steps, epsilon)
        for name in names
        for epsilon in (epsilons if name == "expected-sarsa" else (None,))
    ]


def masked(usual: list[Hypothesis]) -> list[Hypothesis]:
    """The same rules over the legal actions alone, or over those tried so far."""
    log, offered = usual[0].log, usual[0].offered
    legal = offered & (log.seems_legal | ~log.acted_in[:, None])
    found = [
        replace(each, offered=legal) for each in usual if each.rule.bootstrap is Bootstrap.MEAN
    ]
    maxima = Bootstrap.BEST, Bootstrap.OTHER_TABLE
    loosened = [replace(each, loose=True) for each in usual if each.rule.bootstrap in maxima]
    loosened += [replace(each, so_far=True) for each in loosened]
    return loosened + ([] if (legal == offered).all() else found)


def many_steps(usual: list[Hypothesis], given: Given) -> list[Hypothesis]:
    """Returns that were logged by hand, each in the row of its first step."""
    found = []
    if usual[0].log.setup is None:
        found += _if_allowed(usual[0], given, "monte-carlo")
        for each in _if_allowed(usual[0], given, "n-step-sarsa"):
            found += [replace(each, steps=steps) for steps in range(2, 6)]
    return found


def loose(like: Hypothesis, given: Given) -> list[Hypothesis]:
    """SARSA that draws its a′ again, and Expected SARSA under a policy that is not logged."""
    found = _if_allowed(like, given, "sarsa")
    found += _if_allowed(like, given, "expected-sarsa") if given.epsilon is None else []
    return [replace(each, loose=True) for each in found]


def _if_allowed(like: Hypothesis, given: Given, name: str) -> list[Hypothesis]:
    log = like.log
    is_simple = log.updates_once_a_step and log.tables == 1 and not log.state_values
    allowed = is_simple and given.algo in (None, name)
    return [replace(like, rule=RULES[name], epsilon=None)] if allowed else []


def _offered(log: Log, world: World | None) -> Bools:
    """Numbered actions are the columns of a table, which has them all in every state."""
    if world and not log.state_values:  # a loop's table has rows for the world's ends too
        return world.available | ~world.acting[:, None]
    if all(map(str.isdigit, log.actions)):
        return np.ones(log.shape, bool)
    return np.asarray((log.visits > 0) | (log.visits.sum(axis=1, keepdims=True) < FAMILIAR))
