"""The states that the agent really passed through, whatever its updates took them to be.

Three things speak of each state: the environment's observation, the cell that the last update
bootstrapped from, and the cell that the next update writes. Where they differ in a regular way,
the odd one out is the mistake.
"""

from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.scripts.alignment import Alignment, commonest, in_step_order, share
from qtui.engine.checking.scripts.layout import Layout
from qtui.engine.checking.scripts.reading import How, Reading
from qtui.engine.checking.scripts.steps import Steps
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Columns

ENOUGH = 5  # cases, before something counts as regular


@dataclass(frozen=True, eq=False)
class Journey(Columns):
    """By step. NONE is not known."""

    update: Ints  # its own
    state: Ints
    action: Ints
    reward: Floats  # as the environment paid it
    next_state: Ints
    goes_on: Bools  # whether the next step follows from it
    terminated: Bools
    truncated: Bools
    unsure_end: Bools  # either may be true
    flagged: Bools  # whether the environment says when it ends


def journey_of(layout: Layout, reading: Reading, alignment: Alignment) -> Journey:
    steps, mine = alignment.steps, in_step_order(alignment.own)
    update = np.full(len(steps) if steps else max(1, len(mine)), NONE)
    update[alignment.own[mine]] = mine

    def column(values: Ints) -> Ints:
        return np.where(update >= 0, values[update], NONE)

    state, action = column(reading.state), column(reading.action)
    ahead = np.maximum(column(reading.next_state), NONE) if alignment.span == 1 else 0 * state - 1
    goes_on = np.diff(steps.episode if steps else 0 * state, append=-1) == 0
    flagged = bool(steps and not np.isnan(steps.terminated).all())
    marked = flagged or bool(steps and steps.episode[-1] > steps.episode[0])

    seen = _observed(layout, steps, state, ahead) if steps else None
    if seen:
        state, next_state = _by_observation(*seen, state, ahead, goes_on)
    else:
        state, next_state = _by_chain(layout, state, ahead, goes_on, marked)
    if steps and not layout.state_values:
        action = _actions(layout, steps, action, goes_on)
    state = np.where((state < 0) & np.roll(goes_on, 1), np.roll(next_state, 1), state)
    following = np.where(goes_on, np.roll(state, -1), NONE)
    final = (column(reading.how) == How.NOTHING) | (column(reading.how) == How.LOOSE) & (ahead < 0)
    ends_unmarked = final & (not marked) & ~final.all() & (alignment.span == 1)
    next_state = np.where((next_state < 0) & ~ends_unmarked, following, next_state)
    goes_on &= (next_state == following) & (next_state >= 0)
    ends = _ends(steps if flagged else None, state, next_state, goes_on, final)
    reward = steps.reward if steps else np.full(len(state), np.nan)
    return Journey(update, state, action, reward, next_state, goes_on, *ends, np.array(flagged))


def _observed(layout: Layout, steps: Steps, state: Ints, ahead: Ints) -> tuple[Ints, Ints] | None:
    """The states before and after each step, if the table's keys are the observations."""
    left, reached = map(layout.states_observed, (steps.observed, steps.next_observed))
    if (state < 0).all():
        return (left, reached) if share(left >= 0) > 0.9 else None
    agrees = (state == left) | (state == reached) | ((ahead == reached) & (ahead >= 0))
    if share(agrees, (state >= 0) & (reached >= 0)) <= 0.9:
        return None
    return left, layout.add_observed(steps.next_observed)


