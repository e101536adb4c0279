"""The phases before learning, as a user steps through them."""

from collections import Counter

import numpy as np
import pytest
from generated import grid_world, table_world
from scipy import stats

from qtui import InputError, Run
from qtui.engine.speedup.events import BoundaryFound, FallbackSet, Probe, ValuesSet
from qtui.engine.speedup.probes import STRANDED, UNPROBED, probe
from qtui.engine.worlds.world import Outcome


def views(run):
    for position in range(run.phase_starts[0], 0):
        run.goto(position)
        yield run.snapshot()


@pytest.mark.parametrize(("init", "repeats"), [("boundaries", 1), ("probed", 2)])
@pytest.mark.parametrize("name", ["maze", "lake", "seminar", "max-bias"])
def test_the_walk_obeys_the_papers_procedure(name, init, repeats):
    run = Run(name, init=init, **({"probes": repeats} if init == "probed" else {}))
    untried, at = repeats * run.world.reachable_pairs, None
    for number in range(1, run.prelude.probes.count + 1):
        made = run.prelude.after(number).event
        assert made.number == number and untried[made.state, made.action] > 0
        assert made.continued == (at is not None and untried[at].any())
        assert made.state == at or not made.continued
        untried[made.state, made.action] -= 1
        at = None if made.terminated else made.next_state
    assert not untried.any()


def test_the_walk_starts_with_any_pair_alike():
    world = grid_world(["S.G"])
    firsts = Counter(probe(world, 1, np.random.default_rng(seed)).order[0] for seed in range(400))
    assert len(firsts) == 8 and stats.chisquare(list(firsts.values())).pvalue > 1e-4


def test_only_states_that_an_episode_can_reach_are_probed():
    assert Run(grid_world(["S.G#.."]), init="boundaries").snapshot().probes == 2 * 4


def test_probes_sample_outcomes_at_their_probabilities():
    world = table_world({(0, 0): [(0.2, 1, 1, True), (0.5, 1, 2, True), (0.3, 1, 3, True)]})
    rewards = probe(world, 10_000, np.random.default_rng(0)).rewards
    counts = np.unique(rewards, return_counts=True)[1]
    assert stats.chisquare(counts, [2000, 5000, 3000]).pvalue > 1e-4


def test_probes_meet_the_noise_in_a_reward():
    world = table_world({(0, 0): [Outcome(1, 1, 5, True, noise=2)]})
    rewards = probe(world, 10_000, np.random.default_rng(0)).rewards
    assert stats.kstest(rewards[0], stats.norm(5, 2).cdf).pvalue > 1e-4


def test_too_many_probes_are_refused():
    with pytest.raises(InputError, match="Lower --probes"):
        Run("paper-1", init="probed", probes=10_000)


def test_each_event_of_the_four_phases_has_a_position():
    run = Run(grid_world(["S..G"]), init="boundaries")
    events = [view.event for view in views(run)]
    kinds = [type(None), *[Probe] * 12, *[BoundaryFound] * 4, *[ValuesSet] * 3, FallbackSet]
    assert list(map(type, events)) == kinds
    assert [event.states.tolist() for event in events[13:17]] == [[3], [2], [1], [0]]
    assert np.diff(run.phase_starts).tolist() == [12, 4, 5]


@pytest.mark.parametrize("init", ["boundaries", "probed"])
@pytest.mark.parametrize("name", ["lake", "noisy-grid", "seminar", "max-bias"])
def test_what_is_known_only_grows_until_it_is_the_start_of_learning(name, init):
    run = Run(name, init=init, algo="double-q", **({"probes": 2} if init == "probed" else {}))
    start, known = run.snapshot(), np.zeros(3)
    for view in views(run):
        numbered = (view.boundaries >= 0) | (view.boundaries == STRANDED)
        now = [(view.naive_model != UNPROBED).sum(), numbered.sum(), np.isfinite(view.q).sum()]
        assert (known <= now).all() and view.step == 0
        known = np.array(now)
    np.testing.assert_array_equal(view.tables, start.tables)
    np.testing.assert_array_equal(view.boundaries, start.boundaries)
    assert view.probes == start.probes


def test_watching_the_phases_changes_nothing_that_follows(interpreted):
    watched, plain = Run("maze"), Run("maze")
    list(views(watched))
    watched.goto(50), plain.goto(50)
    np.testing.assert_array_equal(watched.q, plain.q)
