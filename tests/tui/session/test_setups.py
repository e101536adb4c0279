import pytest

from qtui.engine.errors import InputError
from qtui.engine.worlds.load import load_world
from qtui.tui.session.setups import opened, side_names, typed_entry, varied


def test_a_varied_run_keeps_the_settings_that_still_apply():
    run = varied(opened("cliff alpha=0.3 epsilon=0.4 seed=9"), {"explore": "boltzmann"})
    assert (run.settings.alpha, run.settings.seed, run.settings.explore) == (0.3, 9, "boltzmann")
    with pytest.raises(InputError, match="would be ignored"):
        varied(run, {"epsilon": "0.2"})


def test_sides_are_named_by_what_sets_them_apart():
    sides = [opened(f"cliff {text}").settings for text in ("alpha=0.1", "algo=sarsa")]
    assert side_names(sides) == ["Q-learning, α 0.1", "SARSA, α 0.5"]


@pytest.mark.parametrize(
    ("text", "entry"),
    [("(2,1)", (25, None)), ("2, 1", (25, None)), ("(2, 1) down", (25, 2)), ("25 1", (25, 1))],
)
def test_an_entry_as_people_type_it(text, entry):
    assert typed_entry(load_world("cliff"), text) == entry


def test_names_may_hold_spaces(hostile):
    world = load_world(hostile)
    state, action = typed_entry(world, "상태 하나 [b]stay")
    assert (world.state_name(state), world.action_names[action]) == ("상태 하나", "[b]stay")
