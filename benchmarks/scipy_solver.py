"""A peer for the solver: policy iteration on SciPy, as a user would write it.

It has no error bound and no analysis of cycles, so at γ 1 it is wrong on some worlds.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve

SWEEPS, MOST_ROUNDS = 50, 200


def solve(world, gamma):
    """V, from a first policy that heads for the nearest goal."""
    states, actions, width = world.outcomes.shape
    chances, onward = world.outcomes["probability"], world.outcomes["next_state"].astype(np.int32)
    ends = world.outcomes["terminated"] | ~world.acting[onward]
    rewards = np.where(world.available, (chances * world.outcomes["reward"]).sum(2), -np.inf)
    rewards[~world.acting, 0] = 0
    rows = (chances * ~ends).ravel(), onward.flatten(), np.arange(0, chances.size + 1, width)
    moves = sparse.csr_array(rows, (states * actions, states))
    moves.sum_duplicates()
    moves.eliminate_zeros()

    tails = np.repeat(np.arange(states * actions, dtype=np.int32) // actions, np.diff(moves.indptr))
    backwards = sparse.csr_array((np.ones(moves.nnz), (moves.indices, tails)), (states, states))
    last = np.flatnonzero((ends & (chances > 0) & world.goals[onward]).any((1, 2)))
    far = np.minimum(dijkstra(backwards, indices=last, unweighted=True, min_only=True), states)
    ahead = (chances * np.where(ends, np.where(world.goals[onward], -1, states), far[onward])).sum(
        2
    )
    policy, each = np.where(np.isfinite(rewards), ahead, np.inf).argmin(1), np.arange(states)

    for _ in range(MOST_ROUNDS):
        equations = sparse.eye_array(states) - gamma * moves[each * actions + policy]
        values = swept = spsolve(equations.tocsc(), rewards[each, policy])
        for sweep in range(SWEEPS):
            q = rewards + gamma * (moves @ swept).reshape(states, actions)
            swept = q.max(1)
            better = swept > q[each, policy] + 1e-12 * np.abs(swept)
            if not sweep and not better.any():
                return values
            policy = np.where(better, q.argmax(1), policy)
    return values
