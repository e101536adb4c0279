"""The world that a log came from: the real one if it is known, or else a sketch from the log."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.checking.log import Log
from qtui.engine.errors import InputError, located
from qtui.engine.worlds.gym_ids import TOY_TEXT, gym_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import OUTCOME, World, best_paid_ends

SKETCHED = 4_000_000  # outcomes


def recorded_world(log: Log) -> tuple[Log, World] | None:
    """Only Gymnasium's own tables are made, so that nothing a log names is imported or run."""
    if not log.setup or log.setup.world not in TOY_TEXT:
        return None
    arguments = {key: value for key, value in log.setup.arguments.items() if key.isidentifier()}
    arguments |= {"render_mode": None, "max_episode_steps": log.setup.max_steps or -1}
    options = WorldOptions(env_arg=tuple(f"{key}={value!r}" for key, value in arguments.items()))
    with suppress(InputError):  # without Gymnasium, or where a wrapper changed the world
        world = gym_world(log.setup.world, options)
        if not _impossible(placed := placed_in(log, world), world).any():
            return placed, world
    return None


def placed_in(log: Log, world: World) -> Log:
    """The log, numbered as the world is."""
    with located(f"{log.source} is not from {world.name}"):
        states = [0 if name == "(end)" else world.find_state(name) for name in log.states]
        actions = [world.find_action(name) for name in log.actions]
    names = tuple(map(world.state_name, range(world.shape[0])))
    log = log.renumbered(
        np.array(states), np.array(actions), states=names, actions=world.action_names
    )
    return log.as_costs() if world.costs and not log.costs else log


def mismatch(log: Log, world: World) -> str | None:
    for row in np.flatnonzero(_impossible(log, world))[:1].tolist():
        return f"Row {row + 1:,} cannot happen in {world.name}, so its policy was not judged."
    return None


def _impossible(log: Log, world: World) -> Bools:
    """The moves that the world's table does not hold. Rewards are let off for rounding."""
    possible = np.roll(log.overran, 1) | ~world.acting[log.state]
    for slot in np.moveaxis(world.outcomes, 2, 0):
        pairs = log.state.astype(int) * world.shape[1] + log.action
        moves = np.where(slot["probability"] > 0, slot["next_state"].astype(int), -1).take(pairs)
        paid = np.abs(slot["reward"].take(pairs) - log.reward) <= 0.051
        arrives = (moves == log.next_state) | (log.last_of_episode & (moves >= 0))
        possible |= arrives & (paid | (slot["noise"] > 0).take(pairs))
    return np.asarray(~possible)


def sketched_world(log: Log) -> World:
    """The commonest moves that the log shows. An action never taken ends where it begins."""
    states, actions = log.shape
    pairs = log.state.astype(np.int64) * actions + log.action
    moves, first, counts = np.unique(
        pairs * states + log.next_state, return_index=True, return_counts=True
    )
    order = np.lexsort((-counts, moves // states))
    pairs, first, counts = pairs[first[order]], first[order], counts[order]
    slots = np.arange(len(pairs)) - pairs.searchsorted(pairs)
    width = max(1, min(int(slots.max()) + 1, 8, SKETCHED // (states * actions)))

    table = np.zeros((states * actions, width), OUTCOME)
    table["next_state"], table["terminated"] = np.arange(len(table))[:, None] // actions, True
    going_on = np.bincount(log.next_state[~log.terminated], minlength=states) + log.visits.sum(1)
    table["probability"][:, 0] = np.repeat(going_on > 0, actions)
    kept = slots < width
    where, rows = (pairs[kept], slots[kept]), first[kept]
    table["probability"][where] = counts[kept]
    for name in ("reward", "next_state", "terminated"):
        table[name][where] = getattr(log, name)[rows]
    table["probability"] /= np.maximum(table["probability"].sum(axis=1, keepdims=True), 1)

    outcomes = table.reshape(states, actions, width)
    starts = np.bincount(log.state[log.episode_starts], minlength=states) / len(log.episode_starts)
    ends = best_paid_ends(np.where(log.visits[..., None] > 0, outcomes, np.zeros(1, OUTCOME)))
    name = Path(log.source).name
    return World(name, outcomes, starts, ends, log.actions, log.states, costs=log.costs)
