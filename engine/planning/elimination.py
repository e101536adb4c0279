"""The exact values of a Markov chain, by eliminating one state after another.

This is sparse Gaussian elimination in the form of Grassmann, Taksar and Heyman (1985): the
chance of leaving a state is found by adding up its ways out, never as 1 − the chance of
staying. With no subtraction, a policy that takes 10^30 steps to end is valued as accurately
as one that takes ten, and a loop that never ends shows up as a state with no way out.
"""

import math
from heapq import heappop, heappush

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.compiling import Tiered
from qtui.engine.planning.induction import capped_values
from qtui.engine.planning.model import Model, PackedRows

BREAK_EVEN = 1e-14  # a loop gains if its net reward is above this share of its gross
TANGLED = 2000  # sweeps: where elimination costs more than this, as on no grid, try them first


def chain_values(chain: Model, gamma: float) -> Floats:
    """The expected return from each state of a model with one action.

    At γ = 1, a loop that never ends is worth 0 if no step of it pays or costs, +inf if it
    gains on average, and otherwise −inf.
    """
    ordering = chain.ordering()
    order, rank, work = ordering.order, ordering.rank, ordering.work
    if (sweeps := int(work / chain.size)) > TANGLED:
        # Apart, gains and costs only grow, so rounding cannot keep them from settling.
        gains, settled = capped_values(chain.paying(chain.rewards.clip(min=0)), gamma, sweeps)
        costs, too = capped_values(chain.paying(chain.rewards.clip(max=0)), gamma, sweeps)
        if settled and too:
            return gains + costs

    ending = chain.leak(gamma).ravel()
    values = np.empty(len(order))
    operations = 4 * work + 30 * chain.size
    _eliminate(chain.rows, gamma, ending, order, rank, values, operations=operations)
    return values[rank]


@Tiered
def _eliminate(
    rows: PackedRows, gamma: float, ending: Floats, order: Ints, rank: Ints, values: Floats
) -> None:
    """Fill in `values`. Like all the lists here, it goes by place in `order`."""
    first_edge, heads, chances, rewards = rows
    states = len(order)
    # [0][:0] is an empty list whose type numba can tell.
    # State i's equation is V(i) = values[i] + Σ share × V(later), over its run of terms.
    first_term, laters, shares = [0], [0][:0], [0.0][:0]
    grosses, endings = [0.0] * states, [0.0] * states
    # The equation in hand: a heap of the states that it mentions, and their weights.
    mentioned, weights, seen_by = [0][:0], [0.0] * states, [-1] * states

    for i in range(states):
        state = order[i]
        reward, gross, end = rewards[state], abs(rewards[state]), ending[state]
        seen_by[i] = i  # a return to i is no way out, so it stays off the heap
        for edge in range(first_edge[state], first_edge[state + 1]):
            head = rank[heads[edge]]
            if seen_by[head] != i:
                seen_by[head], weights[head] = i, 0.0
                heappush(mentioned, head)
            weights[head] += gamma * chances[edge]

        while mentioned and mentioned[0] < i:  # put each earlier state's equation in its place
            earlier = heappop(mentioned)
            weight = weights[earlier]
            if weight == 0:
                continue
            reward += weight * values[earlier]
            gross += weight * grosses[earlier]
            end += weight * endings[earlier]
            for term in range(first_term[earlier], first_term[earlier + 1]):
                later = laters[term]
                if seen_by[later] != i:
                    seen_by[later], weights[later] = i, 0.0
                    heappush(mentioned, later)
                weights[later] += weight * shares[term]

        way_out = end
        for later in mentioned:
            way_out += weights[later]
        if way_out > 0:
            values[i], grosses[i], endings[i] = reward / way_out, gross / way_out, end / way_out
        else:  # i closes a loop, and `reward` is what one round of it pays
            forever = math.inf if reward > BREAK_EVEN * gross else -math.inf
            values[i], endings[i] = forever if gross else 0.0, 1.0
        for later in mentioned:
            if weights[later] > 0:
                laters.append(later)
                shares.append(weights[later] / way_out)
        first_term.append(len(laters))
        mentioned.clear()

    for i in range(states - 1, -1, -1):
        for term in range(first_term[i], first_term[i + 1]):
            values[i] += shares[term] * values[laters[term]]
