import pytest
from generated import grid_world

from qtui import compare
from qtui.tui.reports.sweeps import sweep_of


def swept(**options):
    return sweep_of(compare(grid_world(["S.G"]), seeds=1, episodes=1, **options))


def names(group):
    return [[result.variant.name for result in row] for row in group[1]]


@pytest.mark.parametrize(
    "options", [{}, {"alpha": "0.1,0.5"}, {"algo": "q,sarsa,double-q"}, {"init": "0,1,boundaries"}]
)
def test_it_takes_three_numbers_to_make_a_sweep(options):
    assert swept(**options) is None


def test_values_are_sorted_and_other_options_make_groups():
    sweep = swept(algo="q,sarsa", alpha="0.5,0.1,1")
    assert sweep.columns.values.tolist() == [0.1, 0.5, 1] and sweep.rows is None
    assert [label for label, _ in sweep.groups] == ["Q-learning", "SARSA"]
    assert names(sweep.groups[1]) == [[f"algo=sarsa alpha={a}" for a in (0.1, 0.5, 1)]]


def test_two_options_make_rows_and_columns():
    (group,) = swept(epsilon="0,0.2", alpha="0.1,0.5,1").groups
    assert names(group)[1] == [f"epsilon=0.2 alpha={a}" for a in (0.1, 0.5, 1)]


def test_a_rule_that_ignores_the_option_is_level_along_it():
    plain, _ = swept(algo="q,n-step-sarsa", n_step="1,2,4").groups
    assert names(plain) == [["algo=q"] * 3]


def test_the_best_has_the_highest_return_or_the_lowest_error():
    comparison = compare("cliff", epsilon="0.5,0,0.01,0.3", seeds=30)
    best, *close = comparison.ranking("return")
    assert best.variant.name == "epsilon=0" and close == []
    # With one action, ε changes only which random numbers the walk gets.
    walk = compare("random-walk", alpha="0.9,0.05", epsilon="0,0.5", episodes=100)
    best, close = walk.ranking("error")
    assert best.variant.settings.alpha == close.variant.settings.alpha == 0.05


def test_a_mean_that_leaves_looping_seeds_out_cannot_win():
    assert compare("cliff", alpha="0.1,0.2", seeds=5, episodes=2).ranking("greedy") == []


def test_a_smaller_gamma_does_not_win_by_discounting_more():
    comparison = compare(grid_world(["S.G"]), gamma="0.5,0.9,1", seeds=6, episodes=50)
    assert comparison.ranking("greedy") == [] and comparison.ranking("return")
