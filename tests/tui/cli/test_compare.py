import csv
import json
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from qtui.tui.cli.compare import csv_rows


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_has_every_episode_of_every_seed(command, tmp_path):
    path = tmp_path / "all.csv"
    command("compare cliff --start 0,0 --start 2,11 --seeds 3 --seed 4 --episodes 7 --csv", path)
    rows = rows_of(path)
    assert list(rows[0]) == ["variant", "seed", "episode", "return", "steps", "start"]
    assert [(row["variant"], int(row["seed"]), int(row["episode"])) for row in rows] == [
        (variant, seed, episode)
        for variant in ("start=0,0", "start=2,11")
        for seed in (4, 5, 6)
        for episode in range(1, 8)
    ]


def test_several_worlds_have_a_table_each_and_share_the_files(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "compare cliff maze --algo q,sarsa --seeds 2 --episodes 3"
    texts = "--label Off --label On --title Left --title Right --ylabel Score"
    out = command(f"{words} --csv all.csv --plot f.svg {texts}").out
    assert out.count("whole run") == out.count("\nB On") == 2
    assert [row["world"] for row in rows_of(tmp_path / "all.csv")] == ["cliff"] * 12 + ["maze"] * 12
    drawn = list(ElementTree.parse("f.svg").getroot().itertext())
    assert [drawn.count(text) for text in ("Off", "Left", "Right", "Score")] == [1, 1, 1, 2]
    summaries = json.loads(command(f"{words} --json").out)["worlds"]
    assert [each["world"] for each in summaries] == ["cliff", "maze"]


def test_the_printed_command_is_that_seeds_run(command, tmp_path):
    words = "compare maze --algo q,sarsa --slip 0.1 --seed 9 --seeds 1 --episodes 30 --csv"
    out = command(words, tmp_path / "all.csv").out
    assert "One seed has no interval" in out and "±" not in out
    opened = shlex.split(out.rpartition("qtui ")[2])
    trained = json.loads(command("train --episodes 30 --json", *opened).out)
    rows = [row for row in rows_of(tmp_path / "all.csv") if row["algo"] in opened]
    assert trained["steps"] == sum(int(row["steps"]) for row in rows)


def test_csv_has_the_greedy_return_where_it_was_scored(command, tmp_path):
    words = "compare cliff --init boundaries --seeds 1 --episodes 100 --measure greedy --csv"
    command(words, tmp_path / "all.csv")
    assert [row["greedy_return"] for row in rows_of(tmp_path / "all.csv")[:2]] == ["", "-13.0"]


def test_csv_has_the_measures_asked_for_and_a_column_for_each_option_that_varies(command, tmp_path):
    words = "compare random-walk --algo q,n-step-sarsa --n-step 2 --init -1,0.5 --seeds 1"
    command(f"{words} --episodes 300 --measure error,cumulative --csv", tmp_path / "all.csv")
    table = pd.read_csv(tmp_path / "all.csv")
    assert list(table)[5:] == ["error", "cumulative", "algo", "init"]
    assert sorted(set(table["init"])) == [-1, 0.5] and table["error"].notna().all()
    assert (table["cumulative"] == table.groupby("variant")["return"].cumsum()).all()


def test_a_sweep_over_one_option_has_it_on_the_x_axis(command):
    words = "compare random-walk --alpha 0.01,0.05,0.9 --episodes 100 --measure error"
    out = command(words).out
    assert re.search(r"0\.01 +0\.05 +0\.9\n +α\n", out)
    assert "best: α 0.05, with" in out and out.endswith("--alpha 0.05 --seed 0\n")


def test_a_sweep_over_two_is_a_heat_map(command, tmp_path):
    words = "compare cliff --alpha 0.1,0.5,1 --epsilon 0,0.3 --seeds 10 --episodes 100 --plot"
    out = command(words, tmp_path / "f.svg").out
    assert re.search(r"\n +ε 0 +\S+ +\S+ +\[\S+\]\n", out) and "best: α 1, ε 0, with" in out
    assert "best: α 1, ε 0" in ElementTree.parse(tmp_path / "f.svg").getroot().itertext()


@pytest.mark.parametrize("flag", ["--csv", "--plot"])
def test_only_its_own_output_is_replaced_unasked(command, flag, tmp_path):
    (path := tmp_path / "mine.svg").write_text("my work")
    words = f"compare cliff --seeds 1 --episodes 1 {flag}"
    assert command(words, path).status == 2 and path.read_text() == "my work"
    assert command(words, path, "--force").status == command(words, path).status == 0


def test_an_interrupted_csv_keeps_the_seeds_that_finished(command, tmp_path, monkeypatch):
    def rows(plan, trial):
        if trial.seed == 2:
            raise KeyboardInterrupt
        return csv_rows(plan, trial)

    monkeypatch.setattr("qtui.tui.cli.compare.csv_rows", rows)
    assert command("compare cliff --episodes 1 --csv", tmp_path / "all.csv").status == 130
    (kept,) = tmp_path.iterdir()
    assert kept.name == "all.partial.csv" and [row["seed"] for row in rows_of(kept)] == ["0", "1"]


def test_a_users_q_learning_is_q_learning_and_its_errors_have_a_line(command, tmp_path):
    source = "def target(reward, gamma, next_values):\n    return reward + gamma * {}\n"
    (rule := tmp_path / "mine.py").write_text(source.format("max(next_values)"))
    words = "compare maze --seeds 2 --episodes 3 --json --algo"
    ours, theirs = json.loads(command(words, f"q,{rule}").out)["variants"]
    assert ours["error"]["final"] == theirs["error"]["final"]
    assert command("compare maze --seeds 2 --algo", rule, "--csv", rule, "--force").status == 2
    rule.write_text(source.format("next_values[7]"))
    assert "mine.py, line 2: IndexError" in command(words, rule).err


def test_json(command):
    result = json.loads(command("compare cliff --algo q,sarsa --seeds 20 --json").out)
    q_learning, sarsa = result["variants"]
    assert q_learning["greedy"]["final"] == {
        "mean": -13,
        "low": -13,
        "high": -13,
        "margin": 0,
        "count": 20,
        "left_out": 0,
    }
    gap = sarsa["return"]["final"]["mean"] - q_learning["return"]["final"]["mean"]
    assert sarsa["return"]["against_first"]["mean"] == pytest.approx(gap)


def test_ascii_is_seven_bit(command):
    assert command("compare cliff --alpha 0.1,0.5 --seeds 5 --measure greedy --ascii").out.isascii()


def test_names_stay_text_in_a_figure(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save(name := "$x^{$.npy", np.zeros((48, 4)))
    words = "compare cliff --seeds 3 --episodes 20 --measure return,steps --plot f.svg --init"
    assert command(words, f"0,{name}").status == 0
    assert f"init {name}" in ElementTree.parse("f.svg").getroot().itertext()


@pytest.mark.filterwarnings("error")
def test_a_run_too_short_for_any_episode_says_so(command, tmp_path):
    out = command("compare cliff --steps 3 --plot", tmp_path / "f.svg").out
    assert "leaves out 30 of 30 seeds, first seed 0: no episode ended" in out


def test_without_matplotlib_nothing_runs(command, monkeypatch):
    monkeypatch.setattr("qtui.engine.outputs.find_spec", lambda name: None)
    status, out, err = command("compare cliff --seeds 1e6 --plot f.png")
    assert (status, out) == (2, "") and "pip install matplotlib" in err


def test_a_failed_comparison_leaves_the_old_csv(command, tmp_path):
    (path := tmp_path / "all.csv").write_text("old")
    assert command("compare cliff --epsilon 0 --step-reward 1 --force --csv", path).status == 2
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--measure retrun", "Did you mean 'return'"),
        ("--plot f.gif", ".png, .pdf or .svg"),
        ("--csv f.png --plot f.png", "a file each"),
        ("--episodes 100,200", "takes one number"),
        ("--title Mine", "it needs --plot"),
        ("cliff", "cliff is given twice"),
        ("--threads 0", "--threads"),
        ("--init missing.npy", "cannot read it"),
        ("--episodes 1e9 --csv all.csv", "at most 10,000,000"),
    ],
)
def test_refusals(command, words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = command(f"compare cliff {words}")
    assert (status, out) == (2, "") and message in err
