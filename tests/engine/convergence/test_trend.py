import numpy as np
import pytest

from qtui.engine.convergence.standing import Trend
from qtui.engine.planning.solver import solve
from qtui.engine.runs.interventions import SetValue
from qtui.engine.runs.jobs import finish
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import load_run, save_run


def distance_by_hand(run, step):
    run.goto(step)
    world = run.snapshot().world
    errors = run.q - solve(world, run.settings.gamma).q
    return np.sqrt(np.mean(errors[world.reachable_pairs] ** 2))


def assert_true_of(run, points):
    here = run.position
    assert points[0].step == 0 and points[-1].step == here and len(points) > 64
    for point in points[::7]:
        assert point.distance == pytest.approx(distance_by_hand(run, point.step))
    run.goto(here)


def test_the_curve_covers_the_whole_run_after_a_jump_and_after_going_back():
    run, trend = Run("maze"), Trend()
    for step in (3000, 700, 701):
        run.goto(step)
        snapshot = run.snapshot()
        points = trend.points(snapshot)
        assert run.learner.steps == step  # reading the past moved nothing
        assert_true_of(run, points)


def test_the_curve_covers_a_resumed_run(tmp_path):
    (run := Run("maze")).train(steps=2000)
    save_run(run, tmp_path / "run.qtui")
    assert_true_of(run, Trend().points(load_run(tmp_path / "run.qtui").snapshot()))


def test_the_curve_follows_a_change_by_hand_and_its_undoing():
    (run := Run("maze")).train(steps=400)
    first = (trend := Trend()).points(run.snapshot())
    run.goto(100)
    run.intervene(SetValue(100, 0, 0, -500.0))
    run.goto(400)
    changed = trend.points(run.snapshot())
    assert_true_of(run, changed)
    assert changed[25].distance > 50 > first[25].distance  # step 100: about 500 / √84
    finish(run.undo())
    run.goto(400)
    assert [p.distance for p in trend.points(run.snapshot())] == [p.distance for p in first]


def test_each_point_is_measured_against_the_world_of_its_own_step():
    (run := Run("blocking-maze", algo="q")).train(steps=1500)
    trend, now = Trend(), run.snapshot()
    assert_true_of(run, trend.points(now))
    assert trend.target(now.world, 0.95).solution.start_value == pytest.approx(0.95**15)
    assert trend.tries(now).sum() == 500


def test_first_mistakes_count_the_episodes_that_began_by_going_left():
    run = Run("max-bias")
    firsts = [step.action for step in run.events(episodes=50) if step.episode_step == 1]
    last = Trend().points(run.snapshot())[-1]
    assert (last.mistakes, last.begun) == (firsts.count(run.world.find_action("left")), 50)
    assert Trend().target(Run("cliff").world, 1).first_mistake is None


def test_a_curve_that_gave_way_is_finished_by_the_next_call():
    (run := Run("maze")).train(steps=100)
    trend = Trend()
    assert len(trend.points(run.snapshot(), lambda: True)) == 2
    assert len(trend.points(run.snapshot())) == 101
