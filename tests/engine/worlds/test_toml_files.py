import contextlib
import math
import re

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world_facts import dynamics, start_value

from qtui.engine.errors import InputError
from qtui.engine.worlds.build import build_successor, build_world
from qtui.engine.worlds.definition import CellReward, Definition, Grid, NamedOutcome
from qtui.engine.worlds.load import BUILT_IN, load_world
from qtui.engine.worlds.toml_files import from_toml, to_toml

GRID = '[grid]\nrows = ["S.", ".G"]\n'
STATES = '[states.end]\n[states.a]\ngo = { to = "end" }\n'
FROM_A = 'start = "a"\n' + STATES


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_written_world_loads_back_the_same(load_text, name):
    world = load_world(name)
    again = load_text(to_toml(world.definition), "copy")
    assert again.definition == world.definition
    assert np.array_equal(again.outcomes, world.outcomes)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.text() | st.sampled_from(["[/x]", "\x1b[2J", "=1+1", '"\\\n```', "a.b", "rows"]),
    st.floats(-1e300, 1e300),
)
def test_any_name_and_number_survive_writing(name, reward):
    split = (NamedOutcome(name + "!", reward, 0.25), NamedOutcome(name, probability=0.75))
    definition = Definition(
        summary=name,
        start={name: 1.0},
        states={name: {name: split}, name + "!": {}},
        values={name: {name: reward}},
        settings={"alpha": 1.0},
    )
    text = to_toml(definition)
    assert text.replace("\n", "").isprintable()
    assert from_toml(text) == definition
    assert build_world("w", definition).state_names == (name, name + "!")


def test_a_small_decision_process(load_text):
    text = """
    start = { low = 0.25, high = 0.75 }
    [states.low]
    wait = { to = "high", reward = -1 }
    [states.high]
    sell = [{ to = "end", reward = 9, probability = 0.5 }, { to = "low", probability = 0.5 }]
    quit = { to = "high", reward = 2, ends = true }
    [states.end]
    [settings]
    Max-Steps = 5
    """
    world = load_text(text, "w.toml")
    assert world.available.tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0]]
    assert dynamics(world, 1, 1) == {(2, 9, True): 0.5, (0, 0, False): 0.5}
    assert world.goals.tolist() == [False, False, True]
    assert world.defaults == {"gamma": 1, "max_steps": 5}
    assert start_value(world) == pytest.approx(0.25 * 7 + 0.75 * 8)  # high = 4.5 + (high − 1) / 2


def test_in_a_cost_world_the_goal_is_the_cheapest_end(load_text):
    text = 'costs = true\n[states.a]\nx = { to = "b", reward = 1 }\ny = { to = "c", reward = 9 }\n'
    world = load_text(text + "[states.b]\n[states.c]", "w.toml")
    assert world.goals.tolist() == [False, True, False]


def test_in_a_cost_world_moves_and_holes_cost_by_default(load_text):
    assert start_value(load_text('costs = true\n[grid]\nrows = ["HS.G"]', "w.toml")) == -2


def test_a_grid_may_be_typed_loosely(load_text):
    text = '```toml\n[grid]\nrows = """\n  s .\n  . g\n"""\nslip_to = "Stay"\nwind = [0.0, 0]\n```'
    assert load_text(text, "w.TOML").definition.grid == Grid(
        ("S.", ".G"), slip_to="stay", wind=(0, 0)
    )


def test_a_cell_pays_its_own_reward(load_text):
    world = load_text(GRID + "cell_rewards = [{ cell = [0, 1], reward = -0.5 }]", "w.toml")
    assert start_value(world) == -1.5


def test_a_cell_is_its_row_then_its_column_in_an_oblong_grid(load_text):
    text = '[grid]\nrows = ["S##", "..G"]\ncell_rewards = [{ cell = [1, 0], reward = -7 }]'
    assert start_value(load_text(text, "w.toml")) == -7 - 1 - 1


def test_a_goal_that_is_acted_in_pays_its_own_reward_once(load_text):
    text = """[grid]\nrows = ["GSG"]\nstep_reward = 0\nact_in_goal = true\ngoal_reward = 10
    cell_rewards = [{ cell = [0, 0], reward = -3 }, { cell = [0, 2], reward = 8 }]"""
    world = load_text(text, "w.toml")
    assert dynamics(world, 1, 3) == {(0, 0, False): 1}
    assert dynamics(world, 0, 2) == {(0, -3, True): 1}
    assert start_value(world, gamma=0.5) == 4


