import json
import re
from pathlib import Path

import pytest
from student_loops import train

from qtui.engine.checking.mistakes import MISTAKES
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.worlds.load import BUILT_IN

pytestmark = pytest.mark.usefixtures("interpreted")

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "checking.md").read_text("utf-8")
REFERENCE = (DOCS / "reference" / "checking.md").read_text("utf-8")
ONE_STEP_RULES = "q", "sarsa", "expected-sarsa", "double-q"
SEVERAL_UPDATES = "n-step-sarsa", "monte-carlo", "sarsa-lambda", "q-lambda", "dyna-q"
EXTRAS = "", "--alpha-decay 0.7", "--max-steps 9", "--init 2 --gamma 0.77"


@pytest.fixture
def traced(command, tmp_path):
    def trace(words):
        status, out, _ = command(f"trace {words}")
        assert status == 0
        (path := tmp_path / "trace.log").write_text(out)
        return path

    return trace


@pytest.mark.parametrize("algo", ONE_STEP_RULES)
@pytest.mark.parametrize("world", BUILT_IN)
def test_every_trace_of_a_one_step_rule_passes(command, traced, world, algo):
    turn = list(BUILT_IN).index(world) + ONE_STEP_RULES.index(algo)
    explore = list(EXPLORATIONS)[turn % 6].replace("noise", "ucb" if "exp" in algo else "noise")
    words = f"{world} --algo {algo} --explore {explore} {EXTRAS[turn // 3 % 4]}"
    path = traced(f"{words} --steps {(7, 300)[turn % 5 > 0]} --format {('csv', 'jsonl')[turn % 2]}")
    result = json.loads(command("check --json", path).out)
    assert (result["first_wrong_row"], result["cause"]) == (None, None)
    too_short = result["rows"] == 7 and result["cannot_tell"]
    assert result["ok"] or too_short or "every reward was 0" in result["message"]


@pytest.mark.parametrize("algo", SEVERAL_UPDATES)
def test_a_trace_that_does_not_list_its_updates_is_not_accused(command, traced, algo):
    status, out, _ = command("check", traced(f"cliff --algo {algo} --format csv"))
    assert status == 2 and out.startswith("Cannot tell") and "qtui debug" in out


@pytest.mark.parametrize("world", ["four-by-three", "cliff --max-steps 15 --traces accumulating"])
@pytest.mark.parametrize("algo", SEVERAL_UPDATES)
def test_several_updates_a_step_are_judged_where_they_are_listed(command, traced, algo, world):
    world = world if "lambda" in algo else world.removesuffix(" --traces accumulating")
    path = traced(f"{world} --algo {algo} --gamma 0.8 --steps 120 --format jsonl")
    result = json.loads(command("check --json", path).out)
    assert result["ok"] and (result["settings"]["algo"], result["settings"]["gamma"]) == (algo, 0.8)

    rows = [json.loads(line) for line in path.read_text().splitlines()]
    row = next(row for row in rows[::-1] if row["updates"])
    row["updates"][-1]["q_after"] += 0.1
    path.write_text("\n".join(map(json.dumps, rows)))
    status, out, _ = command("check", path)
    assert status == 1 and out.startswith(f"The first wrong update is at row {row['step']}:")


def test_a_filtered_trace_is_not_accused(command, traced):
    status, out, _ = command("check", traced("cliff --steps 400 --format csv --when explored"))
    assert status == 0 or (status == 2 and "whole log" in " ".join(out.split()))


def test_a_cost_world_is_checked_in_costs(command, traced):
    path = traced("paper-1 --init 200 --steps 300 --format csv")
    settings = json.loads(command("check --json", path).out)["settings"]
    assert settings == {"algo": "q", "alpha": 0.2, "gamma": 1, "init": 200, "costs": True}
    out = command("check --gamma .5", path).out
    assert "200 + 0.2 × (1 + 0.5 × 200 − 200) = 180.2" in out and "c + γ × min Q(s′,·)" in out


def test_a_wrong_update_is_worked_out(command, traced):
    path = traced("seminar --steps 2 --format csv")
    path.write_text(path.read_text().replace("6.6,2.0,4.3", "7.0,2.0,4.5"))
    status, out, _ = command("check --world seminar --alpha 0.5 --gamma 0.9 --init world", path)
    assert status == 1 and out.startswith("The first wrong update is at row 1")
    assert "2 + 0.5 × (3 + 0.9 × 4 − 2) = 4.3" in out and "target 7; wrote 4.5" in out
    assert "found 4.5, expected 4.3" in out
    assert max(map(len, out.splitlines())) <= 80


