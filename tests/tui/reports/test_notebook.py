import numpy as np
import pandas as pd
import pytest

from qtui import InputError, Run, compare, solve


@pytest.fixture(scope="module")
def sweep():
    return compare("cliff", algo="q,sarsa", alpha=np.linspace(0.1, 1, 10), seeds=6, episodes=50)


def test_rows_go_straight_into_pandas(sweep):
    table = pd.DataFrame(sweep.rows())
    assert len(table) == 2 * 10 * 6 and table["alpha"].dtype == float
    means = table.groupby(["algo", "alpha"])["return"].mean()
    assert means["sarsa", 0.3] == pytest.approx(sweep.results[12].estimate().mean)
    assert means.idxmax() == (
        sweep.best().variant.settings.algo,
        sweep.best().variant.settings.alpha,
    )


def test_curve_rows_have_each_point_with_its_interval(sweep):
    table = pd.DataFrame(sweep.curve_rows("steps"))
    assert list(table) == ["variant", "algo", "alpha", "episode", "steps", "low", "high", "seeds"]
    assert len(table) == 20 * 50 and table["steps"].between(table["low"], table["high"]).all()


def test_the_figure_of_a_sweep_has_the_option_on_its_x_axis(sweep):
    figure = sweep.figure()
    assert figure.axes[0].get_xlabel() == "α" and figure._repr_png_().startswith(b"\x89PNG")
    assert figure.axes[0].lines[0].get_xdata() == pytest.approx(np.linspace(0.1, 1, 10))


def test_everything_prints_in_a_few_lines(sweep):
    result = sweep.results[0]
    assert len(repr(sweep).splitlines()) == 9 and "and 14 more" in repr(sweep)
    for each in (sweep.plan, result, result.variant, result.estimate(), result.curves["return"]):
        assert len(repr(each)) < 160


def test_so_do_a_run_and_what_belongs_to_it():
    run = Run("dyna-maze", algo="dyna-q", planning_steps=50)
    for each in (run, run.world, run.step(), solve(run.world)):
        assert len(repr(each)) < 160


def test_a_wrong_measure_is_named(sweep):
    with pytest.raises(InputError, match="Did you mean 'error'"):
        sweep.best("eror")


def test_greedy_curve_stands_for_that_measure():
    (result,) = compare("cliff", seeds=1, episodes=5, greedy_curve=True).results
    assert result.curves["greedy"].x.tolist() == [1, 2, 3, 4, 5]
