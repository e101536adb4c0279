import contextlib
import io
import json
import pickle
import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qtui.engine.errors import InputError
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.q_files import load_q, load_table, write_q

LAKE, SEMINAR = load_world("lake"), load_world("seminar")


def some_q(world):
    return np.random.default_rng(0).normal(size=world.shape) * world.available


def frame(world, **options):
    return pd.DataFrame(np.where(world.available, some_q(world), np.nan), **options)


def with_names(world):
    states = [world.state_name(state) for state in range(world.shape[0])]
    return frame(world, columns=world.action_names, index=states)


def long_form(table):
    return table.rename_axis("state").reset_index().melt("state", None, "action", "Q").dropna()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(*arrays, **named):
    file = io.BytesIO()
    np.savez_compressed(file, *arrays, **named)
    return file.getvalue()


def by_state(world, row):
    return {state: row(some_q(world)[state]) for state in world.acting_states.tolist()}


def by_name(world):
    return {state: row.dropna().to_dict() for state, row in with_names(world).iterrows()}


def by_pair(world):
    pairs = np.argwhere(world.available)
    return {(s, world.action_names[a]): some_q(world)[s, a] for s, a in pairs}


def savetxt(array, **options):
    file = io.StringIO()
    np.savetxt(file, array, **options)
    return file.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "q"

    def read(content, world=LAKE):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_q(path, world)[0]

    return read


@pytest.mark.parametrize("name", ["lake", "seminar", "paper-1"])
@pytest.mark.parametrize("file", ["q.npy", "q.csv"])
def test_an_export_loads_back_exactly(tmp_path, name, file):
    world, path = load_world(name), tmp_path / file
    write_q(path, world, some_q(world))
    assert np.array_equal(load_q(path, world)[0], some_q(world))
    plain = np.load(path) if file == "q.npy" else np.loadtxt(path, delimiter=",")
    assert np.array_equal(plain, frame(world), equal_nan=True)


