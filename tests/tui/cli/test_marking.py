"""qtui debug FOLDER."""

import csv
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from script_loops import loop, write

from qtui.tui.cli import debug

ARGMAX = "Q[s][a] += alpha * (r + gamma * Q[s2].index(max(Q[s2])) - Q[s][a])"
OLD_STATE = "Q[s][a] += alpha * (r + gamma * max(Q[s]) - Q[s][a])"
GUIDE = Path(__file__).parents[3] / "docs" / "marking.md"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "class").mkdir()
    return tmp_path / "class"


@pytest.fixture
def mark(command, folder):
    def run(words=""):
        result = command(f"debug class --csv marks.csv {words} --python", sys.executable)
        with Path("marks.csv").open(encoding="utf-8") as file:
            rows = {row["submission"]: row for row in csv.DictReader(file)}
        del rows["maze.py"]  # the module that the submissions share
        return result, rows

    return run


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_each_submission_gets_a_row_and_a_report(folder, mark):
    write(folder, loop() + "open('table.txt', 'w').write(open('map.txt').read())", "right.py")
    write(folder, "S..G", "map.txt")
    write(folder, loop(OLD_STATE), "=sum.py")
    write(folder, "import random\ninput()", "과제.py")
    write(folder, "raise SystemExit('imported by another')", "random.py")
    write(folder, "{", "broken.ipynb")
    cells = [{"cell_type": "code", "source": text} for text in ("!ls", loop(OLD_STATE))]
    write(folder, json.dumps({"cells": cells}), "lab.ipynb")
    (project := folder / "project").mkdir()
    write(project, loop(OLD_STATE), "agent.py")
    write(project, "print('a plot')", "draw.py")
    write(project, "import agent", "experiment.py")
    (folder / "empty").mkdir()
    before = sorted(folder.rglob("*"))

    result, rows = mark("--feedback class/notes")

    wrong = "1", "q", rows["lab.ipynb"]["cause"], "16"
    assert {name: tuple(row.values())[1:7] for name, row in rows.items()} == {
        "'=sum.py": (*wrong, "'=sum.py", ""),
        "broken.ipynb": ("2", "", "", "", "", ""),
        "empty": ("2", "", "", "", "", ""),
        "lab.ipynb": (*wrong, "lab.ipynb", "2"),
        "project": (*wrong, str(Path("project", "agent.py")), ""),
        "random.py": ("2", "", "crashed", "", "", ""),
        "right.py": ("0", "q", "", "", "", ""),
        "과제.py": ("2", "", "crashed", "2", "과제.py", ""),
    }
    assert "state" in wrong[2]
    assert result.status == 1 and "with your rights" in result.err and "map.txt" in result.err
    assert "9 submissions: 1 passed, 3 failed, 5 cannot tell." in result.out
    assert re.search(rf"commonest problems:\n +3 +{wrong[2]}\n +2 +crashed", result.out)
    notes = {path.name: path.read_text("utf-8") for path in folder.glob("notes/*")}
    assert len(notes) == 9 and OLD_STATE in notes["project.txt"]
    assert "EOFError" in notes["과제.py.txt"] and "qtui-" not in "".join(notes.values())
    assert [path for path in sorted(folder.rglob("*")) if "notes" not in path.parts] == before


def test_one_that_prints_for_ever_is_judged_on_what_was_seen(folder, mark):
    write(folder, loop(OLD_STATE) + "while True: print('x' * 999)")
    result, rows = mark(f"--timeout {8 if sys.platform == 'win32' else 2}")
    assert rows["train.py"]["line"] == "16" and rows["train.py"]["causes"].endswith(" timed-out")
    assert "xxx" not in result.out + result.err


def test_the_same_seed_gives_the_same_verdict_and_edited_feedback_is_kept(folder, command):
    write(folder, re.sub(r"random\.seed\(\d+\)", "", loop()))
    words = "debug class --feedback notes --json --python", sys.executable
    first, again, other = command(*words), command(*words), command(*words, "--seed", "1")
    assert first.out == again.out != other.out
    write(Path("notes"), "Well done", "train.py.txt")
    assert command(*words).status == 2 and Path("notes/train.py.txt").read_text() == "Well done"


def test_no_process_is_left_behind(folder, mark, tmp_path):
    source = f"""import subprocess, sys
sleeper = [sys.executable, "-c", "import time; time.sleep(60)"]
ways = [{{}}, {{"start_new_session": True}}] + [{{"cwd": "/"}}] * (sys.platform != "win32")
with open({str(tmp_path / "started")!r}, "w") as file:
    print(*(subprocess.Popen(sleeper, **how).pid for how in ways), file=file)
"""
    write(folder, source)
    mark()
    started = Path("started").read_text().split()
    for _ in range(100):
        time.sleep(0.05 * any(map(is_running, started)))
    assert started and not any(map(is_running, started))


def test_one_that_breaks_the_judge_spoils_no_other(folder, mark, monkeypatch):
    def judge_for(args, real=debug.judge_for):
        return lambda execution: 1 / 0 if execution.script.stem == "odd" else real(args)(execution)

    monkeypatch.setattr(debug, "judge_for", judge_for)
    write(folder, "", "odd.py")
    write(folder, loop(), "right.py")
    _, rows = mark()
    assert [(row["status"], row["cause"]) for row in rows.values()] == [
        ("2", ""),
        ("0", ""),
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_keeps_the_rows_so_far_and_ends_the_scripts(folder, tmp_path):
    (started := tmp_path / "started").touch()
    hang = f"import os, time\nprint(os.getpid(), file=open({str(started)!r}, 'a'))\ntime.sleep(60)"
    write(folder, loop(), "a.py")
    for name in ("b.py", "c.py"):
        write(folder, hang, name)
    two_cores = "from qtui.engine.experiments import threads; threads.cores = lambda: 2"
    words = (
        "debug",
        "class",
        "--csv",
        "marks.csv",
        "--feedback",
        "notes",
        "--python",
        sys.executable,
    )
    qtui = subprocess.Popen([sys.executable, "-c", f"{two_cores}; import qtui.__main__", *words])
    while qtui.poll() is None and not (started.read_text() and Path("notes/a.py.txt").exists()):
        time.sleep(0.05)
    qtui.send_signal(signal.SIGINT)
    assert qtui.wait(60) == 130 and not any(map(is_running, started.read_text().split()))
    assert Path("marks.partial.csv").read_text().splitlines()[1].startswith("a.py,0,q")


def test_the_guides_driver_runs_hand_ins_that_only_define_a_function(folder, mark):
    for name, text in re.findall(
        r'```python title="(.*?)"\n(.*?)```', GUIDE.read_text("utf-8"), re.S
    ):
        write(Path(), text, name.replace("submissions", "class"))
    right = (folder / "mina.py").read_text().replace("max(Q[state])", "max(Q[next_state])")
    write(folder, right, "right.py")
    _, rows = mark("--driver driver.py")
    assert (rows["mina.py"]["file"], rows["mina.py"]["line"]) == ("mina.py", "2")
    assert [row["status"] for row in rows.values()] == ["1", "0"]


def test_a_single_script_takes_a_seed_and_a_timeout(folder, command):
    script = write(folder, loop())
    assert command("debug --seed 3 --timeout 60 --python", sys.executable, script).status == 0
    assert "must be a number above 0" in command("debug --timeout 0", script).err
