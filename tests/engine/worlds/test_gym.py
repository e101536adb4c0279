import re
import sys
from contextlib import nullcontext

import gymnasium
import numpy as np
import pytest
from world_facts import dynamics, fewest_steps, start_value

from qtui import load_world
from qtui.engine.errors import InputError
from qtui.engine.worlds.gym_worlds import env_arguments, world_from_env
from qtui.engine.worlds.world import SLIPS

CORRIDOR = """
import gymnasium

class Corridor(gymnasium.Env):
    def __init__(self, length=3):
        print("building")
        self.shape = (1, length)
        self.observation_space = gymnasium.spaces.Discrete(length)
        self.action_space = gymnasium.spaces.Discrete(2)
        last = length - 1
        self.P = [
            [
                [(1.0, max(s - 1, 0), -1, False)],
                [(0.5, min(s + 1, last), -1, s + 1 >= last), (0.5, s, -1, False)],
            ]
            for s in range(length)
        ]

    def reset(self, *, seed=None, options=None):
        return 0, {}

gymnasium.register("Corridor-v0", Corridor, max_episode_steps=30)
"""


@pytest.mark.parametrize(
    ("name", "arguments", "value", "limit"),
    [  # by value iteration on Gymnasium's own table, checked by a linear solve
        ("FrozenLake-v1", [], 0.54202593, 100),
        ("FrozenLake8x8-v1", [], 0.41464036, 200),
        ("CliffWalking-v1", [], -12.24789770, None),
        ("CliffWalkingSlippery-v1", [], -46.35267218, None),
        ("Taxi-v4", [], 6.32746431, 200),
        ("taxi", ["is_rainy=True"], 2.24762932, 200),
        ("FrozenLake-v1", ["map_name=8x8", "is_slippery=false"], 0.99**13, 100),
        ("FrozenLake-v1", ["desc=[SH,FG]", "is_slippery=False", "max_episode_steps=7"], 0.99, 7),
    ],
)
def test_values_and_step_limits(name, arguments, value, limit):
    world = load_world(name, env_arg=arguments)
    assert start_value(world) == pytest.approx(value, abs=1e-7)
    assert world.defaults.get("max_steps") == limit


@pytest.mark.parametrize(
    ("env_id", "name", "options"),
    [("FrozenLake8x8-v1", "lake-8x8", {}), ("CliffWalkingSlippery-v1", "cliff", {"slip": 2 / 3})],
)
def test_grids_names_and_slips_are_those_of_the_built_in_twin(env_id, name, options):
    theirs, ours = load_world(env_id), load_world(name, **options)
    assert (theirs.layout.rows, theirs.action_names) == (ours.layout.rows, ours.action_names)
    states = range(ours.shape[0])
    assert list(map(theirs.layout.pays, states)) == list(map(ours.layout.pays, states))
    assert np.array_equal(theirs.available, ours.available)
    assert np.array_equal(theirs.goals, ours.goals)
    for pair in map(tuple, np.argwhere(ours.available)):
        one, other = (w.outcomes[pair][["slip", "next_state"]].tolist() for w in (theirs, ours))
        assert sorted(one) == sorted(other)


def test_taxi_is_drawn_as_it_numbers_its_states():
    world, taxi = load_world("Taxi-v4"), gymnasium.make("Taxi-v4").unwrapped
    layout = world.layout
    for state in range(500):
        row, column, passenger, destination = taxi.decode(state)
        assert layout.place(state)[:2] == (row, column)
        marks = {letter: (r, c) for r, c, letter in layout.marks[layout.place(state)[2]]}
        assert marks["D"] == taxi.locs[destination]
        assert marks.get("P") == (None if passenger in (4, destination) else taxi.locs[passenger])
        assert world.available[state].any() == (passenger != destination)
        assert world.goals[state] == (passenger == destination and (row, column) == marks["D"])
    assert set(layout.fences) == {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}
    assert layout.plane_names[4 * 4 + 1] == "passenger aboard, going to G"
    assert np.count_nonzero(world.starts) == 300
    assert world.state_name(taxi.encode(3, 1, 4, 1)) == "(3,1) aboard to G"
    assert world.find_state("(3,1) Y to R") == taxi.encode(3, 1, 2, 0)
    assert [layout.trip(plane) for plane in (8, 17)] == [((4, 0), (0, 0)), (None, (0, 4))]


def test_rain_shows_as_slips():
    world = load_world("Taxi-v4", env_arg="is_rainy=True")
    down = world.outcomes[world.layout.states[2, 2, 1], world.find_action("down")]
    assert [SLIPS[slip] for slip in down["slip"]] == ["", "right", "left"]


def test_a_start_cell():
    assert fewest_steps(load_world("FrozenLake-v1", start="3,1")) == 2
    taxi = load_world("Taxi-v4", start="2,3")
    assert [taxi.layout.place(s)[:2] for s in np.flatnonzero(taxi.starts)] == [(2, 3)] * 12


