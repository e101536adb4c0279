"""Worlds made up for tests: small random tables, and maps and tables written in a line."""

import numpy as np
from hypothesis import strategies as st

from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.world import Outcome, World, best_paid_ends, tabulate

# Each mix makes other things likely at γ = 1: traps, free loops, or cycles that gain.
REWARD_MIXES = ((-3, -2, -1), (-1, 0, 0), (0,), (-3, -2, -1, 0, 0, 1), (-1, 0, 1, 2))


def table_world(lists, **fields):
    """A world from {(state, action): [(probability, next state, reward, terminated), ...]}.

    It starts in state 0.
    """
    lists = {pair: [Outcome(*outcome) for outcome in listed] for pair, listed in lists.items()}
    entered = [outcome.next_state for listed in lists.values() for outcome in listed]
    states = 1 + max(*entered, *(state for state, _ in lists))
    actions = 1 + max(action for _, action in lists)
    outcomes = tabulate(lists, states, actions)
    starts = (np.arange(states) == 0).astype(float)
    names = tuple(f"a{action}" for action in range(actions))
    return World("table", outcomes, starts, best_paid_ends(outcomes), names, **fields)


def grid_world(rows, **grid):
    """A world from a map's rows and the fields of `Grid`."""
    return build_world("grid", Definition(grid=Grid(tuple(rows), **grid)))


@st.composite
def worlds(draw, most_states=5, most_actions=3):
    """Small tables with whole rewards, and probabilities that are simple fractions.

    States offer different actions, outcomes may repeat, and a state may be unreachable or
    unable to end. The last state is the one end.
    """
    end = draw(st.integers(1, most_states))
    actions = st.sets(st.integers(0, most_actions - 1), min_size=1)
    ways = st.lists(st.tuples(st.integers(1, 4), st.integers(0, end)), min_size=1, max_size=3)
    step_rewards, end_rewards = (
        st.sampled_from(draw(st.sampled_from(REWARD_MIXES))),
        st.integers(-5, 5),
    )
    lists = {}
    for state in range(end):
        for action in sorted(draw(actions)):
            drawn = draw(ways)
            total = sum(weight for weight, _ in drawn)
            lists[state, action] = [
                (weight / total, to, draw(end_rewards if to == end else step_rewards), to == end)
                for weight, to in drawn
            ]
    return table_world(lists)


@st.composite
def worlds_with_policies(draw, **sizes):
    """A world and a stochastic policy for it, which may well leave some actions out."""
    world = draw(worlds(**sizes))
    policy = np.zeros(world.shape)
    for state in world.acting_states:
        offered = st.sampled_from(np.flatnonzero(world.available[state]).tolist())
        picks = draw(st.lists(offered, min_size=1, max_size=3))
        policy[state] = np.bincount(picks, minlength=world.shape[1]) / len(picks)
    return world, policy
