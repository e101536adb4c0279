"""Oracles for planning that share no code with it: dense tables, SciPy and exact fractions."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from scipy.sparse.csgraph import shortest_path


def _as_meant(number):
    """A simple fraction if the float is the nearest to one, or else the decimal that it prints."""
    simple = Fraction(number).limit_denominator(10_000)
    return simple if math.isclose(simple, number, rel_tol=1e-15) else Fraction(repr(float(number)))


as_fractions = np.vectorize(_as_meant, otypes=[object])


def dense(world, number=np.asarray):
    """The chances of going on, [state, action, next state], and the mean rewards."""
    outcomes = world.outcomes
    probability = number(outcomes["probability"])
    probability = probability / np.where(world.available, probability.sum(axis=2), 1)[:, :, None]
    moves = np.zeros((*world.shape, world.shape[0]), probability.dtype)
    for at in zip(*np.nonzero(~outcomes["terminated"]), strict=True):
        moves[at[0], at[1], outcomes["next_state"][at]] += probability[at]
    return moves, (probability * number(outcomes["reward"])).sum(axis=2)


def policy_values(world, policy, gamma):
    """A policy's values as fractions, or infinities."""
    moves, rewards = dense(world, as_fractions)
    policy = as_fractions(policy)
    chain = (policy[:, :, None] * moves).sum(axis=1)
    return _chain_values(chain * Fraction(gamma), (policy * rewards).sum(axis=1))


def optimal_q(world, gamma):
    """Q* and V* as fractions, by trying every policy; None if one of them gains for ever."""
    moves, rewards = dense(world, as_fractions)
    moves, states = moves * Fraction(gamma), np.arange(world.shape[0])
    choices = [np.flatnonzero(offered).tolist() or [0] for offered in world.available]
    tried = [_chain_values(moves[states, c], rewards[states, c]) for c in product(*choices)]
    if any(value == math.inf for values in tried for value in values):
        return None
    values = np.max(tried, axis=0)
    q = np.full(world.shape, -math.inf, object)
    for pair in zip(*np.nonzero(world.available), strict=True):
        onward = moves[pair] > 0
        q[pair] = rewards[pair] + (moves[pair][onward] * values[onward]).sum()
    return q, values


@np.errstate(invalid="ignore")  # inf − inf is NaN, and rightly
def _chain_values(chain, rewards):
    reaches = np.isfinite(shortest_path((chain > 0).astype(float)))
    ends = reaches[:, chain.sum(axis=1) < 1].any(axis=1)
    recurrent = ~ends & (reaches <= reaches.T).all(axis=1)
    values = np.zeros(len(chain), object)
    values[~recurrent] = _solve_flow(chain, rewards, ~recurrent)
    for state in np.flatnonzero(recurrent):
        if rewards[reaches[state]].any():
            others = reaches[state] & (np.arange(len(chain)) != state)
            round_trip = rewards[state] + chain[state, others] @ _solve_flow(chain, rewards, others)
            values[reaches[:, state]] += math.inf if round_trip > 0 else -math.inf
    return values


def _solve_flow(chain, rewards, among):
    """The reward collected before leaving these states, by Gauss-Jordan elimination."""
    size = among.sum()
    identity = as_fractions(np.eye(size))
    system = np.column_stack([identity - chain[np.ix_(among, among)], rewards[among]])
    for row in range(size):
        system[row] /= system[row, row]
        for other in set(range(size)) - {row}:
            system[other] -= system[other, row] * system[row]
    return system[:, -1]
