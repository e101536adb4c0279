"""What should have been learned from a log that has no values."""

from array import array
from dataclasses import asdict, replace
from math import inf
from statistics import fmean

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, visit_counts
from qtui.engine.checking.run import UNCHECKED, JudgedRun, Loop, Working
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.logs.log import Log, Updates
from qtui.engine.options import parse_options
from qtui.engine.worlds.world import World

USUAL_GAMMA = 0.99  # where neither the user nor a world gives one


def relearn(log: Log, world: World | None, given: Given) -> Verdict:
    """A verdict on the log, with the values that a right loop would have logged."""
    if given.algo not in (None, "q", "sarsa", "expected-sarsa") or log.state_values:
        replayed = "only Q-learning, SARSA and Expected SARSA are replayed"
        raise InputError(f"{log.source} has no values, and {replayed}")
    rule, usual = RULES[given.algo or "q"], world.defaults if world else {"gamma": USUAL_GAMMA}
    numbers = {name: usual[name] for name in ("alpha", "gamma", "epsilon") if name in usual}
    meant = {name: value for name, value in asdict(given).items() if value is not None}
    settings = Settings(**parse_options(Settings, numbers) | meant)
    init = 0.0 if (init := given.starting_values(log, world)) is None else init
    if np.isnan(init).any():
        raise InputError(f"--init {settings.init}: a log with no values needs a number or a file")
    for row in np.flatnonzero(~world.available[log.state, log.action])[:1] if world else ():
        offer = f"does not offer the action of {log.row_name(row)}"
        raise InputError(f"{log.source}: its world {offer}")

    decay, averages = settings.alpha_decay, rule.bootstrap is Bootstrap.MEAN
    alphas = 1.0 / visit_counts(log.pairs) ** decay if decay else np.full(len(log), settings.alpha)
    picks = np.full(len(log), AVERAGE if averages else BEST)
    if rule.bootstrap is Bootstrap.TAKEN:  # but an episode may be cut off before a′ is logged
        picks = np.where(log.next_actions == NONE, BEST, log.next_actions)
    offered = world.available | ~world.acting[:, None] if world else np.ones(log.shape, bool)
    before, ahead, after = _learn(log, np.where(offered, init, -np.inf), alphas, picks, settings)
    went, picks = np.where(log.terminated, NONE, [log.next_state, picks])
    discount = np.where(log.terminated, 0.0, settings.gamma)
    working = Working(before, log.reward, discount, ahead, alphas)
    working = replace(working, next_state=went, next_action=picks)
    log = replace(log, updates=Updates(np.arange(len(log)), log.state, log.action, before, after))
    alpha = f"1/n^{decay:g}" if decay else settings.alpha
    loop = Loop(rule, alpha, settings.gamma, settings.epsilon if averages else None, init)
    status = np.full(len(log), UNCHECKED)
    return Verdict(JudgedRun(log, loop, working, status, given, world, relearned=True))


def _learn(log: Log, start: Floats, alphas: Floats, picks: Ints, settings: Settings) -> Floats:
    """The old value, the next value and the new value at each step. `picks` says which is next."""
    q, found = start.tolist(), array("d")
    columns = log.state, log.action, log.reward, log.next_state, log.terminated, alphas, picks
    steps = zip(*(column.data for column in columns), strict=True)  # Python's numbers are faster
    for state, action, reward, next_state, ended, alpha, pick in steps:
        row, old = q[next_state], q[state][action]
        value = 0.0 if ended else row[pick] if pick >= 0 else max(row)
        if pick == AVERAGE and not ended:
            value += settings.epsilon * (fmean(each for each in row if each > -inf) - value)
        q[state][action] = new = old + alpha * (reward + settings.gamma * value - old)
        found.extend((old, value, new))
    return np.reshape(found, (-1, 3)).T
