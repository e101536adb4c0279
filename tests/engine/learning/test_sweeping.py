"""Prioritized sweeping: its queue, its model, and its gain over Dyna-Q on the Dyna maze."""

import numpy as np
import pytest
from generated import table_world
from hypothesis import given
from hypothesis import strategies as st

from qtui import InputError, Run, load_world
from qtui.engine.learning.agent import NONE, Transition
from qtui.engine.learning.learner import FOREVER, Learner
from qtui.engine.learning.rules.prioritized_sweeping import empty_model, remember
from qtui.engine.learning.rules.priority_queue import empty_queue, leading_child, pop, push
from qtui.engine.learning.settings import settings_for


@given(st.lists(st.none() | st.tuples(st.integers(0, 39), st.integers(1, 9)), min_size=30))
def test_the_queue_gives_the_highest_priority_and_then_the_lowest_pair(moves):
    queue, plain = empty_queue(40), {}
    for move in moves:
        in_order = sorted(plain, key=lambda pair: (-plain[pair], pair))
        assert queue.heap[[0, leading_child(queue, 0)]][: len(plain)].tolist() == in_order[:2]
        if move:
            push(queue, *move)
            plain[move[0]] = max(move[1], plain.get(move[0], 0))
        elif plain:
            assert pop(queue) == in_order[0]
            del plain[in_order[0]]
        assert queue.is_sound(shape=None)


def test_in_a_changed_world_a_new_outcome_replaces_the_old_one():
    world = table_world({(0, 0): [(1, 2, 0)], (1, 0): [(1, 2, 0)], (2, 0): [(1, 3, 0, True)]})
    model = empty_model(world)
    for state, next_state in (0, 2), (1, 2), (0, 1):
        remember(model, state, Transition(state, 0, 0.0, next_state, NONE, False, False, True))
    assert model.first_into.tolist() == [NONE, 0, 1, NONE] and set(model.next_into) == {NONE}
    assert model.is_sound(world.shape)
    model.next_into[1] = 1
    assert not model.is_sound(world.shape)


def test_with_an_empty_queue_every_tried_pair_is_within_theta_of_its_target(interpreted):
    run = Run("dyna-maze", algo="prioritized-sweeping", alpha=1, planning_steps=1000)
    run.train(episodes=3)
    outcomes, q = run.world.outcomes[:, :, 0], np.nan_to_num(run.q)
    ahead = np.where(outcomes["terminated"], 0, q.max(axis=1)[outcomes["next_state"]])
    errors = (outcomes["reward"] + 0.95 * ahead - q)[run.snapshot().visits > 0]
    assert np.abs(errors).max() <= 0.0001 < q.max()


def test_it_cannot_learn_without_planning():
    with pytest.raises(InputError, match=r"--planning-steps: .* at least 1"):
        Run("dyna-maze", algo="prioritized-sweeping", planning_steps=0)


def updates_and_episodes(world, settings, seed):
    """Until an episode ends with a greedy path of at most 16 steps, ties going to the first."""
    rng, outcomes = np.random.Generator(np.random.SFC64(seed)), world.outcomes[:, :, 0]
    learner, updates = Learner(world, settings, np.zeros(world.shape), rng), 0
    learner.compile().result()
    tape = learner.tape(4096)
    while True:
        episode = learner.episodes + 1
        while learner.episodes < episode:
            learner.advance(FOREVER, episode, tape)
            updates += len(tape.filled()[1])
        state, greedy = world.starts.argmax(), learner.agent.q[0].argmax(axis=1)
        for _ in range(16):
            if world.goals[state := outcomes[state, greedy[state]]["next_state"]]:
                return updates, episode


# From 10,000 runs of a separate implementation: a range that holds the median updates of 100
# runs, and the median episodes, which 100 runs give to within one, or a twentieth.
@pytest.mark.parametrize(
    ("algo", "alpha", "low", "high", "episodes"),
    [
        ("prioritized-sweeping", 1, 140, 180, 2),
        ("prioritized-sweeping", 0.5, 830, 1000, 6),
        ("prioritized-sweeping", 0.1, 7700, 8700, 42),
        *(("dyna-q", alpha, 3900, 8100, 5) for alpha in (1, 0.5, 0.1)),
    ],
)
def test_work_needed_on_the_dyna_maze(algo, alpha, low, high, episodes):
    world = load_world("dyna-maze")
    settings = settings_for(world, {"algo": algo, "alpha": alpha, "planning_steps": 5})
    medians = np.median([updates_and_episodes(world, settings, s) for s in range(100)], axis=0)
    assert low <= medians[0] <= high
    assert medians[1] == pytest.approx(episodes, abs=1, rel=0.05)
