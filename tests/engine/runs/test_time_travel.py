"""Any mix of moves ends, bit for bit, where a straight run with the same interventions does."""

import dataclasses
from itertools import islice

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from qtui import Run, load_run, load_world, save_run
from qtui.engine.learning.environment import environment_of
from qtui.engine.learning.rules import RULES
from qtui.engine.learning.step import force
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.interventions import Change, ChangeWorld, Force, SetValue
from qtui.engine.runs.jobs import finish
from qtui.engine.runs.start import start
from qtui.engine.worlds.build import build_successor

POSITIONS = st.integers(-20, 90)


def straight(world, method, interventions, steps):
    """A bare learner, with no checkpoint, taken once to a step. Also its last step's record."""
    learner, last = start(world, method)[0], None
    planned = dict(world.changes)
    for step in range(steps + 1):
        if step:
            tape = learner.tape(1) if step == steps else None
            learner.advance(step, tape=tape)
            last = tape and tape.steps[["state", "action", "reward"]][0].tolist()
        if step in planned:
            learner.environment = environment_of(planned[step])
        for made in (each for each in interventions if each.step == step):
            if isinstance(made, ChangeWorld):
                opened = made.world.available & np.isinf(learner.agent.q)
                learner.agent.q[opened], planned = method.init, {}
                learner.environment = environment_of(made.world)
            elif isinstance(made, Force):
                force(learner.agent, learner.clock, made.action)
            elif isinstance(made, SetValue):
                learner.agent.q[:, made.state, made.action] = made.value
            else:
                learner.use(method := dataclasses.replace(method, **{made.name: made.value}))
    return learner, method, last


class Wanderer(RuleBasedStateMachine):
    def __init__(self, world, path, **options):
        super().__init__()
        self.run, self.path = Run(world, **options), path
        self.position, self.history, self.pasts = 0, [], []

    def moved(self, position):
        self.position = max(position, self.run.phase_starts[0])

    @initialize(position=POSITIONS)
    def begin_with_a_future(self, position):
        self.jump(100)
        self.jump(position)

    @rule()
    def step(self):
        self.run.step()
        self.moved(max(0, self.position) + 1)

    @rule()
    def step_back(self):
        self.jump(self.position - 1)

    @rule(position=POSITIONS)
    def jump(self, position):
        self.run.goto(position)
        self.moved(position)

    @rule(steps=st.integers(0, 40))
    def train(self, steps):
        self.run.train(steps=steps)
        self.moved(max(0, self.position) + steps)

    @rule(episodes=st.integers(1, 3))
    def finish_episodes(self, episodes):
        before = self.run.episodes
        self.run.train(episodes=episodes)
        last = self.run.recent[-1]
        assert last.episode == before + episodes and (last.terminated or last.truncated)
        self.moved(last.step)

    @rule(position=POSITIONS, slices=st.integers(1, 30), which=st.integers(0, 2))
    def abandon_a_search(self, position, slices, which):
        never = [parse_condition("reward > 1e9", self.run.world)]
        job = [
            search.advance(self.run, self.position + 500, never),
            search.previous_hit(self.run, never),
            search.writes(self.run, 0, 0, position, 5),
        ][which]
        list(islice(job, slices))

    @precondition(lambda self: self.position >= 0)
    @rule(kind=st.integers(0, 3), pick=st.integers(0, 9), value=st.sampled_from([0.25, 0.5, 1.0]))
    def intervene(self, kind, pick, value):
        state = self.run.snapshot().state
        offered = np.flatnonzero(self.run.world_at(self.position).available[state]).tolist()
        action, at = offered[pick % len(offered)], self.position
        made = [
            Force(at, action),
            Force(at, action),
            SetValue(at, state, action, value),
            Change(at, ("alpha", "gamma", "epsilon")[pick % 3], value),
        ][kind]
        self.make(made)

    @precondition(lambda self: self.position >= 0 and self.run.world.changes)
    @rule(row=st.sampled_from([".#.", "#..", "..#"]))
    def edit_the_world(self, row):
        world = self.run.world_at(self.position)
        grid = replace(world.definition.grid, rows=("S..", row, "..G"))
        edited = build_successor(world, replace(world.definition, grid=grid))
        self.make(ChangeWorld(self.position, edited))

    def make(self, made):
        at = made.step
        self.run.intervene(made)
        self.pasts.append((at, self.history))
        self.history = [earlier for earlier in self.history if earlier.step <= at] + [made]

    @precondition(lambda self: self.pasts)
    @rule()
    def undo(self):
        undone, last = finish(self.run.undo()), self.history[-1]
        assert undone.step == last.step and (undone == last or isinstance(last, ChangeWorld))
        self.position, self.history = self.pasts.pop()

    @rule()
    def save_and_load(self):
        save_run(self.run, self.path)
        self.run = load_run(self.path)

    @invariant()
    def is_at_the_expected_position(self):
        assert self.run.position == self.position

    @rule()
    def look(self):
        """Looking moves the learner, so it is a move of its own and not an invariant."""
        run = self.run
        snapshot = run.snapshot()
        learner, method, last = straight(run.world, run.settings, self.history, run.steps)
        for name, array in run.learner.arrays().items():
            assert np.array_equal(array, learner.arrays()[name]), name
        assert (snapshot.settings, snapshot.warnings) == (method, ())
        assert [(s.state, s.action, s.reward) for s in snapshot.recent[-1:]] == [last] * bool(last)

    def teardown(self):
        self.look()
        self.jump(self.run.steps + 60)
        self.look()


def wander(world, path, examples, **options):
    run_state_machine_as_test(
        lambda: Wanderer(world, path / "run.qtui", **options),
        settings=settings(max_examples=examples, stateful_step_count=20),
    )


@pytest.mark.parametrize("examples", [5, pytest.param(40, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("init", [0, "boundaries", "probed"])
@pytest.mark.parametrize("algo", RULES)
def test_every_rule_and_start(few_checkpoints, rough, tmp_path, algo, init, examples):
    wander(load_world(rough), tmp_path, examples, algo=algo, init=init)


def test_many_more_mixes_under_one_rule(few_checkpoints, rough, tmp_path):
    wander(load_world(rough), tmp_path, 40, algo="n-step-sarsa", init="boundaries")


def test_mixes_in_a_world_that_changes(few_checkpoints, tmp_path):
    (path := tmp_path / "changing.toml").write_text(
        '[grid]\nrows = ["S..", "##.", "..G"]\nslip = 0.2\n'
        '[[changes]]\nafter = 25\nrows = ["S..", ".##", "..G"]\n'
        "[[changes]]\nafter = 60\nslip = 0.0\n"
    )
    wander(load_world(path), tmp_path, 30, algo="dyna-q", planning_steps=2, init=-3)
