from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from student_loops import judged

from qtui import InputError
from qtui.engine.logs.reading import read_log
from qtui.tui.reports.verdict import report
from qtui.tui.reports.verdict_json import as_json

HEADER = "state,action,reward,next_state,done,q_after\n"
CLEAN = HEADER + "0,1,-1,2,False,-0.5\n2,0,1.5,10,True,0.75\n"
OBJECTS = (
    '{"s": 0, "a": 1, "r": -1, "sp": 2, "done": false, "q": -0.5}',
    '{"s": 2, "a": 0, "r": 1.5, "sp": 10, "done": true, "q": 0.75, "eps": NaN}',
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.txt"
    return lambda text: path.write_bytes(text.encode(errors="ignore")) * 0 or path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN + "2,1,-",
        "# " + CLEAN,
        CLEAN.replace("\n2,", "\n" + HEADER + "2,"),
        "\ufeffMy run\n\nS;A;R;S';Done;New Q\n0;1;-1;2;FALSCH;-0,5\n2;0;1,5;10;WAHR;0,75\n",
        ",q_new,terminal,s2,r,a,s\n0,-0.5,0.0,2.0,-1.0,1.0,0.0\n1,0.75,1.0,10.0,1.5,0.0,2.0\n",
        "obs act rew next_obs done q\n0 1 -1 np.int64(2) no -0.5\n2  0 1.5 10 yes 0.75",
        "\n\n".join(OBJECTS),
        "\n".join(OBJECTS) + '\n{"s": 2, "a',
        "[\n" + ",\n".join(OBJECTS) + "\n]",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(saved, text):
    (log,) = read_log(saved(text))
    assert (log.states, log.actions) == (("0", "2", "10"), ("0", "1"))
    columns = log.state, log.action, log.reward, log.next_state, log.terminated, log.updates.after
    assert list(zip(*columns, strict=True)) == [(0, 1, -1, 1, 0, -0.5), (1, 0, 1.5, 2, 1, 0.75)]


@pytest.mark.parametrize(
    "text",
    [
        "s,a,r,sp\n(1, 2),up,0,(1, 3)\n(1, 3),up,0,(1, 2)\n",
        's,a,r,sp\n"(1, 2)",up,0,[1 3]\n"(np.int64(1), np.int64(3))",up,0,"[1, 2]"\n',
        '{"s": [1, 2], "a": "up", "r": 0, "sp": [1, 3]}',
    ],
)
def test_a_tuple_is_one_state(saved, text):
    assert read_log(saved(text))[0].states == ("(1,2)", "(1,3)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("import numpy as np\nQ = np.zeros(4)\n", "Python code. Check it with qtui debug"),
        (HEADER, "no rows"),
        ("0,1,-1,2\n", "line 1: no column for state or action or reward or next_state"),
        ("s,a,r,r,sp\n0,0,0,0,0\n", "two columns are named 'r'"),
        (CLEAN.replace("1.5", "much"), "line 3: 'reward' must be a finite number, not 'much'"),
        (CLEAN.replace("\n2,", "\n,"), "line 3: 'state' is empty"),
        (CLEAN.replace("-1,2,", "-1,,"), "row 1: next_state is empty, though the episode does not"),
        ("s,a,r,sp\n0,1,0,\n1,1,1,\n", "row 1: next_state is empty"),
        (CLEAN.replace("True", "maybe"), "line 3: 'done' must be true or false"),
        (CLEAN.replace(",-0.5", ""), "line 2: 5 fields, where the header has 6"),
        (OBJECTS[0] + "\n{'s': 1}\n", "line 2, column 2: not JSON"),
        ("s,a,r,sp\n" + "".join(f"0,{a / 7},0,0\n" for a in range(200)), "limit of 128 actions"),
    ],
)
def test_a_bad_log_is_refused_with_its_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_log(saved(text))


@pytest.mark.parametrize("other", ["CAFÉ", "café.", "cafe\u0301"])
def test_names_that_look_alike_are_remarked_on(saved, other):
    (log,) = read_log(saved(f"s,a,r,sp\ncafé,go,0,{other}\n"))
    assert len(log.states) == 2 and "look alike" in log.remarks[0]


@pytest.mark.parametrize("runs", ["episode\n1\n2\n1\n2", "run\n7\n7\n8\n8"])
def test_several_runs_are_read_apart(saved, runs):
    heading, *labels = runs.split()
    logs = read_log(saved(f"{heading},s,a,r,sp\n" + "".join(f"{n},0,0,1,1\n" for n in labels)))
    assert [(log.first_row, len(log)) for log in logs] == [(1, 2), (3, 2)]


@pytest.mark.parametrize("start", ["0,", '{"s": 0}', '[{"s": 0},'])
def test_a_file_of_one_long_line_is_refused(saved, start):
    with pytest.raises(InputError, match=r"longer than the limit|not a JSON list"):
        read_log(saved(start * 600_000))


FIELDS = st.sampled_from(["0", "1", "2", "-1", "0.5", "1e308", "inf", "nan", "", "x", "(1, 2)"])
EXTRAS = "q_before q_after target done truncated episode step alpha table ap seen setup epsilon"


@given(st.data())
def test_any_table_is_checked_or_refused(saved, data):
    extras = data.draw(st.lists(st.sampled_from(EXTRAS.split()), unique=True, max_size=4))
    moves = st.lists(st.sampled_from("012"), min_size=4, max_size=4)
    rest = st.lists(FIELDS, min_size=len(extras) + 1, max_size=len(extras) + 1)
    rows = data.draw(st.lists(st.builds(list.__add__, moves, rest), min_size=1, max_size=5))
    lines = [["s", "a", "r", "sp", "q", *extras], *rows]
    with suppress(InputError):
        verdict = judged(saved("\n".join(map(",".join, lines))))
        assert report(verdict, 80) and as_json(verdict)["rows"] <= len(rows)


@given(st.sampled_from([CLEAN, "\n".join(OBJECTS)]), st.integers(0, 130), st.text(max_size=4))
def test_a_damaged_log_is_read_or_refused(saved, text, place, damage):
    with suppress(InputError):
        assert sum(map(len, read_log(saved(text[:place] + damage + text[place + 1 :])))) <= 3