def test_a_diagonal_slips_at_right_angles_and_staying_never_does(load_text):
    text = '[grid]\nrows = ["...", ".S.", "..G"]\nactions = ["NE", "stay"]\nslip = 0.5'
    world = load_text(text, "w.toml")
    assert dynamics(world, 4, 0) == {(2, -1, False): 0.5, (0, -1, False): 0.25, (8, -1, True): 0.25}
    assert dynamics(world, 4, 1) == {(4, -1, False): 1}
    assert len(dynamics(load_text(text, "w.toml", slip_to="other"), 4, 0)) == 8


def test_changes_add_up_and_keep_the_options(load_text):
    changes = (
        '[[changes]]\nafter = 5\nstep_reward = -3\n[[changes]]\nafter = 9\nrows = ["S#", ".G"]'
    )
    world = load_text(GRID + changes, "w.toml", goal_reward=0, start="1,0")
    assert [dynamics(world.at(n), 0, 1) for n in (4, 5, 9)] == [
        {(1, -1, False): 1},
        {(1, -3, False): 1},
        {(0, -3, False): 1},
    ]
    assert dynamics(world.at(9), 1, 2) == {(3, 0, True): 1}  # out of the new wall
    assert world.at(9).starts[2] == 1 and world.at(9).state_count == 4


def test_named_states_can_change_too(load_text):
    change = '[[changes]]\nafter = 2\nstates.a.go = { to = "end", reward = 7 }'
    world = load_text(FROM_A + change, "w.toml")
    assert (start_value(world), start_value(world.at(2))) == (0, 7)
    assert from_toml(to_toml(world.definition)) == world.definition


def test_an_edited_grid_keeps_the_moves_of_every_cell_that_had_them():
    before = build_world("w", Definition(grid=Grid(("S.G", ".#."))))
    after = build_successor(before, Definition(grid=Grid(("S#G", "..."))))
    assert after.acting.tolist() == [True, True, False, True, True, True]
    with pytest.raises(InputError, match="same size"):
        build_successor(before, Definition(grid=Grid(("SG",))))


