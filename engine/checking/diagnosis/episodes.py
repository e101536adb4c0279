"""How episodes end, or fail to."""

import numpy as np

from qtui.engine.checking.evidence import Finding, Role
from qtui.engine.checking.run import Loop
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.planning.evaluation import success_rate
from qtui.engine.worlds.world import World

HOPELESS = 0.01  # the chance of a goal, in all of a log's episodes together
FAIR_TRIAL = 1000  # episodes without a goal, where the chance of one is not known
ENDLESS = 100  # times as many steps as all the episodes before it took together


def overrun(log: Log) -> Finding | None:
    """It is fatal if no reset ever follows."""
    if not log.overran.any():
        return None
    index = int(log.overran.argmax())
    end = "terminated" if log.terminated[index] else "was truncated"
    later = log.episode_starts[log.episode_starts > index]
    for_good = log.terminated[later].all() and index < len(log) / 2  # a gap is no reset
    return Finding(
        "episode-goes-on",
        f"An episode {end} at {log.row_name(index)}, and went on without a reset. "
        "Leave the loop when terminated or truncated.",
        log.first_row + index,
        "an episode never ends" if for_good else "",
        Role.STEP,
    )


def never_ends(log: Log) -> Finding | None:
    """Where the run was stopped. A task that has no ends is not one whose episode never ends."""
    start = int(log.episode_starts[-1])
    if not log.terminated[:start].any() or log.terminated[-1] or len(log) < ENDLESS * start:
        return None
    return Finding(
        "episode-never-ends",
        f"Episode {log.episode[-1] + 1:,} never ends: it took {len(log) - start:,} steps, and all "
        f"those before it {start:,}. Give each episode a step limit, and keep exploring.",
        log.first_row + start,
        failure="an episode never ends",
        role=Role.STEP,
    )


def next_action_not_taken(log: Log, loop: Loop) -> Finding | None:
    other = (log.next_action != NONE) & (log.taken_next != NONE)
    other &= log.next_action != log.taken_next
    if loop.rule.name == "sarsa" and other.any() and not log.gap:
        return drawn_twice(log, int(other.argmax()))
    return None


def drawn_twice(log: Log, index: int) -> Finding:
    return Finding(
        "next-action-drawn-twice",
        f"SARSA's next action is drawn twice: at {log.row_name(index)} the target used one, and "
        "the next step took another. Carry it over: state, action = next_state, next_action.",
        log.first_row + index,
        role=Role.CHOICE,
    )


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
    chance = _chance_of_a_goal(world, log)
    if _is_random(log) and (
        episodes >= FAIR_TRIAL if chance is None else chance * episodes < HOPELESS
    ):
        odds = f"that never did it in {episodes:,} episodes"
        if chance is not None:
            odds = f"that does it with a chance of {chance:.1e} an episode"
        return Finding(
            "goal-out-of-reach",
            f"{missing} Every action is already random, and {odds}, so exploring more cannot "
            "help. Reward steps on the way, start nearer the goal, or use an easier world.",
            failure="the goal is out of reach",
            role=Role.STEP,
        )
    advice = "Explore more, or train for longer."
    return Finding("goal-never-reached", f"{missing} {advice}", role=Role.CHOICE)


def _is_random(log: Log) -> bool:
    """Whether the most visited states take their actions equally often."""
    visits = log.visits[log.visits.sum(axis=1).argsort()[-5:]]
    visits = visits[visits.sum(axis=1) >= 25 * visits.shape[1]]
    usual = visits.mean(axis=1, keepdims=True)
    return len(visits) > 0 and bool((np.abs(visits - usual) <= 4 * np.sqrt(usual)).all())


def _chance_of_a_goal(world: World | None, log: Log) -> float | None:
    if not world or not world.goals.any():
        return None
    uniform = world.available / np.maximum(world.available.sum(axis=1, keepdims=True), 1)
    return success_rate(world, uniform, log.step_limit)
