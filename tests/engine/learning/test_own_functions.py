"""From Python, a rule, an exploration or a start is a function, and a start may be an array."""

import linecache
from functools import partial
from textwrap import dedent

import numpy as np
import pytest

from qtui import InputError, Run, compare, load_run, save_run

pytestmark = pytest.mark.usefixtures("interpreted")


def cell(source, names, monkeypatch):
    """Run it as a notebook does: under a name that is no file, with its lines in `linecache`."""
    source, name = dedent(source), f"<cell {len(names)}>"
    monkeypatch.setitem(linecache.cache, name, (0, None, source.splitlines(True), name))
    exec(compile(source, name, "exec"), names)
    return names


def table(**options):
    run = Run("cliff", **options)
    run.train(steps=200)
    return run.q


def greedy(reward, gamma, next_values):
    return reward + gamma * max(next_values)


def sarsa(agent, step):
    ahead = 0.0 if step.terminated else agent.q[step.next_state, step.next_action]
    agent.update(step.state, step.action, step.reward + agent.gamma * ahead)


def weighted(weight):
    return lambda reward, gamma, values: reward + weight * max(values)


def test_a_function_gives_what_the_built_in_method_gives():
    def half(step, episode):
        return 0.5

    def fives(world):
        return np.full((world.states, world.actions), 5)

    for own, built_in in [
        ({"algo": greedy}, {}),
        ({"algo": sarsa}, {"algo": "sarsa"}),
        ({"algo": weighted(0.5)}, {"gamma": 0.5}),
        ({"explore": half}, {"epsilon": 0.5}),
        ({"init": np.full((48, 4), 5)}, {"init": 5}),
        ({"init": [[5] * 4] * 48}, {"init": 5}),
    ]:
        np.testing.assert_array_equal(table(**own), table(**built_in))
    assert (Run("cliff", init=fives).q[0] == 5).all()


def test_a_later_cell_changes_no_open_run(monkeypatch):
    names = cell("K = 1\ndef bonus():\n    return K", {"__name__": "__main__"}, monkeypatch)
    cell("def mine(r, g, values):\n    paid = r + bonus()\n    return paid", names, monkeypatch)
    first = Run("seminar", algo=names["mine"])
    second = Run("seminar", algo=cell("K = 2", names, monkeypatch)["mine"])
    assert (first.step().target, second.step().target) == (4, 5)
    rule = first.settings.rule
    assert (rule.label, rule.program.statements[0].text) == ("mine()", "paid = r + bonus()")
    assert not first.learner.needs_compiling


def test_a_constant_that_is_changed_under_an_open_run_stops_only_that_run():
    bonus = np.ones(1)

    def rule(reward, gamma, values):
        return reward + bonus[0]

    stale, bonus[0] = Run("seminar", algo=rule), 2
    with pytest.raises(InputError, match="changes a value outside"):
        stale.step()
    assert Run("seminar", algo=rule).step().target == 3 + 2


def test_a_function_with_no_source_runs_and_compiles():
    run = Run("seminar", algo=eval("lambda r, g, values: r + g * values[1]"))
    assert run.step().target == pytest.approx(3 + 0.9 * 1) and run.learner.machine_code


def test_a_function_is_not_read_from_a_file_that_has_been_edited_since(monkeypatch):
    monkeypatch.setattr("qtui.engine.learning.learner.compiled", lambda *_: 1 / 0)
    rule = cell("def mine(r, g, values):\n    return r + 1", {}, monkeypatch)["mine"]
    cell("def mine(r, g, values):\n    return r - 1", {}, monkeypatch)
    assert Run("seminar", algo=rule).step().target == 3 + 1


def test_compare_tells_functions_and_arrays_apart():
    def scores(**options):
        results = compare("cliff", seeds=1, episodes=2, **options).results
        return [result.curves["return"].means.tolist() for result in results]

    assert scores(algo=[weighted(1.0), weighted(0.5)]) == scores(gamma=[1, 0.5])
    assert scores(init=[np.zeros((48, 4)), np.full((48, 4), -9)]) == scores(init=[0, -9])
    assert scores(init=np.full((48, 4), -9)) == scores(init=-9)


def test_functions_of_one_name_give_variants_of_different_names():
    variants = compare("cliff", algo=[weighted(1), weighted(0.5)], seeds=1, steps=1).plan.variants
    assert [each.name for each in variants] == ["algo=lambda()", "algo=lambda() #2"]
    assert [each.label for each in variants] == ["lambda()", "lambda() #2"]


def test_a_save_goes_on_with_the_function_and_keeps_an_array(tmp_path):
    run = Run("paper-1", algo=greedy, init=np.full(Run("paper-1").q.shape, 7))
    assert np.nanmin(run.q) == np.nanmax(run.q) == 7  # costs, like `run.q`
    run.train(steps=20)
    save_run(run, path := tmp_path / "run.qtui")
    with pytest.raises(InputError, match="never runs"):
        load_run(path).step()
    again = load_run(path, algo=greedy)
    assert again.step().target == run.step().target and again.settings == run.settings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algo": 3}, "--algo: give a name, a Python file or a function, not int"),
        ({"algo": partial(greedy, 1)}, "def or lambda, not a partial"),
        ({"explore": max}, "def or lambda, not a builtin"),
        ({"algo": lambda reward: 0}, r"write it as def target\("),
        ({"init": {"a": 1}}, "--init: give a number, .* not this dict"),
        ({"init": [1, 2]}, "not this list"),
        ({"init": np.zeros((4, 48))}, r"needs an array of shape \(48, 4\), not \(4, 48\)"),
        ({"init": np.full((48, 4), np.nan)}, r"at \[0, 0\] is not a finite number"),
    ],
)
def test_anything_else_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Run("cliff", **options)
