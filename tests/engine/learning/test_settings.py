import pytest

from qtui import InputError, load_world
from qtui.engine.learning.settings import settings_for


def test_given_settings_lie_over_the_worlds_defaults():
    settings = settings_for(load_world("lake"), {"alpha": "0.25", "algo": "SARSA", "seed": None})
    assert (settings.alpha, settings.algo, settings.gamma) == (0.25, "sarsa", 0.99)


def test_monte_carlo_gets_a_step_limit_unless_the_world_has_one():
    limits = [
        settings_for(load_world(w), {"algo": "monte-carlo"}).max_steps for w in ("cliff", "lake")
    ]
    assert limits == [1000, 100]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"tau": 2}, "--tau would be ignored: it needs --explore boltzmann or annealing"),
        ({"explore": "ucb", "epsilon": 0.1}, "--epsilon would be ignored"),
        ({"lambda": 0.5}, "--lambda would be ignored: it needs --algo sarsa-lambda or q-lambda"),
        ({"n_step": 2}, "it needs --algo n-step-sarsa, not q"),
        ({"planning_steps": 2}, "it needs --algo dyna-q"),
        ({"probes": 2}, "it needs --init probed"),
        ({"fallback_steps": 2}, "it needs --init boundaries"),
        ({"alpha": 0.5, "alpha_decay": 1}, "--alpha would be ignored"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(given, reason):
    world = load_world("cliff")
    with pytest.raises(InputError, match=reason):
        settings_for(world, given)
    settings_for(world, given, strict=False)