def _by_observation(
    left: Ints, reached: Ints, state: Ints, ahead: Ints, goes_on: Bools
) -> tuple[Ints, Ints]:
    """A script may move the agent itself now and then, so only regular differences count."""
    within = np.roll(goes_on, 1) & (left >= 0) & (state >= 0)
    moved = (left != reached) & (left >= 0) & (reached >= 0)
    odd = (state != left) & (left >= 0) & (state >= 0)
    too_early, stale = state == reached, state == np.roll(state, 1)
    if odd[within].sum() >= ENOUGH and max(share(too_early, within), share(stale, within)) > 0.99:
        state = np.where(left >= 0, left, state)
    first = ~np.roll(goes_on, 1) & odd
    if first.sum() >= ENOUGH and share(state == np.roll(reached, 1), first) > 0.95:
        state = np.where(first, left, state)  # what reset returned was not used
    state = np.where(state < 0, left, state)

    differs = (ahead != reached) & (ahead >= 0) & (reached >= 0)
    confirmed = share(np.roll(state, -1) == reached, goes_on & differs) > 0.9
    regular = share(differs, moved & (ahead >= 0)) > 0.3 and (
        confirmed or share(ahead == state) > 0.9
    )
    restarts = share(ahead == np.roll(state, -1), differs & ~goes_on) > 0.9
    wrong = differs & (regular | (restarts & ~goes_on)) & (differs.sum() >= ENOUGH)
    return state, np.where(wrong | (ahead < 0), reached, ahead)


def _by_chain(
    layout: Layout, state: Ints, ahead: Ints, goes_on: Bools, marked: bool
) -> tuple[Ints, Ints]:
    """`marked` says whether the ends of episodes are known; if not, they look like jumps."""
    following = np.roll(state, -1)
    linked = goes_on & (state >= 0) & (ahead >= 0) & (following >= 0)
    broken = linked & (ahead != following)
    if broken.sum() < ENOUGH:
        return state, ahead
    for part in _parts(layout) if marked else [np.arange(len(layout.states))]:
        here, there, after = part[state], part[ahead], part[following]
        least = 0.02 if marked else 0.1
        if share(there == here, linked) > 0.999 and share(after != here, linked) > least:
            return state, np.where(goes_on, following, NONE)
        stays = share(after == here, linked) > (0.999 if marked else 0.98)
        if stays and share(there != here, linked) > least and (marked or not _sweeps(state)):
            return np.where(np.roll(linked, 1), np.roll(ahead, 1), state), ahead
    return state, ahead


def _parts(layout: Layout) -> list[Ints]:
    """A number for each state, and then for each of its coordinates."""
    keys = list(layout.states)
    parts = [np.arange(len(keys))]
    if all(isinstance(key, tuple) and len(key) == len(keys[0]) <= 16 for key in keys):
        for values in zip(*keys, strict=True):
            numbers: dict[object, int] = {}
            parts.append(np.array([numbers.setdefault(value, len(numbers)) for value in values]))
    return parts


def _sweeps(state: Ints) -> bool:
    """Whether it goes through the states in turn, with as many updates for each."""
    lengths = np.diff(np.flatnonzero(np.diff(state)))
    return len(lengths) > 1 and len(np.unique(lengths)) <= 3


def _actions(layout: Layout, steps: Steps, action: Ints, goes_on: Bools) -> Ints:
    """An update's action is believed, unless it is regularly that of the step after."""
    taken = layout.actions_taken(steps.action)
    known = (action >= 0) & ~np.isnan(steps.action)
    if known.any() and share(taken == action, known) < 0.9:
        early = share(np.roll(taken, -1) == action, known & goes_on) > 0.99
        stuck = len(np.unique(action[known])) == 1 and share(taken >= 0) > 0.99
        if early or stuck:
            return np.where(taken >= 0, taken, action)
        named = commonest(steps.action, np.where(known, action, NONE))  # its name for each code
        taken = named
    return np.where(action >= 0, action, taken)


def _ends(
    steps: Steps | None, state: Ints, next_state: Ints, goes_on: Bools, final: Bools
) -> tuple[Bools, Bools, Bools]:
    """Terminated, truncated, and unsure."""
    acted_in = np.isin(next_state, state) & (next_state >= 0)
    if steps is None:
        terminated = ~goes_on & (final | ~acted_in)
        terminated[-1] &= final[-1]
        return terminated, ~goes_on & ~terminated, ~goes_on
    terminated, last = steps.terminated == 1, np.diff(steps.episode, append=-1) != 0
    # A home-made `done` may also mean that time is up. A terminal state ends it every time.
    unsure = terminated & ~steps.trusted & (acted_in | (next_state < 0))
    unsure |= terminated & ~steps.trusted & (np.bincount(next_state + 1)[next_state + 1] < 3)
    cut = steps.truncated & last
    return terminated, ~terminated & last, unsure | (last & ~terminated & ~(cut & steps.tells_why))
