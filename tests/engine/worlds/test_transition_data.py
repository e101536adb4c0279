import json
import re

import gymnasium
import numpy as np
import pandas as pd
import pytest
from world_facts import optimal_q, start_value

from qtui.engine.errors import InputError
from qtui.engine.worlds.load import load_world

RECORDS = [
    {"state": "dry", "action": "water", "next": "wet", "prob": 1, "reward": -1},
    {"state": "wet", "action": "pick", "next": "done", "prob": 0.5, "reward": 6},
    {"state": "wet", "action": "pick", "next": "dry", "prob": 0.5, "reward": 0},
]
# pymdptoolbox's forest, as P[a][s][s′] and R[s][a], and the values that its manual gives.
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2]])
FOREST = [26.244, 29.484, 33.484]


def test_records_with_their_discount(load_text):
    world = load_text(json.dumps({"name": "Garden", "discount": 0.8, "transitions": RECORDS}))
    assert start_value(world) == pytest.approx(1.4 / 0.68)  # dry = −1 + 0.8 (3 + 0.4 dry)


@pytest.mark.parametrize("write", [json.dumps, repr, lambda rows: "\n".join(map(json.dumps, rows))])
def test_bare_records(load_text, write):
    assert start_value(load_text(write(RECORDS))) == pytest.approx(4)


def test_null_means_not_given(load_text):
    world = load_text(json.dumps({"discount": None, "start": None, "transitions": RECORDS}))
    assert start_value(world) == pytest.approx(4)  # dry = −1 + 3 + dry / 2


def test_the_start_and_the_ends_may_be_given():
    world = load_world({"transitions": RECORDS, "start": "wet", "terminal": ["dry"]})
    assert start_value(world) == 3


@pytest.mark.parametrize(
    ("p", "r"),
    [
        (P, R),
        (P, R.T),
        (P.swapaxes(0, 1), R),
        (np.moveaxis(P, 0, 2), R),
        (P, np.repeat(R.T[:, :, None], 3, axis=2)),
    ],
)
def test_arrays_in_any_order_of_axes(tmp_path, load_text, p, r):
    np.savez(tmp_path / "forest.npz", P=p, R=r, gamma=0.9)
    text = json.dumps({"P": p.tolist(), "R": r.tolist(), "gamma": 0.9})
    for world in (load_world(tmp_path / "forest.npz"), load_text(text)):
        assert optimal_q(world).max(axis=1) == pytest.approx(FOREST)


def test_as_many_actions_as_states_need_the_first_axis_named():
    arrays = {"P": [[[1, 0], [1, 0]], [[0, 1], [0, 1]]], "R": [0, 1]}
    with pytest.raises(InputError, match="first_axis"):
        load_world(arrays)
    assert load_world(arrays | {"first_axis": "action"}).outcomes["next_state"][0, 1, 0] == 1
    assert load_world(arrays | {"first_axis": "state"}).acting.tolist() == [False, True]


def test_a_state_or_an_action_with_no_transitions_keeps_its_number():
    arrays = {"P": [[[0, 0, 1], [0, 0, 0], [0, 0, 0]], [[0] * 3] * 3], "R": [1, 1, 1]}
    assert load_world(arrays).shape == (3, 2)
    table = [{0: [(1.0, 2, 1, True)]}, {0: []}, {}]
    assert load_world(table).state_names == ("0", "1", "2")


def test_a_list_of_cells_has_no_header_and_no_index():
    legend = "2=start,3=goal"
    assert load_world([[0, 1, 2], [3, 0, 0]], legend=legend).layout.rows == (".#S", "G..")
    assert load_world([[0, 3], [1, 0], [2, 0]], legend=legend).layout.rows == (".G", "#.", "S.")


def test_python_may_give_a_world_in_any_form(load_text):
    lake, env = load_world("lake"), gymnasium.make("FrozenLake-v1")
    assert load_world(lake) is lake
    table = env.unwrapped.P
    for world in (load_world(env), load_world(table), load_text(json.dumps(table))):
        assert optimal_q(world, gamma=0.9) == pytest.approx(optimal_q(lake, gamma=0.9))
    for rows in (["S.#", "..G"], [["S", 0, 1], [0, 0, "G"]], np.array([b"S.#", b"..G"])):
        assert load_world(rows).layout.rows == ("S.#", "..G")
    assert load_world(load_world("cliff"), start="2,11").starts[35] == 1
    assert load_world(env, start="3,2").starts[14] == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "NoneType, and a world is a name, a file"),
        (3, "int, and a world is"),
        ([], "no transition leads anywhere"),
        ([1, 2], "this is a list of 2, and a world is"),
        ({"size": 4, "walls": [[1, 1]]}, "a dict with the keys 'size', 'walls'"),
        ({0: {0: [(0.5, 1, 0, True)]}}, "P[0][0]: state '0', action '0': the probabilities sum"),
        ([*RECORDS, {"state": "wet", "action": "wait"}], "item 4: the next state is empty"),
        ({"transitions": RECORDS, "bonus": {"wet": 1}}, "unknown key 'bonus'"),
        ({"transitions": RECORDS, "rewards": {"wet": 1}}, "not real numbers"),
        ({"transitions": RECORDS, "discount": [0.9, 0.5]}, "the discount must be from 0 to 1"),
        ({"P": P, "R": np.zeros(5)}, "R is an array of 5"),
        ({"P": P[0], "R": R}, "P is 3 × 3"),
        ({"P": P, "R": R, "states": ["a", "b", "c"], "end": 2}, "unknown terminal state '2'"),
        ({"P": P, "R": R, "terminal": [0, 0, 1]}, "not a 0 or 1 for every state"),
        (pd.DataFrame(RECORDS), "a value of type DataFrame"),
        ({"P": P}, "an array of 2 × 3 × 3, and a world is"),
        ("Blackjack-v1", "Use qtui's own world, blackjack"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_world(given)