CHANGE = "[[changes]]\nafter = 3\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid\n", "w.toml, line 1, column 6: not valid TOML"),
        ("costs\u00a0= true", r"Retype the '\xa0'"),
        ("", "either [grid] or [states], and this has neither"),
        (GRID + STATES, "this has both"),
        ("sumary = 1\n" + GRID, "unknown key 'sumary'. Did you mean 'summary'?"),
        (GRID + "slipp = 0.1", "grid: unknown key 'slipp'. Did you mean 'slip'?"),
        (GRID + "slip = 2", "grid.slip: expected a number <= 1"),
        (GRID + "step_reward = nan", "grid.step_reward: expected a finite number"),
        (GRID + "step_reward = []", "grid.step_reward: expected a list of length >= 1"),
        (GRID + 'slip_to = "side"', "grid.slip_to: unknown name 'side'. Did you mean 'sideways'?"),
        (GRID + 'actions = ["up", "up"]', "grid.actions"),
        (GRID + 'actions = ["up", "right"]', "the goal (1,1) cannot be reached"),
        (GRID + "wind = [1]", "grid.wind: 1 numbers for 2 columns"),
        (GRID + "cell_rewards = [{ cell = [-1, 0], reward = 1 }]", "(-1,0) is outside the grid"),
        (GRID + "[settings]\nalpha = nan", "settings.alpha: expected a finite number"),
        ('start = "a"\n' + GRID, "start: only for [states]"),
        ('[grid]\nrows = ["S.", "G"]', "grid.rows: row 1 has 1 cells, but row 0 has 2"),
        ('[grid]\nrows = ["S?G"]', "grid.rows: unknown cell '?' at (0,1)"),
        (GRID + CHANGE, "after step 3: it changes nothing"),
        (GRID + CHANGE + 'rows = ["SG"]', "must keep its size of 2 rows and 2 columns"),
        (GRID + CHANGE + 'rows = ["S#", "#G"]', "after step 3: the goal (1,1) cannot be reached"),
        (GRID + CHANGE + "slipp = 1", "changes[0]: unknown key 'slipp'"),
        (GRID + (CHANGE + "slip = 0.1\n") * 2, "each must come after a later step"),
        (FROM_A + CHANGE + "slip = 0.1", "slip: only for a world of [grid]"),
        (FROM_A + CHANGE + 'states.a.x = { to = "a" }', "after step 3: unknown action 'x'"),
        (FROM_A + CHANGE + "states.a.go = { to = 1 }", "changes[0].states.to: expected text"),
        (FROM_A + '[picture]\nkind = "chian"', "Did you mean 'chain'?"),
        (FROM_A + '[picture]\nkind = "chain"\norder = ["a"]', "'end' is missing"),
        (GRID + "gusts = 1", "grid.gusts: no column is windy"),
        (GRID + 'hole_reward = "big"', "grid.hole_reward: unknown name 'big'"),
        ("[gambler]\nwin = 2", "gambler.win: expected a number <= 1"),
        ("[grid]\nrows = []", "grid.rows: the grid has no cells"),
        ('start = "b"\n[states."\\u001b[2J"]', r"Choose from: \x1b[2J"),
        (STATES, "start: 'end' has no actions"),
        ('start = "b"\n' + STATES, "start: unknown state 'b'"),
        ("start = { a = 0.5 }\n" + STATES, "start: the probabilities sum to 0.5, not 1"),
        ('goals = ["z"]\n' + FROM_A, "goals: unknown state 'z'"),
        ('goals = ["z"]\n' + FROM_A + "[states.z]", "the goal 'z' cannot be reached"),
        (FROM_A + 'x = { to = "ned" }', "states.a.x: unknown state 'ned'"),
        (FROM_A + 'x = { to = "a", prob = 1 }', "states.a.x: unknown key 'prob'"),
        (FROM_A + '"x y" = [{ to = "a", noise = -1 }]', "states.a.'x y'[0].noise: expected"),
        (FROM_A + "x = { reward = 1 }", "states.a.x: needs the key to"),
        (
            FROM_A + 'x = [{ to = "a", probability = 0.9 }]',
            "states.a.x: the probabilities sum to 0.9",
        ),
        (FROM_A + "x = []", "states.a.x: the probabilities sum to 0, not 1"),
        (FROM_A + "[values]\na = { og = 1 }", "values.a: unknown action 'og'"),
        (FROM_A + "[values]\na = { go = inf }", "values.a.go: expected a finite number"),
        (FROM_A + "".join(f'x{n} = {{ to = "a" }}\n' for n in range(128)), "limit of 128"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_by_its_key(load_text, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_text(text, "w.toml")


@pytest.mark.parametrize(
    "change",
    [{"slip": math.nan}, {"rows": ("SG", ".")}, {"cell_rewards": (CellReward((0, 2), 1),)}],
)
def test_a_definition_made_in_python_is_checked_too(change):
    grid = msgspec.structs.replace(Grid(("SG",)), **change)
    with pytest.raises(InputError, match=f"grid.{next(iter(change))}"):
        build_world("edited", Definition(grid=grid))


VALUES = ["0", "-1", "0.5", "nan", "1e999", '""', '"a"', "[]", "{}", "[1, 1]", '["S"]', "true"]
VALUES += ['{ to = "a" }', "{ a = 1 }", "2020-01-01", "[[]]", "9" * 30, '{ "" = {} }']
KEYS = [*Definition.__struct_fields__, *Grid.__struct_fields__, "a", "values.a", "settings.x"]
LINES = st.lists(
    st.tuples(st.sampled_from(KEYS), st.sampled_from(VALUES)).map(" = ".join), max_size=2
)


@settings(max_examples=250, derandomize=True, deadline=None)
@given(LINES, st.sampled_from([GRID, FROM_A, ""]), LINES)
def test_any_file_is_loaded_or_refused(load_text, above, middle, below):
    with contextlib.suppress(InputError):
        world = load_text("\n".join([*above, middle, *below]), "w.toml")
        assert world.outcomes["probability"].sum(axis=2) == pytest.approx(1.0 * world.available)