WRITERS = {
    "pandas": lambda w: frame(w).to_csv(),
    "no index": lambda w: frame(w).to_csv(index=False),
    "no header": lambda w: frame(w).to_csv(header=False),
    "bare": lambda w: frame(w).to_csv(header=False, index=False),
    "saved twice": lambda w: pd.read_csv(io.StringIO(frame(w).to_csv()), dtype=str).to_csv(),
    "names": lambda w: with_names(w).to_csv(index_label="state"),
    "names, no header": lambda w: with_names(w).to_csv(header=False),
    "reversed": lambda w: with_names(w).iloc[::-1, ::-1].to_csv(),
    "capitals": lambda w: with_names(w).rename(columns=str.upper).iloc[:, ::-1].to_csv(index=False),
    "prefixed": lambda w: frame(w).add_prefix("action_").iloc[:, ::-1].to_csv(),
    "visited only": lambda w: frame(w).dropna(how="all").iloc[::-1].to_csv(index_label="state"),
    "extra column": lambda w: with_names(w).assign(best="left").to_csv(),
    "trailing separator": lambda w: with_names(w).to_csv(index=False).replace("\n", ",\n"),
    "from 1": lambda w: frame(w, index=range(1, w.shape[0] + 1)).to_csv(),
    "decimal commas": lambda w: "My table\n\n" + frame(w).to_csv(sep=";", decimal=","),
    "printed": lambda w: frame(w).to_string(float_format=float.__repr__),
    "savetxt": lambda w: savetxt(some_q(w)),
    "savetxt header": lambda w: savetxt(
        some_q(w)[:, ::-1], delimiter=",", header=" ".join(w.action_names[::-1])
    ),
    "savetxt title": lambda w: savetxt(
        some_q(w)[:, ::-1],
        delimiter="\t",
        header="State | "
        + " | ".join(f"{a.title()} ({n})" for n, a in enumerate(w.action_names[::-1])),
    ),
    "savetxt remark": lambda w: savetxt(some_q(w), header="Q(s, a) after 500 episodes\nalpha 0.1"),
    "numbered names": lambda w: pd.DataFrame(
        some_q(w)[:, ::-1], columns=[f"{a} ({n})" for n, a in enumerate(w.action_names[::-1])]
    ).to_csv(index=False),
    "long": lambda w: long_form(with_names(w)).assign(reward=-1).iloc[::-1].to_csv(),
    "long, numbers": lambda w: long_form(frame(w)).to_csv(index=False, sep=";", decimal=","),
    "long, no header": lambda w: long_form(frame(w)).to_csv(index=False, header=False),
    "long, action first": lambda w: long_form(frame(w))[["action", "state", "Q"]].to_csv(
        index=False
    ),
    "long, savetxt": lambda w: savetxt(long_form(frame(w))),
    "json": lambda w: json.dumps(some_q(w).tolist()),
    "json, indented": lambda w: json.dumps(some_q(w).tolist(), indent=2),
    "print": lambda w: np.array2string(some_q(w), 1000, floatmode="unique"),
    "savetxt list": lambda w: savetxt(some_q(w)[:, ::-1], header=f"Q {w.action_names[::-1]}"),
    "savetxt, MATLAB": lambda w: savetxt(some_q(w), header="Q table", comments="% "),
    "size line": lambda w: savetxt(some_q(w), header="{} {}".format(*w.shape), comments=""),
    "best action": lambda w: with_names(w).assign(action=w.action_names[0], value=1).to_csv(),
    "stacked": lambda w: frame(w).stack().to_csv(),
    "long, from 1": lambda w: long_form(
        pd.DataFrame(some_q(w)).rename(lambda n: n + 1).rename(columns=lambda n: n + 1)
    ).to_csv(),
    "series": lambda w: pd.Series(some_q(w).ravel()).to_csv(),
    "one column": lambda w: savetxt(some_q(w).ravel()),
    "one line": lambda w: savetxt(some_q(w).reshape(1, -1), delimiter=","),
    "json rows": lambda w: json.dumps(by_state(w, list)),
    "json names": lambda w: json.dumps({"episodes": 9, "q_table": by_name(w), "returns": [1]}),
    "json, one key": lambda w: json.dumps({"my Q-table": some_q(w).tolist()}),
    "json pairs": lambda w: json.dumps({str(pair): value for pair, value in by_pair(w).items()}),
    "json records": lambda w: json.dumps(long_form(with_names(w)).to_dict("records")),
    "json columns": lambda w: json.dumps(with_names(w).to_dict()) if w is LAKE else npy(some_q(w)),
    "json, with its axes": lambda w: json.dumps(
        {
            "states": list(range(w.shape[0]))[::-1],
            "actions": w.action_names[::-1],
            "Q": some_q(w)[::-1, ::-1].tolist(),
        }
    ),
    "printed dict": lambda w: str(defaultdict(float, by_pair(w))),
    "npz": lambda w: npz(some_q(w)),
    "npz with more": lambda w: npz(returns=np.ones(9), Q=np.asfortranarray(some_q(w)), gamma=0.9),
    "npy of a dict": lambda w: npy(by_state(w, np.array)),
    "pickle": lambda w: pickle.dumps(some_q(w)),
    "pickled rows": lambda w: pickle.dumps(defaultdict(some_q, by_state(w, np.array)), 2),
    "pickled pairs": lambda w: pickle.dumps(by_pair(w), 0),
    "UTF-16": lambda w: with_names(w).to_csv().encode("utf-16"),
    "savetxt index": lambda w: savetxt(np.c_[np.arange(w.shape[0]), some_q(w)]),
}


@pytest.mark.parametrize("world", [LAKE, SEMINAR], ids=lambda world: world.name)
@pytest.mark.parametrize("writer", WRITERS)
def test_tables_as_pandas_and_numpy_write_them(read, writer, world):
    assert np.array_equal(read(WRITERS[writer](world), world), some_q(world))


