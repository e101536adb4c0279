import csv
import json
import subprocess
import sys

import pytest

from qtui import Run, save_run
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.learning.rules import RULES
from qtui.engine.runs.interventions import Change

pytestmark = pytest.mark.usefixtures("interpreted")

PROMISED = {
    *("step", "episode", "state", "action", "explored", "reward", "next_state", "next_action"),
    *("terminated", "truncated", "target", "q_before", "q_after"),
}


def records(command, words, *more):
    return list(map(json.loads, command(f"trace --format jsonl {words}", *more).out.splitlines()))


def test_the_seminars_example_is_worked_out(command):
    status, out, err = command("trace seminar --steps 2")
    assert (status, err) == (0, "")
    assert "= 2 + 0.5 × (6.6 − 2) = 4.3\n" in out and "= 4 + 0.5 × (4.7 − 4) = 4.35\n" in out


@pytest.mark.parametrize("algo", RULES)
def test_csv_and_json_lines_hold_the_promised_fields_and_agree(command, algo):
    words = f"seminar --algo {algo} --episodes 3"
    listed = records(command, words)
    rows = list(csv.DictReader(command(f"trace {words} --format csv").out.splitlines()))
    for record, row in zip(listed, rows, strict=True):
        assert row.keys() >= PROMISED and ("table" in row) == (algo == "double-q")
        assert row == {key: "" if record[key] is None else str(record[key]) for key in row}
        assert ("updates" in record) == bool(RULES[algo].further)
    assert (listed[-1]["episode"], listed[-1]["terminated"]) == (3, True)


def test_when_filters_every_format_alike(command):
    every = records(command, "cliff --steps 400")
    falls = [record for record in every if record["reward"] == -100]
    assert records(command, "cliff --steps 400 --when", "reward <= -100") == falls != []
    _, *whole = command("trace cliff --steps 400").out.rstrip().split("\n\n")
    _, *some = (
        command("trace cliff --steps 400 --when", "reward <= -100").out.rstrip().split("\n\n")
    )
    assert some == [whole[fall["step"] - 1] for fall in falls]


def test_a_saved_run_is_traced_from_where_it_stands(command, tmp_path):
    run = Run("cliff")
    run.goto(7)
    run.intervene(Change(7, "alpha", 0.25))
    save_run(run, tmp_path / "run.qtui")
    out = command("trace --steps 1", tmp_path / "run.qtui").out
    assert "α 0.25" in out and "step 8 " in out and " + 0.25 × " in out


@pytest.mark.parametrize(
    "method", [f"--algo {name}" for name in RULES] + [f"--explore {name}" for name in EXPLORATIONS]
)
def test_ascii_spells_every_symbol(command, method):
    out = command(f"trace paper-1 --steps 12 --max-steps 6 --ascii {method}").out
    assert out.isascii() and "?" not in out and "Q" in out
    assert max(map(len, out.splitlines())) <= 100


def test_a_worlds_names_stay_text(command, tmp_path):
    (tmp_path / "w.toml").write_text('[states."[b]"]\n"\\u001b[2J" = { to = "end" }\n[states.end]')
    status, out, err = command("trace --steps 1", tmp_path / "w.toml")
    assert "\x1b" not in out + err and (status == 2 or "[b] → end" in out)


def test_a_closed_pipe_ends_the_trace_quietly():
    words = [sys.executable, "-m", "qtui", "trace", "cliff", "--steps", "1e9"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"cliff")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_phases_before_learning_can_be_printed(command):
    out = command("trace cliff --init boundaries --phase all --steps 1").out
    order = ["probe 148\n", "model: Next", "the boundaries", "the starting values", "step 1 "]
    places = [out.index(text) for text in order]
    assert places == sorted(places)
    assert ["(3,0)", "13"] in map(str.split, out.splitlines())


def test_the_phases_as_records_agree_with_a_count_by_hand(command):
    words = "cliff --init boundaries --phase"
    probes = records(command, f"{words} probes")
    assert len({(probe["state"], probe["action"]) for probe in probes}) == len(probes) == 37 * 4
    assert {"state": 36, "boundary": 13} in records(command, f"{words} boundaries")
    assert "\n36,0,-13.0\n" in command(f"trace {words} values --format csv").out
    phases = [record["phase"] for record in records(command, f"{words} all")]
    assert list(dict.fromkeys(phases)) == ["probes", "boundaries", "values", "learning"]
    assert "makes no probes" in command("trace cliff --phase probes").err


def test_a_change_of_the_world_is_told_where_it_happens(command):
    out = command("trace blocking-maze --algo q --steps 1001 --when", "step >= 1000").out
    assert out.index("step 1,000 ·") < out.index("after step 1,000: ") < out.index("step 1,001 ·")


def test_planning_is_traced_backup_by_backup(command):
    """Sutton and Barto, figure 4.1."""
    out = command("trace four-by-four --algo policy-evaluation --episodes 2 --when state==1").out
    assert "(−2) + (−1)) / 4 = −1.75; it was −1" in out and out.count("\nstep ") == 2
    assert "ε" not in out and "α" not in out


def test_planning_is_exported_until_it_settles(command):
    out = command("trace four-by-four --algo value-iteration --steps 1e6 --format csv").out
    header, *rows = out.splitlines()
    assert header == "step,sweep,state,action,v_before,v_after,change,policy_changed"
    assert len(rows) == 4 * 14 and rows[14] == "15,2,1,3,-1.0,-1.0,0.0,True"
