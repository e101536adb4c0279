import numpy as np
import pandas as pd
import pytest
from matplotlib.markers import MarkerStyle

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


def test_several_worlds_are_each_compared_as_if_alone():
    options = {"algo": "q,sarsa", "seeds": 3, "episodes": 20}
    both, alone = compare(["cliff", "maze"], **options), compare("maze", **options)
    assert both.worlds["maze"].rows() == alone.rows()
    assert repr(both).endswith(repr(alone))
    assert [row["world"] for row in both.rows()] == ["cliff"] * 6 + ["maze"] * 6
    assert [axes.get_title() for axes in both.figure().axes] == ["cliff", "maze"]
    with pytest.raises(InputError, match="each world has its own best"):
        both.best()


def test_a_list_of_rows_is_one_world():
    assert list(compare(["S.", ".G"], ["SG"], seeds=1, episodes=1).worlds) == ["world", "world 2"]


def test_labels_name_the_variants_or_the_lines_of_a_sweep():
    def labels(given, **options):
        compared = compare("cliff", algo="q,sarsa", seeds=1, episodes=1, labels=given, **options)
        return [result.variant.label for result in compared.results]

    assert labels(["off", "on"]) == ["off", "on"]
    assert labels(["off", "on"], alpha="0.1,0.2,0.3")[2:4] == ["off, α 0.3", "on, α 0.1"]
    with pytest.raises(InputError, match="one for each of the 2 variants"):
        labels(["off"])


@pytest.mark.parametrize("count", [2, 30])
def test_no_two_lines_of_a_figure_look_alike_in_grey(count):
    starts = [(row, column) for row in range(3) for column in range(10)][:count]
    figure = compare("cliff", start=starts, seeds=1, episodes=8).figure()
    marks = [MarkerStyle(line.get_marker()).get_path() for line in figure.axes[0].lines[:count]]
    assert len({mark.vertices.tobytes() for mark in marks}) == count
