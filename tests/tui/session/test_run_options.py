import pytest

from qtui import Run, save_run
from qtui.engine.errors import InputError
from qtui.tui.session.run_options import opened, side_names, varied


def test_a_varied_run_keeps_the_settings_that_still_apply():
    run = varied(opened("cliff alpha=0.3 epsilon=0.4 seed=9"), {"explore": "boltzmann"})
    assert (run.settings.alpha, run.settings.seed, run.settings.explore) == (0.3, 9, "boltzmann")
    with pytest.raises(InputError, match="would be ignored"):
        varied(run, {"epsilon": "0.2"})


def test_sides_are_named_by_what_sets_them_apart():
    sides = [opened(f"cliff {text}").settings for text in ("alpha=0.1", "algo=sarsa")]
    assert side_names(sides) == ["Q-learning, α 0.1", "SARSA, α 0.5"]


def test_a_saved_run_refuses_any_option_in_words(tmp_path):
    save_run(Run("seminar"), path := tmp_path / "class.qtui")
    with pytest.raises(InputError, match="--path would be ignored"):
        opened(f"'{path}' path=1")