def test_a_replay_lists_the_values_of_the_most_visited_states(command, tmp_path):
    rows = "".join(f"{state},go,{state},{state + 1}\n" for state in range(14))
    (path := tmp_path / "log.csv").write_text("s,a,r,sp\n" + rows)
    status, out, _ = command("check --alpha 0.5", path)
    assert status == 0 and re.search(r"\n +3 +1.5 +go\n", out) and "2 states less visited" in out
    assert json.loads(command("check --alpha 0.5 --json", path).out)["q"]["13"] == [6.5]


def test_names_stay_text(command, tmp_path):
    (path := tmp_path / "log.csv").write_text("s,a,r,sp,q\n[/x]\x1b[2J,=A1,1,end,7\n")
    out = command("check --alpha 0.5 --init 0 --gamma 1", path).out
    assert "state [/x]?[2J, action =A1" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--algo td", "v_after"),
        ("--slip 0.1", "needs a --world"),
        ("--init q.npy", "needs a --world"),
        ("--world seminar", "is not from seminar"),
        ("--algo double-q", "'table' column"),
    ],
)
def test_options_that_cannot_apply_are_refused(command, traced, words, cause):
    status, _, err = command(f"check {words}", traced("cliff --format csv"))
    assert status == 2 and cause in err


def test_the_docs_take_a_loop_that_does_not_learn_to_the_fix(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    fixes = [("", ""), *re.findall(r"```diff\n-(.*)\n\+(.*)\n", PAGE)]
    reports = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)
    for fix, shown, status in zip(fixes, reports, [1, 0], strict=True):
        code = code.replace(*fix)
        exec(code + "env.close()", {})
        assert command("check run.csv")[:2] == (status, shown)


def test_the_docs_list_every_mistake():
    assert all(f"| `{mistake.name}` | {mistake.says} |" in REFERENCE for mistake in MISTAKES)


def test_the_docs_log_by_hand_is_right(command, tmp_path):
    (path := tmp_path / "log.csv").write_text(re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1])
    assert command("check --alpha 0.5 --gamma 0.9", path).status == 0


def test_all_is_called_right_only_if_every_check_is_confirmed(command, tmp_path):
    lake = {"world": "FrozenLake-v1", "is_slippery": False, "epsilon": 0.6}
    result = json.loads(command("check --json", train(tmp_path / "a.csv", **lake).path).out)
    assert result["message"] == "Every update is right." and result["mistakes"] == []
    assert list(result["checks"].values()) == ["confirmed"] * 7

    endless = train(tmp_path / "b.csv", steps=100, limit=10).path  # the goal is 13 steps away
    status, out, _ = command("check", endless)
    assert status == 0 and out.startswith("No mistake found") and "Not checked: ends." in out
    assert "? ends        not checked: no episode" in out and out.count("✓") == 6


def test_a_mistake_breaks_its_own_check_alone(command, tmp_path):
    path, row = train(tmp_path / "run.csv", "argmax-for-max", steps=300)
    result = json.loads(command("check --json", path).out)
    (mistake,) = result["mistakes"]
    assert (mistake["cause"], mistake["row"], mistake["line"]) == ("argmax-for-max", row, None)
    assert [name for name, state in result["checks"].items() if state == "broken"] == ["next_value"]


@pytest.mark.parametrize("limit", ["1e3", '"1,000"'])
def test_a_worlds_step_limit_is_read_as_a_run_reads_it(command, traced, tmp_path, limit):
    world = tmp_path / "corridor.toml"
    world.write_text(f'[grid]\nrows = ["S.G"]\n[settings]\nmax_steps = {limit}')
    path = traced(f"{world} --steps 50 --format csv")
    result = json.loads(command("check --json --world", world, path).out)
    assert result["policy"]["step_limit"] == 1000


def test_a_users_own_rule_is_refused_in_words_and_not_run(command, tmp_path):
    (rule := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    result = command("check run.csv --algo", rule)
    assert result.status == 2 and "textbook's rules only" in result.err
    assert not (tmp_path / "ran").exists()
