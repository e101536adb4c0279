"""Which step of the environment each update learns from."""

import re
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.checking.scripts.layout import Layout
from qtui.engine.checking.scripts.reading import How, Reading
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.steps import Steps
from qtui.engine.learning.agent import NONE

LONGEST_SPAN = 1024
POWER = re.compile(r"(?i)(gamma|discount\w*) \*\*|pow(er)?\(")


class Alignment(NamedTuple):
    latest: Ints  # by update: the last step taken before it
    own: Ints  # the step that it learns from, or NONE: it plans, replays or only sets a value
    span: int = 1  # how many steps on its bootstrap lies
    in_bursts: bool = False  # whether updates wait for the end of the episode
    steps: Steps | None = None  # None if the updates themselves must stand for the steps


def share(chosen: Bools, among: Bools | None = None) -> float:
    counted = chosen if among is None else chosen[among]
    return float(counted.mean()) if counted.size else 0.0


def is_assignment(reading: Reading) -> Bools:
    """Such as `Q[goal] = 0`: nothing of the table goes into it."""
    return np.asarray((reading.kept == 0) & (reading.how == How.NOTHING))


def aligned(run: Run, layout: Layout, reading: Reading, steps: Steps | None) -> Alignment:
    if steps is None:
        return _by_chain(run, reading)
    latest = np.maximum(steps.clock.searchsorted(run.stores.clock) - 1, 0)
    worked = np.bincount(latest, ~is_assignment(reading), len(steps)) > 0
    counted = np.flatnonzero(~is_assignment(reading) | ~worked[latest])
    going_on = np.diff(steps.episode, append=-1) == 0
    updated = np.bincount(latest, minlength=len(steps)) > 0
    in_bursts = going_on.any() and share(updated, going_on) < 0.5

    span = _span(run, reading, counted)
    in_bursts &= span == 1
    choices = _in_turn(steps, latest, counted, backwards=bool(in_bursts))
    if not in_bursts and span == 1:
        choices += [_one_a_step(latest, counted, last) for last in (False, True)]
    scores = [_agreement(own, layout, reading, steps) for own in choices]
    if not choices or max(scores) < (0.5 if span == 1 else 0.99):
        return Alignment(latest, np.full(len(reading), NONE), span, bool(in_bursts), steps)
    own = choices[int(np.argmax(np.round(scores, 1)))]
    return Alignment(latest, own, span, bool(in_bursts), steps)


def in_step_order(own: Ints) -> Ints:
    """The updates that have a step of their own."""
    updates = np.flatnonzero(own >= 0)
    return updates[own[updates].argsort(kind="stable")]


def _one_a_step(latest: Ints, counted: Ints, last: bool) -> Ints:
    own, steps = np.full(len(latest), NONE), latest[counted]
    chosen = counted[np.diff(steps, append=-1) != 0 if last else np.diff(steps, prepend=-1) != 0]
    own[chosen] = latest[chosen]
    return own


def _in_turn(steps: Steps, latest: Ints, counted: Ints, backwards: bool) -> list[Ints]:
    """An episode's nth update for its nth step, or its nth from the end, if each step has one."""
    episode, sizes = steps.episode[latest[counted]], np.bincount(steps.episode)
    made = np.bincount(episode, minlength=len(sizes))
    complete, unfinished = made == sizes, np.arange(len(sizes)) == len(sizes) - 1
    if share(complete | (unfinished & (made < sizes)), made > 0) < 0.9:
        return []
    turn = np.arange(len(counted)) - episode.searchsorted(episode)
    first, choices = steps.episode.searchsorted(episode), []
    for nth, usable in ((turn, made <= sizes), (sizes[episode] - 1 - turn, complete))[
        : 1 + backwards
    ]:
        choices.append(np.full(len(latest), NONE))
        choices[-1][counted] = np.where(usable[episode], first + nth, NONE)
    return choices