def test_a_first_row_like_a_header_is_data_if_the_table_needs_it(read):
    q = np.arange(64).reshape(16, 4)
    for header in (True, False):
        text = pd.DataFrame(q).to_csv(index=False, header=header)
        assert np.array_equal(read(text), q * LAKE.available)


def test_a_late_decimal_comma_is_no_mark_for_thousands(read):
    world = load_world("paper-1")
    q = np.zeros(world.shape)
    q[300, :2] = 1.125, 0.5
    text = pd.DataFrame(q).to_csv(sep=";", decimal=",", float_format="%g", index=False)
    assert np.array_equal(read(text, world), q)


def test_cells_may_be_two_columns_or_an_unquoted_tuple(read):
    q = some_q(LAKE)
    for header, label in (("row,col", "{},{}"), ("state", "({}, {})")):
        rows = [",".join([label.format(*divmod(s, 4)), *map(str, q[s])]) for s in range(16)]
        assert np.array_equal(read("\n".join([f"{header},L,D,R,U", *rows[::-1]])), q)


def test_the_assumed_order_of_actions_is_told_and_can_be_changed(tmp_path):
    (path := tmp_path / "q.csv").write_text(pd.DataFrame(np.eye(48, 4)).to_csv(index=False))
    assert "taken as up, right, down, left" in load_q(path, load_world("cliff"))[1]
    world = load_world("cliff", actions="E,north,Left,d")
    assert "taken as right, up, left, down" in load_q(path, world)[1]
    path.write_text(with_names(LAKE).to_csv())
    assert load_q(path, LAKE)[1] == ""


def test_a_short_first_row_is_no_header(read):
    assert read("0,1,,,,\n,,0.5,2,,\n,,,,3,4\n,,,,,\n", SEMINAR).sum() == 10.5


def test_compass_names_reorder_columns(read):
    text = frame(LAKE, columns=list("WSEN"))[list("NESW")].to_csv(index=False)
    assert np.array_equal(read(text), some_q(LAKE))


def test_a_grids_table_may_be_rows_by_columns_by_actions(read):
    q = some_q(LAKE).astype(np.float32)
    assert np.array_equal(read(npy(q.reshape(4, 4, 4))), q)


@pytest.mark.parametrize(
    "key",
    [
        lambda cell, a: (cell, a),
        lambda cell, a: (*cell, a),
        lambda cell, a: "{},{}|{}".format(*cell, LAKE.action_names[a]),
    ],
)
def test_a_dict_may_be_keyed_by_cell_and_action(read, key):
    table = {key(divmod(s, 4), a): q for (s, a), q in np.ndenumerate(some_q(LAKE))}
    assert np.array_equal(read(pickle.dumps(table)), some_q(LAKE))


def test_what_a_dict_leaves_out_is_zero_and_is_told(tmp_path):
    (path := tmp_path / "q.json").write_text('{"3,1": {"right": 0.5}}')
    q, note = load_q(path, LAKE)
    assert q[13, 2] == q.sum() == 0.5
    assert "as (row,column)" in note and "leaves out 43 of 44 values, taken as 0" in note


def test_cells_of_the_first_column_are_not_numbers_with_a_decimal_comma(read):
    assert read('{"1,0": [0, 0, 7, 0], "2,0": [0, 0, 0, 0]}')[4, 2] == 7


def test_actions_counted_from_0_are_not_taken_for_those_named_from_1(read):
    world = load_world([{"state": 0, "action": a, "next": 1} for a in (1, 2, 3)])
    assert read('{"0": {"0": 10, "1": 20, "2": 30}}', world)[0].tolist() == [10, 20, 30]


