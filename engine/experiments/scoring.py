"""The exact returns of many greedy policies.

Scoring one policy of a small world costs more in Python than its whole run does in compiled code.
So the policies' Markov chains are laid side by side as one chain, and valued in one go. Each keeps
only the states that its policy can reach, which are often few.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.compiling import Tiered
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.model import PackedRows, model_of, net
from qtui.engine.planning.ordering import Ordering
from qtui.engine.worlds.world import World

MOST_AT_ONCE = 2**18  # pairs and edges, in all the chains together


@np.errstate(invalid="ignore")
def greedy_returns(world: World, tables: Floats, gamma: float) -> Floats:
    """What each table's greedy policy earns from the start: infinite if it loops at γ = 1.

    As in a learner's table, an action that is not available must have −inf.
    """
    # NaN counts as −inf. NumPy is several times quicker here with the actions as the first axis.
    by_action = np.fmax(np.moveaxis(tables, 2, 0), -math.inf, order="C")
    is_best = np.moveaxis(by_action == by_action.max(axis=0), 0, 1) & world.available.T.copy()
    # Seeds often share a policy: before they have met a reward, and once they have converged.
    keys = np.packbits(is_best.reshape(len(tables), -1), axis=1)
    _, firsts, policy_of = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), True, True)
    at_once = max(1, MOST_AT_ONCE // model_of(world).size)
    chances = world.starts[world.starts > 0]
    parts = (is_best[firsts[at : at + at_once]] for at in range(0, len(firsts), at_once))
    returns = [(_at_starts(world, part, gamma) * chances).sum(axis=1) for part in parts]
    return np.concatenate(returns)[policy_of]


def _at_starts(world: World, is_best: Bools, gamma: float) -> Floats:
    """[table, start]: the values of each greedy policy."""
    model, count, starts = model_of(world), len(is_best), np.flatnonzero(world.starts)
    rewards, gross, ending = np.empty((3, count * world.shape[0]))
    tails, heads = np.empty((2, count * len(model.heads)), np.int32)
    chances, numbers = np.empty(len(heads)), np.empty((count, world.shape[0]), np.int64)
    states, edges = _lay_out(
        model.rows,
        model.ending.ravel(),
        model.ordering().order,
        starts,
        np.ascontiguousarray(is_best),
        numbers,
        (rewards, gross, ending),
        (tails, heads, chances),
        operations=5 * count * model.size,
    )
    means = net(rewards[:states], gross[:states])[:, None]
    work = model.ordering().work * states / world.shape[0]
    chain = replace(
        model,
        rewards=means,
        cancelled=gross[:states, None] - np.abs(means),
        ending=ending[:states, None],
        pairs=tails[:edges],
        heads=heads[:edges],
        chances=chances[:edges],
        ordering=lambda: Ordering(np.arange(states), work),  # they are numbered in a good order
    )
    return chain_values(chain, gamma)[numbers[:, starts]]


@Tiered
def _lay_out(
    rows: PackedRows,
    pair_endings: Floats,
    order: Ints,
    starts: Ints,
    is_best: Bools,  # [table, action, state]
    numbers: Ints,
    by_state: tuple[Floats, Floats, Floats],
    by_edge: tuple[NDArray[np.int32], NDArray[np.int32], Floats],
) -> tuple[int, int]:
    """Fill in the chain, and each [table, state]'s number in it. Return its states and edges."""
    first_edge, world_heads, world_chances, pair_rewards = rows
    rewards, gross, endings = by_state
    tails, heads, chances = by_edge
    actions = len(pair_rewards) // len(order)
    reached_by, queue, shares = [-1] * len(order), [0] * len(order), [0.0] * len(pair_rewards)
    states = edges = 0

    for table in range(len(is_best)):
        # Search from the starts, sharing each choice among the best actions.
        searched, found = 0, len(starts)
        for index in range(found):
            queue[index], reached_by[starts[index]] = starts[index], table
        while searched < found:
            state, ties, searched = queue[searched], 0, searched + 1
            for action in range(actions):
                ties += is_best[table, action, state]
            for action in range(actions):
                pair = state * actions + action
                shares[pair] = 1 / ties if is_best[table, action, state] else 0.0
                if shares[pair] > 0:
                    for edge in range(first_edge[pair], first_edge[pair + 1]):
                        head = world_heads[edge]
                        if reached_by[head] != table:
                            queue[found], reached_by[head], found = head, table, found + 1

        found = 0
        for state in order:
            if reached_by[state] == table:
                queue[found], numbers[table, state], found = state, states + found, found + 1
        for index in range(found):
            reward = size = ending = 0.0
            for pair in range(queue[index] * actions, (queue[index] + 1) * actions):
                share = shares[pair]
                if share > 0:
                    reward += share * pair_rewards[pair]
                    size += share * abs(pair_rewards[pair])
                    ending += share * pair_endings[pair]
                    for edge in range(first_edge[pair], first_edge[pair + 1]):
                        tails[edges], heads[edges] = states, numbers[table, world_heads[edge]]
                        chances[edges], edges = share * world_chances[edge], edges + 1
            rewards[states], gross[states], endings[states] = reward, size, ending
            states += 1
    return states, edges