def _agreement(own: Ints, layout: Layout, reading: Reading, steps: Steps) -> float:
    """How surely these updates are about these steps, from 0 to 1. A mistake spoils only a part."""
    updates = in_step_order(own)[:5000]
    at, state, ahead = own[updates], reading.state[updates], reading.next_state[updates]
    left, reached = (layout.states_observed(c[at]) for c in (steps.observed, steps.next_observed))
    signs = [share(state == left), share(ahead == reached, ahead >= 0)]
    if len(np.unique(state)) > 1:
        signs.append(share(ahead[:-1] == state[1:], ahead[:-1] >= 0))
    signs.append(0.6 * max(share(ahead == state, ahead >= 0), share(state[1:] == state[:-1])))
    codes, actions = steps.action[at], reading.action[updates]
    if not layout.state_values and len(np.unique(actions)) > 1 and not np.isnan(codes).any():
        chance = np.bincount(actions + 1).max() / len(actions)
        signs.append((share(commonest(codes, actions) == actions) - chance) / (1 - chance))
    return max(signs)


def commonest(keys: np.ndarray, values: Ints) -> Ints:
    """For each key, the value that goes with it most often."""
    _, key = np.unique(keys, return_inverse=True)
    size = int(values.max(initial=0)) + 2
    pairs, counts = np.unique(key * size + values + 1, return_counts=True)
    best = np.zeros(key.max(initial=0) + 1, int)
    order = counts.argsort(kind="stable")
    best[pairs[order] // size] = pairs[order] % size - 1
    return best[key]


def _span(run: Run, reading: Reading, updates: Ints) -> int:
    """An n-step update weighs its bootstrap by γⁿ, and takes it from the nth update after it."""
    asking = updates[(reading.next_state[updates] >= 0) & (reading.step[updates] > 0)][:2000]
    if len(asking) < 5:
        return 1
    gamma = reading.named_gamma[asking]
    if any(POWER.search(term.text) for each in run.used for term in run.formulas[each].terms):
        gamma = np.full(len(asking), next(iter(run.discounts_in_scope.values()), np.nan))
    powers = np.log(reading.weight / reading.step)[asking] / np.log(gamma)
    if np.isfinite(powers[0]) and powers[0] > 1.5 and np.allclose(powers, round(powers[0])):
        return round(float(powers[0]))
    state, action = reading.state[updates], reading.action[updates]
    ahead, chosen = reading.next_state[asking], reading.next_action[asking]
    at, rates = updates.searchsorted(asking), []
    if max(share(ahead == state[np.minimum(at + lag, len(state) - 1)]) for lag in (0, 1)) > 0.9:
        return 1
    for span in range(1, min(LONGEST_SPAN, len(updates) // 2)):
        later = np.minimum(at + span, len(updates) - 1)
        rates.append(share((ahead == state[later]) & ((chosen < 0) | (chosen == action[later]))))
    best = int(np.argmax(rates)) if rates else 0
    return (
        best + 1 if rates and rates[best] > max(0.75, rates[0] + 0.2, np.median(rates) + 0.3) else 1
    )


def _by_chain(run: Run, reading: Reading) -> Alignment:
    """With no steps to go by, a line plans if its updates do not follow on, and another's do."""
    state, ahead = reading.state, reading.next_state
    if share(ahead[1:] == state[:-1], ahead[1:] >= 0) > max(
        0.9, share(ahead[:-1] == state[1:], ahead[:-1] >= 0)
    ):
        each = np.arange(len(state))  # it goes back through each episode
        return Alignment(each, np.full(len(each), NONE), in_bursts=True)
    lines = np.array([formula.store_number for formula in run.formulas])[run.stores.formula]
    following = {}
    for line in np.unique(lines[reading.next_state >= 0]).tolist():
        state, ahead = reading.state[lines == line], reading.next_state[lines == line]
        moved = (ahead[:-1] >= 0) & (ahead[:-1] != state[:-1])
        following[line] = share(ahead[:-1] == state[1:], moved)
    plans = [line for line, rate in following.items() if rate < 0.3 < max(following.values())]
    is_step = ~np.isin(lines, plans)
    # An assignment is a step only where the update before it led to its state.
    led_here = np.roll(reading.next_state, 1) == reading.state
    is_step &= ~is_assignment(reading) | led_here | is_assignment(reading).all()
    latest = np.maximum(is_step.cumsum() - 1, 0)
    own = np.where(is_step, latest, NONE)
    return Alignment(latest, own, _span(run, reading, in_step_order(own)))