def test_blackjack_takes_gymnasiums_states(read):
    world = load_world("blackjack")
    q = read(pickle.dumps({(13, 1, True): [-0.5, 0.25], (7, 2, False): [1, 1]}), world)
    assert q[world.find_state("soft 13 vs A")].tolist() == [-0.5, 0.25] and q.sum() == -0.25


VALUES = np.arange(16) / 8 * LAKE.acting
ACTIONS = np.arange(16) % 3


@pytest.mark.parametrize(
    "content",
    [
        npy(VALUES),
        savetxt(VALUES.reshape(4, 4)),
        pd.Series(VALUES).to_csv(sep=";", decimal=","),
        json.dumps({"V": {str(divmod(s, 4)): v for s, v in enumerate(VALUES)}}),
        str(VALUES),
        pd.DataFrame({"V": VALUES, "state": range(16)})[::-1].to_csv(index=False),
    ],
    ids=["npy", "grid", "series", "json", "printed", "columns"],
)
def test_state_values(tmp_path, content):
    (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
    values, _, kind = load_table(tmp_path / "t", LAKE)
    assert kind == "v" and np.array_equal(values, VALUES)


@pytest.mark.parametrize(
    "content",
    [
        npy(ACTIONS),
        savetxt(ACTIONS),
        npy(np.eye(4)[ACTIONS]),
        "← ↓ → ←\n↓ H ← H\n→ ← ↓ H\nH ↓ → G\n",
        "state,action\n" + "".join(f"{s},{LAKE.action_names[a]}\n" for s, a in enumerate(ACTIONS)),
        pickle.dumps(dict(enumerate(ACTIONS))),
        json.dumps([LAKE.action_names[a] for a in ACTIONS]),
        pd.DataFrame({"state": range(16), "action": ACTIONS, "note": "ok"}).to_csv(index=False),
    ],
    ids=["npy", "savetxt", "chances", "arrows", "names", "pickle", "list", "columns"],
)
def test_policies(tmp_path, content):
    (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
    policy, _, kind = load_table(tmp_path / "t", LAKE)
    assert kind == "policy" and np.array_equal(policy, np.eye(4)[ACTIONS] * LAKE.available)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(1.5)\n" + "0.5\n" * 15, "missing or not a number"),
        ("state\n" + "".join(f"{state}\n" for state in range(16)), "but lake needs 16 × 4"),
        ("S ↓ → ←\n" * 4, "may mean south"),
        ('{"0,0": "up"}', "no action for state '.0,1.'"),
    ],
)
def test_a_doubtful_entry_is_refused(tmp_path, text, message):
    (tmp_path / "t").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        load_table(tmp_path / "t", LAKE)


def test_whole_numbers_are_a_policy_unless_they_are_called_values(tmp_path):
    for name, kind in (("table.npy", "policy"), ("v.npy", "v")):
        np.save(tmp_path / name, ACTIONS)
        table = load_table(tmp_path / name, LAKE)
        assert table.kind == kind and ("read as a policy" in table.note) == (kind == "policy")


