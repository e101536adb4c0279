"""What the steps alone show: how episodes end, and whether states say too much or too little."""

from collections.abc import Iterator

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking.evidence import Finding, Role, percent
from qtui.engine.checking.rules import previous_equal
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.planning.evaluation import random_policy, success_rate
from qtui.engine.worlds.world import World

HOPELESS = 0.01  # the chance of a goal, in all of a log's episodes together
FAIR_TRIAL = 1000  # episodes without a goal, where the chance of one is not known
ENDLESS = 100  # times as many steps as all the episodes before it took together
FEWEST_STEPS = 1000  # in fewer, most states may well be new
BEYOND_CHANCE = 4.5  # standard deviations
SAMPLE = 10_000  # steps
LANDMARKS = 100  # states that an episode may have been through
REWARDS = 20  # with more kinds, a reward is noise, and no part of an outcome
NEVER_ENDS = "an episode never ends"


def overrun(log: Log) -> Finding | None:
    """It is fatal if no reset ever follows."""
    if not log.overran.any():
        return None
    index = int(log.overran.argmax())
    end = "terminated" if log.terminated[index] else "was truncated"
    later = log.episode_starts[log.episode_starts > index]
    for_good = log.terminated[later].all() and index < len(log) / 2  # a gap is no reset
    message = f"An episode {end} at {log.row_name(index)}, and went on without a reset."
    message += " Leave the loop when terminated or truncated."
    failure = NEVER_ENDS if for_good else ""
    return Finding("episode-goes-on", message, log.first_row + index, failure, Role.STEP)


def never_ends(log: Log) -> Finding | None:
    """Where the run was stopped. A task that has no ends is not one whose episode never ends."""
    start = int(log.episode_starts[-1])
    if not log.terminated[:start].any() or log.terminated[-1] or len(log) < ENDLESS * start:
        return None
    took = f"it took {len(log) - start:,} steps, and all those before it {start:,}"
    advice = "Give each episode a step limit, and keep exploring."
    message = f"Episode {log.episode[-1] + 1:,} never ends: {took}. {advice}"
    return Finding("episode-never-ends", message, log.first_row + start, NEVER_ENDS, Role.STEP)


def next_action_not_taken(log: Log) -> Finding | None:
    other = (log.next_actions != log.taken_next) & (log.taken_next != NONE)
    return drawn_twice(log, int(other.argmax())) if other.any() and not log.gap else None


def drawn_twice(log: Log, index: int) -> Finding:
    seen = f"at {log.row_name(index)} the target used one, and the next step took another"
    advice = "Carry it over: state, action = next_state, next_action."
    message = f"SARSA's next action is drawn twice: {seen}. {advice}"
    return Finding("next-action-drawn-twice", message, log.first_row + index, role=Role.CHOICE)


def goal_missed(log: Log, world: World | None) -> Finding | None:
    """A task with no goal pays rewards of many sizes, or some above 0."""
    ends, paid = log.terminated | log.unsure_end, bool(log.reward.any())
    episodes = int(log.episode[-1] + (log.terminated | log.truncated)[-1])
    if world and world.goals.any():
        missed = not (ends & world.goals[log.next_state]).any()
    else:
        only_costs = log.reward.max() <= 0 and len(np.unique(log.reward)) <= 3
        missed = not paid or (only_costs and not ends.any() and episodes > 1)
    if not missed or (paid and not episodes):
        return None
    steps = f"{len(log):,} steps" if len(log) > 1 else "1 step"
    missing = f"No goal was reached in {steps}{'' if paid else ', and every reward was 0'}."
    is_hopeless, odds = episodes >= FAIR_TRIAL, f"that never did it in {episodes:,} episodes"
    if world and world.goals.any():
        chance = success_rate(world, random_policy(world), log.step_limit)
        is_hopeless = chance * episodes < HOPELESS
        odds = f"that does it with a chance of {chance:.1e} an episode"
    if is_hopeless and _is_random(log):
        message = f"{missing} Every action is already random, and {odds}, so exploring more cannot"
        message += " help. Reward steps on the way, start nearer the goal, or use an easier world."
        return Finding("goal-out-of-reach", message, None, "the goal is out of reach", Role.STEP)
    advice = "Explore more, or train for longer."
    return Finding("goal-never-reached", f"{missing} {advice}", role=Role.CHOICE)


def _is_random(log: Log) -> bool:
    """Whether the most visited states take their actions equally often."""
    visits = log.visits[log.visits.sum(axis=1).argsort()[-5:]]
    visits = visits[visits.sum(axis=1) >= 25 * visits.shape[1]]
    usual = visits.mean(axis=1, keepdims=True)
    return len(visits) > 0 and bool((np.abs(visits - usual) <= 4 * np.sqrt(usual)).all())


def seldom_seen_twice(log: Log, steps: int) -> Finding | None:
    """`steps` counts those in the log's gaps too, of which only the last table tells."""
    late, first = max(1, len(log) // 4), np.unique(log.state, return_index=True)[1]
    states = len(first) + log.states_in_gaps
    new = states / max(1, steps) if log.gap else np.count_nonzero(first >= len(log) - late) / late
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
    outcome = log.next_state.astype(np.int64) * REWARDS + (reward if len(rewards) <= REWARDS else 0)
    last = previous_equal(log.pairs)
    varies = np.bincount(log.pairs, (last >= 0) & (outcome != outcome[last])) > 0
    rows = np.flatnonzero(varies[log.pairs])[:SAMPLE]
    if not len(rows):
        return None
    pairs, outcome = log.pairs[rows], outcome[rows]
    surprised = outcome != outcome[previous_equal(pairs)]
    # Bins always hide a little of the situation, and then nearly every outcome varies.
    is_mostly_sure = varies[np.flatnonzero(log.visits.ravel() >= 20)].mean() < 2 / 3
    for what, context in _contexts(log, rows):
        last = previous_equal(pairs * (context.max() + 1) + context)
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
