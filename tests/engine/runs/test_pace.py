"""Whether the step is compiled follows from the size of the job."""

from collections import defaultdict
from concurrent.futures import Future
from itertools import count, islice

import pytest

from qtui import Run
from qtui.engine import compiling
from qtui.engine.learning.learner import Learner
from qtui.engine.runs import pace, search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.jobs import finish


@pytest.fixture
def _always_interpreted():
    """Not here."""


@pytest.fixture(autouse=True)
def compiles(monkeypatch):
    """The learners that asked for a compile. None is made."""
    asked, done = [], Future()
    done.set_result(None)
    monkeypatch.setattr(Learner, "compile", lambda learner: asked.append(learner) or done)
    monkeypatch.setattr(Learner, "is_compiled", False)
    monkeypatch.setattr(Learner, "is_cached", lambda learner: True)
    monkeypatch.setattr(compiling, "_work_so_far", defaultdict(float))
    return asked


@pytest.mark.parametrize("seconds_a_slice", [1e-6, 100.0])
def test_the_clock_has_no_say(compiles, monkeypatch, seconds_a_slice):
    monkeypatch.setattr(pace, "perf_counter", count(0, seconds_a_slice).__next__)
    Run("cliff").train(steps=1000)
    assert not compiles
    list(islice(Run("cliff").training(steps=100_000), 2))
    assert compiles


def test_a_first_compile_needs_a_far_bigger_job(compiles, monkeypatch):
    monkeypatch.setattr(Learner, "is_cached", lambda learner: False)
    list(islice(Run("cliff").training(steps=100_000), 2))
    assert not compiles
    list(islice(Run("cliff").training(steps=1_000_000), 2))
    assert compiles


def test_long_episodes_show_early_that_a_job_is_big(compiles):
    run = Run("cliff", epsilon=1, max_steps=1000)
    for _ in run.training(episodes=2000):
        if compiles:
            break
    assert compiles and run.learner.steps < 25_000


def test_a_long_first_episode_does_not_make_a_small_job_look_big(compiles):
    Run("cliff").train(episodes=500)
    assert not compiles


def test_planning_makes_the_same_steps_a_bigger_job(compiles):
    list(islice(Run("dyna-maze", algo="q").training(steps=5000), 2))
    assert not compiles
    list(islice(Run("dyna-maze", algo="dyna-q", planning_steps=50).training(steps=5000), 2))
    assert compiles


def test_small_jobs_add_up_but_stepping_does_not(compiles, monkeypatch):
    monkeypatch.setattr(compiling, "WORTH_COMPILING", 3000)
    run = Run("cliff")
    for position in [*range(400), *range(400, 380, -1)]:
        run.goto(position)
    assert not compiles
    for _ in range(4):
        run.train(steps=100)
    assert compiles


def test_a_search_that_ends_soon_is_a_small_job_however_far_it_might_have_gone(compiles):
    run = Run("cliff")
    finish(search.advance(run, 10**7, [parse_condition("step == 3000", run.world)]))
    assert run.steps == 3000 and not compiles