HUGE = npy(np.zeros((16, 4))).replace(b"(16, 4), }" + b" " * 10, b"(9999999, 999999), }")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(np.zeros((48, 4))), "the table is 48 × 4, but lake needs 16 × 4"),
        (npy(np.zeros((4, 16))), "Transpose it"),
        (savetxt(np.zeros((16, 5))), "the table is 16 × 5"),
        (savetxt(np.zeros((15, 4))), "the table is 15 × 4"),
        (pd.DataFrame(np.zeros((15, 4))).to_csv(index=False), "the table is 15 × 4"),
        (pd.DataFrame(np.zeros((48, 4))).to_csv(), "the table is 48 × 4"),
        (pd.DataFrame(np.zeros((9, 4))).to_csv(), "the table is 9 × 4"),
        (pd.DataFrame(np.zeros((16, 3))).to_csv(), "the table is 16 × 3"),
        (pd.DataFrame(np.zeros((16, 3))).to_csv(header=False), "the table is 16 × 3"),
        ("0," * 3_000_000, "Write one row a line"),
        ("0,0,0,0\n" * 500_000, "the table is 500,000 × 4"),
        ("0\t0\t0\t1,125\n" * 16, "1,125 may mean 1.125 or 1125"),
        ("state,action,q\n0,up,1\n0,up,2\n", "line 3: two values for state '(0,0)', action 'up'"),
        ("state,action,q\n0,left,1\n0,up,2\n", "state '(0,0)', action 'down' is missing"),
        ("state,action,q\n0,left,1\n0,jump,2\n", "unknown action 'jump'"),
        ("", "the table is 0 × 0"),
        (npy(np.full((16, 4), np.inf)), "state '(0,0)', action 'left' is infinite"),
        (
            "0,0,0,0\n0,0,nan,0\n" * 8,
            "line 2: the value of state '(0,1)', action 'right'",
        ),
        ("0,0,0,0\n0,0,0\n" + "0,0,0,0\n" * 14, "line 2: 3 fields, but most rows have 4"),
        ("left,down,rihgt,up\n" + "0,0,0,0\n" * 16, "but not 'right'"),
        (
            frame(LAKE, index=[0] * 16).to_csv(),
            "line 17: two values for state '(0,0)'",
        ),
        (npy(np.array({0: 1})), "the table is 1 × 1"),
        (pickle.dumps(frame(LAKE)), "a pickle of 'pandas"),
        (json.dumps({"weights": [1], "bias": [2]}), "the table is 2 × 1"),
        (json.dumps({"home": [0] * 4, "work": [0] * 4}), "unknown state 'home'"),
        (json.dumps({"0": [0] * 4, "0,0": [1] * 4}), "two values for state '(0,0)', action 'up'"),
        (json.dumps([{"state": 0, "action": "up", "q": q} for q in (1, 2)]), "two values for"),
        (json.dumps({"99": [0] * 4}), "the table is 100 × 4"),
        (json.dumps({"0": [0, 0, None, 0]}), "action 'right' is missing"),
        (json.dumps({str(divmod(s, 4)): 0.5 for s in range(16)}), "the table is 16 × 1"),
        (json.dumps(some_q(LAKE).tolist())[:-30], "line 1: the brackets do not match"),
        (npy(np.full((16, 4), "a")), "action 'left' is missing or not a number"),
        (npy(np.zeros((16, 4), complex)), "not real numbers"),
        (HUGE, "cut short or damaged"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "binary",
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content)


PIECES = [
    *'0123,,;; \n\n\n"#[[]]{}:()',
    "1.5",
    "nan",
    "inf",
    "a1",
    "s1",
    "state",
    "0,1,2,3,4,5\n",
    "9" * 40,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
SAVED = npy(np.zeros(SEMINAR.shape))
DAMAGED = st.builds(
    lambda at, put: SAVED[:at] + put + SAVED[at + 1 :], st.integers(0, 80), st.binary(max_size=2)
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS | DAMAGED)
def test_any_file_is_read_or_refused(read, content):
    with contextlib.suppress(InputError):
        q = read(content, SEMINAR)
        assert q.shape == SEMINAR.shape
        assert np.isfinite(q).all()


@pytest.mark.parametrize("orient", ["records", "split"])
def test_json_from_pandas(tmp_path, orient):
    table = with_names(LAKE)
    table = table.rename_axis("state").reset_index() if orient == "records" else table
    table[::-1].to_json(tmp_path / "q.json", orient=orient, double_precision=15)
    live = LAKE.available
    assert load_q(tmp_path / "q.json", LAKE)[0][live] == pytest.approx(some_q(LAKE)[live])


def test_values_that_are_all_nan_are_not_taken_for_a_policy(tmp_path):
    np.save(tmp_path / "table.npy", np.full(16, np.nan))
    with pytest.raises(InputError, match="is missing or not a number"):
        load_table(tmp_path / "table.npy", LAKE)