def test_a_users_own_environment(tmp_path, monkeypatch, capsys):
    (tmp_path / "own_corridor.py").write_text(CORRIDOR)
    monkeypatch.chdir(tmp_path)
    world = load_world("own_corridor:Corridor-v0", env_arg="length=4")
    assert world.layout.rows == ("S..G",)
    assert world.action_names == ("left", "right")
    assert world.acting_states.tolist() == [0, 1, 2]
    assert dynamics(world, 2, 1) == {(3, -1, True): 0.5, (2, -1, False): 0.5}
    assert [SLIPS[slip] for slip in world.outcomes[2, 1]["slip"]] == ["", "in place"]
    assert world.defaults == {"gamma": 0.99, "max_steps": 30}
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("CartPole-v1", [], "continuous"),
        ("Blackjack-v1", [], "no transition table"),
        ("Taxi-v2", [], "Taxi-v4"),
        ("FrozenLak-v1", [], "FrozenLake"),
        ("no_such_module:Maze-v0", [], "no_such_module"),
        ("FrozenLake-v1", ["slippery=False"], "Check --env-arg slippery"),
        ("FrozenLake-v1", ["map_name=5x5"], "Check --env-arg map_name"),
        ("FrozenLake-v1", ["is_slippery=Flase"], "must be true or false"),
        ("FrozenLake-v1", ["success_rate=2"], "P[0][0]: probability -0.5"),
        ("FrozenLake-v1", ["desc=SH,HG"], "the goal (1,1) cannot be reached"),
        ("FrozenLake-v1", ["desc=FF,FG"], "must start in one of its 4 states"),
        ("Taxi-v4", ["fickle_passenger=True"], "leaves out the fickle passenger"),
    ],
)
def test_refusals_say_why_in_one_line(name, arguments, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        load_world(name, env_arg=arguments)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ([(0.5, 0, 0, False)], "P[1][2]: the probabilities sum to 0.5"),
        ([(1.0, 16, 0, False)], "P[1][2]: next state 16 is outside"),
        ([(1.0, 0, 0)], "P[1][2]: each P[state][action] must be a list of"),
    ],
)
def test_a_faulty_table_is_named_by_its_entry(entry, message):
    env = gymnasium.make("FrozenLake-v1")
    env.unwrapped.P[1][2] = entry
    with pytest.raises(InputError, match=re.escape(message)):
        world_from_env(env)


def test_a_wrapper_that_changes_rewards_is_refused():
    env = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: r - 1)
    with pytest.raises(InputError, match="TransformReward"):
        world_from_env(env)


@pytest.mark.parametrize(
    ("earlier", "now"), [("Taxi-v3", "Taxi-v4"), ("CliffWalking-v0", "CliffWalking-v1")]
)
def test_earlier_ids_open_the_same_tables(earlier, now):
    assert load_world(earlier).name == now


class Tampering(gymnasium.Wrapper):
    """A lake whose steps and starts pass through functions that its table knows nothing of."""

    def __init__(self, action=None, result=None, starts=(), **arguments):
        super().__init__(gymnasium.make("FrozenLake-v1", **arguments))
        self.action, self.result, self.starts = action, result, starts

    def step(self, action):
        state, *result, truncated, info = self.env.step(
            self.action(self, action) if self.action else action
        )
        return state, *(self.result(*result) if self.result else result), truncated, info

    def reset(self, **options):
        state, info = self.env.reset(**options)
        if self.starts:
            state = self.unwrapped.s = self.np_random.choice(self.starts)
        return state, info


@pytest.mark.parametrize(
    ("tampering", "message"),
    [
        ({"result": lambda r, end: (r - 0.01, end)}, "reward -0.01 in 1 of 1 tries, but P[0]"),
        ({"result": lambda r, end: (r * 10, end), "map_name": "8x8"}, "an end and reward 10"),
        ({"result": lambda r, end: (r, r > 0)}, None),  # a hole has no way out: an end all the same
        ({"result": lambda r, end: (r, True)}, "an end and reward 0"),
        ({"action": lambda env, a: a ^ 1, "is_slippery": False}, "its step gave"),
        ({"action": lambda env, a: (a + (env.np_random.random() < 0.05)) % 4}, "its step gave"),
        ({"starts": (0, 10, 14)}, "its reset starts in state 1"),
        ({"starts": (0, 0, 0, 1), "desc": ["SS", "FG"]}, "initial_state_distrib says 0.5"),
        ({"result": lambda r, end: 1 / 0}, "it raises ZeroDivisionError"),
        ({"result": lambda r, end: (np.float32(r), end), "reward_schedule": (0.1, 0, -0.3)}, None),
    ],
)
def test_step_and_reset_are_compared_with_the_table(tampering, message):
    with pytest.raises(InputError, match=re.escape(message)) if message else nullcontext():
        assert world_from_env(Tampering(**tampering)).shape == (16, 4)


def test_a_subclass_that_draws_with_other_chances_is_refused():
    class Steadier(gymnasium.envs.toy_text.FrozenLakeEnv):
        def step(self, action):
            _, self.s, reward, end = self.P[self.s][action][self.np_random.choice([0, 1, 1, 1, 2])]
            return self.s, reward, end, False, {}

    with pytest.raises(InputError, match=r"gives that a chance of 0\.[36]"):
        world_from_env(Steadier())


@pytest.mark.parametrize("name", ["Taxi-v4", "CliffWalkingSlippery-v1", "FrozenLake8x8-v1"])
def test_a_wrapper_that_only_watches_is_let_through(name):
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(name))
    assert np.array_equal(world_from_env(env).outcomes, load_world(name).outcomes)


def test_without_gymnasium_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InputError, match="pip install gymnasium"):
        load_world("Taxi-v4")


def test_arguments_are_literals_and_never_code():
    typed = ["a=1/4", "b=(1, 0, -1)", "c=['SF', 'FG']", "d=None", "e=print(1)"]
    expected = {"a": 0.25, "b": (1, 0, -1), "c": ["SF", "FG"], "d": None, "e": "print(1)"}
    assert env_arguments(typed) == expected
