"""Whether the states say too much, or too little, about the situation."""

from collections.abc import Iterator

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking.diagnosis.figures import percent
from qtui.engine.checking.evidence import Finding, Role
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

FEWEST_STEPS = 1000
BEYOND_CHANCE = 4.5  # standard deviations
SAMPLE = 10_000  # steps
LANDMARKS = 100  # states that an episode may have been through


def seldom_seen_twice(log: Log, steps: int) -> Finding | None:
    """`steps` counts those in the log's gaps too, of which only the last table tells."""
    late, first = max(1, len(log) // 4), np.unique(log.state, return_index=True)[1]
    states = len(first) + log.states_in_gaps
    new = states / steps if log.gap else np.count_nonzero(first >= len(log) - late) / late
    if steps < FEWEST_STEPS or new < 0.5:
        return None
    return Finding(
        "states-seldom-seen-twice",
        f"States are hardly ever seen twice: {states:,} states in {steps:,} steps, and "
        f"{percent(new)} of the {'late ' * (not log.gap)}steps are in a new one. A table learns "
        "nothing about a state that it has not met. Use fewer, wider bins, or leave out what "
        "does not matter.",
        failure="states are hardly ever seen twice",
        role=Role.STEP,
    )


def shared_by_situations(log: Log) -> Finding | None:
    """In a true state, what came before tells nothing more about what comes next."""
    rewards, reward = np.unique(log.reward, return_inverse=True)
    outcome = log.next_state.astype(np.int64) * 20 + (reward if len(rewards) <= 20 else 0)
    last = _last_alike(log.pairs)
    varies = np.bincount(log.pairs, (last >= 0) & (outcome != outcome[last])) > 0
    rows = np.flatnonzero(varies[log.pairs])[:SAMPLE]
    if not len(rows):
        return None
    pairs, outcome = log.pairs[rows], outcome[rows]
    surprised = outcome != outcome[_last_alike(pairs)]
    # Bins always hide a little of the situation, and then nearly every outcome varies.
    is_mostly_sure = varies[np.flatnonzero(log.visits.ravel() >= 20)].mean() < 2 / 3
    for what, context in _contexts(log, rows):
        last = _last_alike(pairs * (context.max() + 1) + context)
        was, still = surprised[last >= 0], (outcome != outcome[last])[last >= 0]
        before, after = was.sum(), still.sum()
        is_real = before - after > BEYOND_CHANCE * np.sqrt((was != still).sum())
        if is_real and after <= before * (0.75 if is_mostly_sure else 0.25):
            state = np.bincount(log.state[rows], surprised).argmax()
            return Finding(
                "situations-share-a-state",
                f"Different situations share a state, such as {log.states[state]}. The same state "
                f"and action led somewhere else than the time before {before:,} times, but only "
                f"{after:,} times once {what} is known. Put all that matters into the state, and "
                "give each situation a number of its own.",
                log.first_row + int(rows[log.state[rows] == state][0]),
                role=Role.STEP,
            )
    return None


def _contexts(log: Log, rows: Ints) -> Iterator[tuple[str, Ints]]:
    """What an episode's past may add to its state."""
    starts = log.episode_starts[log.episode[rows]]
    yield "the step before", np.where(rows > starts, log.pairs[rows - 1] + 1, 0)
    past = log.state[: rows[-1] + 1]
    for state in np.bincount(past).argsort()[::-1][:LANDMARKS].tolist():
        visits = np.append(0, np.cumsum(past == state))
        been = (visits[rows + 1] > visits[starts]).astype(np.int64)
        yield f"whether the episode has been in {log.states[state]}", been


def _last_alike(keys: Ints) -> Ints:
    """The place of the last equal key before each, or −1."""
    order, last = keys.argsort(kind="stable"), np.full(len(keys), -1)
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    last[order[again + 1]] = order[again]
    return last


def slipping(log: Log, world: World | None) -> str | None:
    """Moves that go astray by chance look like a bug in the policy."""
    pair = log.visits.argmax()
    arrivals = np.bincount(log.next_state[log.pairs == pair])
    spread = np.count_nonzero(arrivals >= 0.03 * arrivals.sum())
    slips = world.layout is not None if world else 2 < spread <= 5
    if not slips or arrivals.sum() < 100 or spread < 2 or arrivals.max() > 0.9 * arrivals.sum():
        return None
    state, action = divmod(int(pair), len(log.actions))
    return (
        f"Moves slip: from {log.states[state]}, action {log.actions[action]} led to {spread} "
        f"different states, the likeliest {percent(arrivals.max() / arrivals.sum())} of the time. "
        "So a best action may point away from the goal, and the best policy may fail. "
        "That is no bug."
    )
