import re
from pathlib import Path

import pytest
from world_facts import dynamics, start_value

from qtui.engine.errors import InputError
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import apply_options
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.options import UnusedOption


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("seminar", "slip", 0.1),
        ("seminar", "start", "0,0"),
        ("seminar", "step_reward", 0),
        ("maze", "legend", "x=wall"),
        ("maze", "env_arg", "a=1"),
        ("maze", "hole_reward", -5),
        ("maze", "cliff_reward", -5),
        ("cliff", "slip_to", "stay"),
        ("cliff", "gusts", 1),
        ("bridge", "goal_reward", 5),
        ("FrozenLake-v1", "actions", "RULD"),
        ("paper-2", "slip", 0.1),
        ("FrozenLake-v1", "slip", 0),
        ("FrozenLake-v1", "legend", "x=wall"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(name, option, value):
    with pytest.raises(UnusedOption, match=f"--{option.replace('_', '-')} would") as refusal:
        load_world(name, **{option: value})
    assert refusal.value.option == option


def test_a_map_takes_no_environment_arguments(load_text):
    with pytest.raises(UnusedOption):
        load_text("SG", env_arg="a=1")


@pytest.mark.parametrize(
    ("slip_to", "chances"),
    [
        ("sideways", {1: 0.7, 12: 0.15, 14: 0.15}),
        ("other", {1: 0.7, 12: 0.1, 14: 0.1, 25: 0.1}),
        ("stay", {1: 0.7, 13: 0.3}),
    ],
)
def test_where_a_failed_move_goes(slip_to, chances):
    up = dynamics(load_world("cliff", slip=0.3, slip_to=slip_to), 13, 0)
    assert {state: chance for (state, _, _), chance in up.items()} == pytest.approx(chances)


def test_rewards_are_options():
    assert start_value(load_world("cliff", step_reward=-2, goal_reward=10)) == 12 * -2 + 10
    assert dynamics(load_world("cliff", cliff_reward=-7), 36, 1) == {(36, -7, False): 1}
    assert dynamics(load_world("lake", slip=0, hole_reward=-3), 1, 1) == {(5, -3, True): 1}


def test_in_a_cost_world_options_are_costs():
    assert load_world("paper-1", step_reward=2).outcomes["reward"][0, 0, 0] == -2


def test_start_and_goal_can_change_places():
    assert load_world("cliff", start="3,11", goal="3,0").layout.rows[3] == "GCCCCCCCCCCS"


def test_a_start_cell_replaces_a_random_start():
    assert load_world("paper-1", start="0,1").starts[1] == 1


def test_a_loaded_world_can_be_changed():
    definition = apply_options(load_world("maze", goal="0,0").definition, slip=0)
    assert start_value(build_world("maze", definition)) == -3


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("clif", {}, "unknown world 'clif'. Did you mean 'cliff'?"),
        ("FrozenLak", {}, "Did you mean 'FrozenLake-v1'?"),
        ("nowhere/maze.txt", {}, "nowhere/maze.txt: no such file"),
        ("maze", {"start": "1,1"}, "--start 1,1 is a wall"),
        ("maze", {"start": "0,5"}, "--start 0,5 is a goal"),
        ("maze", {"goal": "4,0"}, "--goal 4,0 is outside the grid of 4 rows and 6 columns"),
        ("windy", {"goal": "6,6"}, "the goal (6,6) cannot be reached"),
        ("maze", {"start": "middle"}, "--start: must be ROW,COL|random"),
        ("maze", {"actions": "up,dwon"}, "--actions: unknown move 'dwon'. Did you mean 'down'?"),
        ("seminar", {"start": "nowhere"}, "--start: unknown state 'nowhere'"),
        ("max-bias", {"actions": "right,left"}, "'b1' is missing. List every action"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_world(name, **options)


def test_a_misspelt_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "rooms.txt").write_text("SG")
    with pytest.raises(InputError, match=r"Did you mean .*rooms\.txt"):
        load_world(tmp_path / "room.txt")


def test_the_manuals_examples_load(load_text):
    docs = Path(__file__).parents[3] / "docs"
    page = "".join(
        (docs / name).read_text("utf-8") for name in ("worlds.md", "reference/worlds.md")
    )
    examples = re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page, re.DOTALL)
    worlds = {name: load_text(text, name) for name, text in examples if name != "maze.txt"}
    assert start_value(worlds["rooms.txt"]) == -5
    assert start_value(worlds["book.txt"]) == pytest.approx(0.9**5)
    assert start_value(worlds["shop.csv"]) == start_value(worlds["shop.toml"]) == pytest.approx(7)
    assert worlds["door.toml"].at(1000).layout.rows[0] == ".#.G"


@pytest.mark.parametrize("actions", ["right,up,left,down", "RULD", "E N W S", ["→", "↑", "←", "↓"]])
def test_actions_in_another_order(actions):
    world = load_world("cliff", actions=actions)
    assert world.action_names == ("right", "up", "left", "down")
    assert dynamics(world, 13, 0) == {(14, -1, False): 1}
