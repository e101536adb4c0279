"""Choices against each exploration's formula. Counts may be off by four standard deviations."""

import math

import numpy as np
import pytest
from generated import table_world
from scipy import integrate, special, stats

from qtui import InputError, Run

pytestmark = pytest.mark.usefixtures("interpreted")

DRAWS = 4000


def frequencies(values, **options):
    """The share of each action at a state whose values are already right. None is unavailable."""
    lists = {(0, a): [(1, 1, value, True)] for a, value in enumerate(values) if value is not None}
    run = Run(table_world(lists), q=np.array([values, values], float), **options)
    run.train(steps=DRAWS)
    return run.snapshot().visits[0] / DRAWS


def assert_near(shares, chances):
    chances = np.array(chances)
    assert (abs(shares - chances) <= 4 * np.sqrt(chances * (1 - chances) / DRAWS)).all(), shares


@pytest.mark.parametrize(
    ("values", "epsilon", "chances"),
    [
        ([1, 3, 2, 0], 0.4, [0.1, 0.7, 0.1, 0.1]),
        ([None, 3, 1, 3], 0.3, [0, 0.45, 0.1, 0.45]),
        ([5, 5, 1, 5], 0, [1 / 3, 1 / 3, 0, 1 / 3]),
        ([1, None, 2, 0], 1, [1 / 3, 0, 1 / 3, 1 / 3]),
    ],
)
def test_epsilon_greedy_with_uniform_ties(values, epsilon, chances):
    assert_near(frequencies(values, epsilon=epsilon), chances)


@pytest.mark.parametrize(
    ("values", "tau", "chances"),
    [
        ([1, 3, None, 0], 2, special.softmax([0.5, 1.5, -math.inf, 0])),
        ([1e6, 1e6 + 1, -1e6], 1, special.softmax([0, 1, -math.inf])),
        ([2, 1, 2], 1e-100, [0.5, 0, 0.5]),
    ],
)
def test_boltzmann_at_any_scale(values, tau, chances):
    assert_near(frequencies(values, explore="boltzmann", tau=tau), chances)


def test_noise_picks_the_highest_noisy_value():
    values, sigma = np.array([0, 1, 2.5]), 2

    def chance(action):
        others = np.delete(values, action)
        x = np.linspace(-15, 15, 601)
        ahead = stats.norm.cdf(x[:, None], others, sigma).prod(axis=1)
        return integrate.trapezoid(stats.norm.pdf(x, values[action], sigma) * ahead, x)

    shares = frequencies([None, *values], explore="noise", sigma=sigma)
    assert_near(shares, [0, *map(chance, range(3))])


def ucb_leaders(values, tries, c):
    scores = {
        a: value + c * math.sqrt(math.log(sum(tries)) / tries[a]) if tries[a] else math.inf
        for a, value in enumerate(values)
        if value > -math.inf
    }
    return [a for a, score in scores.items() if score == max(scores.values())]


def test_ucb_takes_the_untried_and_then_the_highest_bound(rough):
    run = Run(rough, explore="ucb", ucb_c=3)
    tries = np.zeros(run.world.shape, int)
    for step in run.events(steps=400):
        assert step.action in ucb_leaders(step.decision.values, tries[step.state], 3)
        assert step.explored == (step.decision.values[step.action] < step.decision.values.max())
        tries[step.state, step.action] += 1


def test_epsilon_decays_by_episode_to_its_floor(rough):
    run = Run(rough, explore="decaying", epsilon=0.8, epsilon_decay=0.7, epsilon_floor=0.05)
    for step in run.events(episodes=15):
        epsilon = max(0.05, 0.8 * 0.7 ** (step.episode - 1))
        assert step.decision.level == pytest.approx(epsilon)
        assert step.explored == (step.decision.draw < epsilon)


def test_tau_falls_geometrically_and_then_stays(rough):
    run = Run(rough, explore="annealing", tau=8, tau_end=0.5, anneal_steps=4)
    levels = [step.decision.level for step in run.events(steps=7)]
    assert levels == pytest.approx([8, 4, 2, 1, 0.5, 0.5, 0.5])


@pytest.mark.parametrize("explore", ["epsilon", "decaying", "boltzmann", "annealing", "ucb"])
def test_expected_sarsa_averages_over_the_behaviour_policy(rough, explore):
    own = {"anneal_steps": 100} if explore == "annealing" else {}
    run = Run(rough, algo="expected-sarsa", explore=explore, **own)
    q, tries = np.where(run.world.available, 0.0, -math.inf), np.zeros(run.world.shape, int)
    for step in run.events(steps=200):
        tries[step.state, step.action] += 1
        values, expected = q[step.next_state], 0
        offered = values[values > -math.inf]
        if step.terminated:
            pass
        elif explore == "ucb":
            expected = values[ucb_leaders(values, tries[step.next_state], 2)].mean()
        elif explore in ("epsilon", "decaying"):
            epsilon = 0.3 * (0.99 ** (step.episode - 1) if explore == "decaying" else 1)
            expected = epsilon * offered.mean() + (1 - epsilon) * offered.max()
        else:
            tau = 0.1 ** min(1, (step.step - 1) / 100) if explore == "annealing" else 1
            expected = special.softmax(offered / tau) @ offered
        assert step.target == pytest.approx(step.reward + 0.9 * expected)
        q[step.state, step.action] = step.q_after


def test_expected_sarsa_refuses_noise():
    with pytest.raises(InputError, match="needs each action's probability"):
        Run("cliff", algo="expected-sarsa", explore="noise")
