"""The world that a log came from: the real one if it is known, or else a sketch from the log."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError, located
from qtui.engine.logs.log import END, Log, Numbering
from qtui.engine.worlds.gym_worlds import TOY_TEXT, gym_id, gym_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import OUTCOME, World, best_paid_ends

SKETCHED = 4_000_000  # outcomes
UNLIKELY = 6  # standard deviations
OFTEN = 30  # tries of a pair, from which to tell its chances


def with_world(log: Log, world: World | None) -> tuple[Log, World | None]:
    """The world given, or else the one that the log names; and the log, numbered as that is.

    Only Gymnasium's own tables are made, so that nothing a log names is imported or run.
    """
    if world:
        return _placed_in(log, world), world
    if log.setup and gym_id(log.setup.world) in TOY_TEXT:
        arguments = {k: v for k, v in log.setup.arguments.items() if k.isidentifier()}
        arguments |= {"render_mode": None, "max_episode_steps": log.setup.max_steps or -1}
        options = WorldOptions(env_arg=tuple(f"{k}={v!r}" for k, v in arguments.items()))
        with suppress(InputError):  # without Gymnasium, or where a wrapper changed the moves
            world = gym_world(log.setup.world, options)
            placed = _placed_in(log, world)
            if log.state_values or (_outcomes_met(placed, world) >= 0).all():
                return placed, world
    return log, None


def numbering_in(log: Log, world: World) -> tuple[Numbering, Numbering]:
    """Of the log's states and of its actions."""
    with located(f"{log.source} is not from {world.name}"):
        states = [0 if name == END else world.find_state(name) for name in log.states]
        actions = [0] if log.state_values else list(map(world.find_action, log.actions))
    names = tuple(map(world.state_name, range(world.shape[0])))
    action_names = log.actions if log.state_values else world.action_names
    return Numbering(np.array(states), names), Numbering(np.array(actions), action_names)


def _placed_in(log: Log, world: World) -> Log:
    log = log.renumbered(*numbering_in(log, world))
    return log.as_costs() if world.costs and not log.costs else log


def as_met(log: Log, world: World) -> World | str:
    """The world with the rewards that the log was paid; or why the log is not from it."""
    slots = _outcomes_met(log, world)
    for row in np.flatnonzero(slots < 0)[:1].tolist():
        return f"{log.row_name(row).capitalize()} cannot happen in {world.name}"
    if not world.starts[log.state[log.episode_starts[1:]]].all():
        return f"The episodes start elsewhere than in {world.name}"
    if not _chances_agree(log, world, slots):
        return f"The moves do not come with the chances that {world.name} gives them"
    outcomes = world.outcomes
    met = outcomes.reshape(-1, outcomes.shape[2])[log.pairs, slots]
    error = log.reward_precision.error(log.reward)
    if ((np.abs(met["reward"] - log.reward) <= error) | (met["noise"] > 0)).all():
        return world
    # A wrapper may pay another reward for each kind of outcome.
    repaid = outcomes.copy()
    kinds, met_kinds = (each["reward"] + 1j * each["terminated"] for each in (outcomes, met))
    for kind in np.unique(kinds[(outcomes["probability"] > 0) & world.live[:, None, None]]):
        paid = log.reward[met_kinds == kind]
        if not len(paid) or np.ptp(paid) > 0:
            return f"The rewards are not those of {world.name}"
        repaid["reward"][kinds == kind] = paid[0]
    return replace(world, outcomes=repaid)


def _outcomes_met(log: Log, world: World) -> Ints:
    """Which of its pair's outcomes each step met, or −1. One with the same reward is preferred."""
    best, found = np.zeros(len(log), np.int8), np.full(len(log), -1)
    for slot, outcomes in enumerate(np.moveaxis(world.outcomes, 2, 0)):
        fields = "probability", "next_state", "terminated", "reward"
        chance, arrival, ends, reward = (outcomes[name].take(log.pairs) for name in fields)
        arrives = (arrival == log.next_state) | (ends & log.last_of_episode)
        arrives &= (chance > 0) & (ends | ~log.terminated | log.unsure_end)
        score = arrives * (1 + 2 * (arrival == log.next_state) + np.isclose(reward, log.reward))
        found, best = np.where(score > best, slot, found), np.maximum(best, score)
    past_the_end = np.roll(log.overran, 1) | ~world.acting[log.state]
    return np.where(past_the_end, np.maximum(found, 0), found)


def _chances_agree(log: Log, world: World, slots: Ints) -> bool:
    """Pearson's test, over the pairs that were tried often enough for it."""
    outcomes = world.outcomes.reshape(-1, world.outcomes.shape[2])
    width, visits = outcomes.shape[1], log.visits.ravel()
    counts = np.bincount(log.pairs * width + slots, minlength=outcomes.size).reshape(-1, width)
    often = np.flatnonzero(visits >= OFTEN)
    outcomes, counts = outcomes[often], counts[often]
    alike = outcomes["next_state"][:, :, None] == outcomes["next_state"][:, None, :]
    alike |= outcomes["terminated"][:, :, None] & outcomes["terminated"][:, None, :]
    first = alike.argmax(axis=1) == np.arange(width)  # outcomes that look the same are one
    expected = (alike * outcomes["probability"][:, None]).sum(axis=2) * visits[often, None]
    seen, used = (alike * counts[:, None]).sum(axis=2), first & (expected >= 5)
    statistic = ((seen - expected)[used] ** 2 / expected[used]).sum()
    return bool(statistic <= used.sum() + UNLIKELY * np.sqrt(2 * used.sum()))


def sketched_world(log: Log) -> World:
    """The commonest moves that the log shows, with their mean rewards.

    An action never taken ends where it begins.
    """
    states, actions = log.shape
    moves, first, move_of, counts = np.unique(
        (log.pairs * states + log.next_state) * 2 + log.terminated, True, True, True
    )
    rewards = np.bincount(move_of, log.reward - log.reward[first][move_of]) / counts
    order = np.lexsort((-counts, moves // (2 * states)))
    first, counts, rewards = first[order], counts[order], (rewards + log.reward[first])[order]
    pairs = log.pairs[first]
    slots = np.arange(len(pairs)) - pairs.searchsorted(pairs)
    width = max(1, min(int(slots.max()) + 1, 32, SKETCHED // (states * actions)))

    table = np.zeros((states * actions, width), OUTCOME)
    table["next_state"], table["terminated"] = np.arange(len(table))[:, None] // actions, True
    going_on = np.bincount(log.next_state[~log.terminated], minlength=states) + log.visits.sum(1)
    table["probability"][:, 0] = np.repeat(going_on > 0, actions)
    kept = slots < width
    where, rows = (pairs[kept], slots[kept]), first[kept]
    table["probability"][where], table["reward"][where] = counts[kept], rewards[kept]
    for name in ("next_state", "terminated"):
        table[name][where] = getattr(log, name)[rows]
    table["probability"] /= np.maximum(table["probability"].sum(axis=1, keepdims=True), 1)

    outcomes = table.reshape(states, actions, width)
    starts = np.bincount(log.state[log.episode_starts], minlength=states) / len(log.episode_starts)
    ends = best_paid_ends(np.where(log.visits[..., None] > 0, outcomes, np.zeros(1, OUTCOME)))
    name = Path(log.source).name
    return World(name, outcomes, starts, ends, log.actions, log.states, costs=log.costs)
