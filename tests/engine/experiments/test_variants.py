import numpy as np
import pytest

from qtui import InputError, load_world
from qtui.engine.experiments.variants import variants_of


def labels(world="cliff", **options):
    return [variant.label for variant in variants_of(world, options)]


def test_lists_multiply_with_the_first_slowest():
    assert labels(algo="q,sarsa", alpha=[0.1, 0.5]) == [
        "Q-learning, α 0.1",
        "Q-learning, α 0.5",
        "SARSA, α 0.1",
        "SARSA, α 0.5",
    ]


@pytest.mark.parametrize("typed", ["0.1,0.5", "0.1, 0.5,", ["0.1", "0.5"], ["0.1,0.5", ".10"]])
def test_ways_to_list_two_values(typed):
    assert [v.settings.alpha for v in variants_of("cliff", {"alpha": typed})] == [0.1, 0.5]


def test_numpy_values_read_as_they_would_be_typed():
    assert labels(alpha=np.linspace(0.1, 0.3, 3)) == ["α 0.1", "α 0.2", "α 0.3"]
    assert labels(alpha=np.float32([0.1, 0.7])) == ["α 0.1", "α 0.7"]
    assert labels(max_steps=2 ** np.arange(2), alpha=np.array(0.5)) == [
        "max-steps 1",
        "max-steps 2",
    ]
    assert labels(start=np.array([[0, 0], [2, 11]])) == ["start 0,0", "start 2,11"]


def test_a_cell_or_an_order_of_actions_is_one_value():
    assert len(labels(start=(0, 0), actions=["left", "down", "right", "up"])) == 1
    assert len(labels(actions="left,down,right,up")) == 1


def test_an_option_multiplies_only_the_variants_that_use_it():
    assert labels(algo="q,n-step-sarsa", n_step="2,8")[:2] == ["Q-learning", "n-step SARSA, n 2"]
    assert len(labels(algo="q,n-step-sarsa", n_step="2,8")) == 3
    assert labels(slip="0,0.2", slip_to="other,stay") == [
        "slip 0",
        "slip 0.2, slip-to other",
        "slip 0.2, slip-to stay",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algo": "q,sarsa", "lambda": "0.5"}, "--lambda would be ignored by every variant"),
        ({"slip_to": "other,stay"}, "--slip-to would change nothing"),
        ({"alpha": "0.1,7"}, "--alpha: must be"),
        ({"alpha": ""}, "--alpha: must be"),
        ({"alpha": []}, "the list of values is empty"),
        ({"alfa": "0.1"}, "Did you mean 'alpha'"),
        ({"max_steps": "1,000,50"}, "write 10000, not 10,000"),
        ({"max_steps": range(201)}, "201 variants are more than the limit"),
        ({"max_steps": range(900), "init": range(900)}, "810,000 variants"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        variants_of("cliff", options)


def test_commas_that_belong_to_a_value(tmp_path):
    assert labels(start=["0,0", "random"]) == ["start 0,0", "start random"]
    assert [v.settings.max_steps for v in variants_of("cliff", {"max_steps": "10,000"})] == [10_000]
    assert labels(max_steps="100,200") == ["max-steps 100", "max-steps 200"]
    (path := tmp_path / "a,b.csv").touch()
    assert len(labels(init=str(path))) == 1


def test_a_repeated_key_lists_values_and_other_keys_apply_to_all():
    given = ["is_slippery=true", "is_slippery=false", "map_name=8x8"]
    slippery, firm = variants_of("FrozenLake-v1", {"env_arg": given})
    assert slippery.world.shape == firm.world.shape == (64, 4)
    assert [v.world.outcomes["probability"].max() == 1 for v in (slippery, firm)] == [False, True]


def test_a_world_in_hand_takes_world_options():
    sure, slippery = variants_of(load_world("cliff"), {"slip": "0,0.2"})
    assert [v.world.outcomes["probability"][0, 1].max() for v in (sure, slippery)] == [1, 0.8]


def test_the_command_has_only_the_options_that_its_variant_uses():
    plain, traced = variants_of("cliff", {"algo": "q,q-lambda", "lambda": "0.5", "start": "(0, 0)"})
    assert plain.command(7) == "qtui cliff --algo q --start '(0, 0)' --seed 7"
    assert "--lambda 0.5" in traced.command(7)
