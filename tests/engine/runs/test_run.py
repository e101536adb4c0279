import numpy as np
import pytest
from generated import table_world

from qtui import InputError, Run
from qtui.engine.runs.interventions import Change, Force, SetValue
from qtui.engine.runs.jobs import finish


def test_going_back_and_forth_repeats_the_same_steps(rough):
    run = Run(rough, algo="sarsa-lambda")
    first = [step.updates for step in run.events(steps=60)]
    run.goto(20)
    assert [run.step().updates for _ in range(40)] == first[20:]


def test_an_episodes_end_is_found_from_before_it_and_after_it(rough, few_checkpoints):
    run = Run(rough)
    ends = [0] + [s.step for s in run.events(episodes=20) if s.terminated or s.truncated]
    for episode in (7, 20, 0, 13, 13, 1):
        assert finish(run.episode_end(episode)) == ends[episode]


def test_a_snapshot_between_slices_does_not_disturb_a_scan(rough, few_checkpoints):
    expected = [(step.step, step.reward) for step in Run(rough).events(steps=40)]
    run, found = Run(rough), []
    run.goto(25)
    for stretch in run.scan(0, 40):
        found += enumerate(stretch.steps["reward"].tolist(), stretch.first)
        assert run.snapshot().position == 25
    assert found == expected


def test_a_snapshot_is_frozen_and_can_be_wound_back_an_update_at_a_time():
    run = Run("seminar", algo="dyna-q", planning_steps=2, epsilon=0)
    run.step()
    snapshot = run.snapshot()
    run.train(steps=9)
    values = [snapshot.before_updates(kept).q[0, 1] for kept in range(4)]
    assert values == pytest.approx([2, 4.3, 5.45, 6.025])


def test_values_go_in_as_they_come_out_in_a_cost_world(rough):
    run = Run(rough)
    run.train(steps=50)
    assert np.nanmax(run.q) > 1
    np.testing.assert_array_equal(Run(rough, q=run.q).q, run.q)


def test_lengths_are_whole_numbers_from_0():
    run = Run("cliff")
    run.train(steps=1e2)
    assert repr(run.steps) == "100"
    with pytest.raises(InputError, match="steps: must be a whole number"):
        run.train(steps=-1)


def test_forcing_replaces_sarsas_committed_action_and_its_update_stands():
    run = Run("seminar", algo="sarsa", epsilon=0)
    assert run.step().next_action == 2
    run.intervene(Force(1, 3))
    step = run.step()
    assert (step.action, step.forced, step.decision, run.q[0, 1]) == (3, True, None, 4.3)


def test_a_set_value_and_changed_settings_take_effect_from_the_next_step():
    run = Run("seminar", epsilon=0)
    for change in (SetValue(0, 1, 3, 10.0), Change(0, "alpha", 0.25), Change(0, "gamma", 0.5)):
        run.intervene(change)
    assert run.step().q_after == 2 + 0.25 * (3 + 0.5 * 10 - 2)


def test_a_set_value_goes_into_both_of_double_qs_tables():
    run = Run("seminar", algo="double-q", epsilon=0)
    run.intervene(SetValue(0, 1, 3, 10.0))
    assert run.step().q_after == 2 + 0.5 * (3 + 0.9 * 10 - 2)


@pytest.mark.parametrize(("action", "updated"), [(2, [1, 0]), (3, [1])])
def test_a_forced_action_cuts_watkinss_traces_unless_it_is_greedy(action, updated):
    run = Run("seminar", algo="q-lambda", epsilon=0)
    run.step()
    run.intervene(Force(1, action))
    assert [update.state for update in run.step().updates] == updated


def test_an_intervention_drops_the_future_until_it_is_undone():
    run = Run("cliff")
    run.goto(80)
    run.bookmarks, future = {"early": 5, "late": 70}, run.q
    run.goto(30)
    run.intervene(SetValue(30, 36, 0, -50.0))
    assert (run.furthest, run.bookmarks) == (run.steps, {"early": 5})
    finish(run.undo())
    assert (run.position, run.furthest, run.bookmarks) == (30, 80, {"early": 5, "late": 70})
    run.goto(80)
    np.testing.assert_array_equal(run.q, future)
    with pytest.raises(InputError, match="no change to undo"):
        finish(run.undo())


@pytest.mark.parametrize(
    ("intervention", "message"),
    [
        (Force(0, 2), "s1 does not offer a3"),
        (Force(0, 6), "actions 0 to 5"),
        (Force(1, 0), "only where it stands"),
        (SetValue(0, -1, 0, 1.0), "states 0 to 3"),
        (SetValue(0, 0, 0, np.nan), "finite number"),
        (Change(0, "alpha", 0.0), "above 0"),
        (Change(0, "tau", 1.0), "would be ignored"),
        (Change(0, "seed", 1.0), "unknown mid-run setting"),
    ],
)
def test_an_impossible_intervention_is_refused_and_leaves_no_mark(intervention, message):
    run = Run("seminar")
    with pytest.raises(InputError, match=message):
        run.intervene(intervention)
    assert run.snapshot().interventions == ()


def test_overflow_and_divergence_are_reported():
    extremes = np.array([[-1.7e308], [1.7e308]])
    swing = Run(table_world({(0, 0): [(1, 1, 0)], (1, 0): [(1, 0, 0)]}), q=extremes)
    swing.step()
    assert "overflowed" in swing.warnings()[0]
    run = Run("cliff", algo="sarsa-lambda", traces="accumulating", alpha=1, lambda_=1, epsilon=1)
    assert run.warnings() == ()
    run.train(steps=600)
    assert "diverged" in run.warnings()[0]


def test_an_endless_episode_is_given_up(monkeypatch):
    monkeypatch.setattr("qtui.engine.runs.pace.LONGEST_EPISODE", 500)
    run = Run(table_world({(0, 0): [(1, 0, -1)]}))
    with pytest.raises(InputError, match=r"episode 1 has not ended after 500 steps.*--max-steps"):
        run.train(episodes=1)
    assert (run.position, run.furthest, run.learner.steps) == (0, 0, 500)
    run.train(steps=600)
    assert run.steps == 600
