import json
import signal
import subprocess
import sys

import pytest
from script_loops import IN_PARTS, NO_ENVIRONMENT, loop, watch, write

from qtui.engine.checking.options import Given
from qtui.engine.checking.scripts.debugging import judge_script
from qtui.engine.checking.timeline import LogTimeline
from qtui.tui.cli import main

BRACKET = IN_PARTS.replace("alpha * error", "alpha * target - Q[s][a]")


@pytest.fixture
def debug(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(source, *words, name="train.py"):
        write(tmp_path, source, name)
        status = main(["debug", name, "--python", sys.executable, *words])
        return status, *(text.replace("\r\n", "\n") for text in capfd.readouterr())

    return run


def one_line(text):
    return " ".join(text.replace("alpha", "α").replace("gamma", "γ").split())


def test_it_says_what_it_found_after_the_scripts_own_output(debug):
    status, out, _ = debug(loop() + "print('trained')")
    assert (status, out.split("\n")[0]) == (0, "trained")
    assert "No mistake found" in out or "Every update is right" in out
    assert "Q-learning, α 0.5, γ 0.9, in the table Q" in one_line(out)
    assert "updated at train.py, line 16" in one_line(out)


def test_a_mistake_is_shown_on_its_line_with_its_values(debug):
    status, out, _ = debug(loop("Q[s][a] += alpha * (r + gamma * max(Q[s2])) - Q[s][a]"))
    out = one_line(out).replace("−", "-").replace("×", "*")
    assert status == 1
    assert out.startswith("train.py, line 16: the step size α is applied to only part")
    assert "-0.5 + (0.5 * (-1 + 0.9 * (-0.5)) - (-0.5)) = -0.725" in out
    assert "found -0.725, expected -0.975" in out  # −0.5 + 0.5 × (−1.45 + 0.5)
    assert "Bracket all of it" in out


def test_json_is_alone_on_standard_output_and_arguments_are_passed_on(debug):
    source = BRACKET + "import sys; print(sys.argv[1:])"
    status, out, err = debug(source, "--json", "--", "--json", "7")
    found = json.loads(out)
    assert (status, err) == (1, "['--json', '7']\n")
    assert {name: found[name] for name in ("ok", "rule", "alpha", "gamma", "file", "line")} == {
        "ok": False,
        "rule": "q",
        "alpha": 0.5,
        "gamma": 0.9,
        "file": "train.py",
        "line": 19,
    }


def test_steps_and_a_crash_still_give_a_verdict(debug):
    assert json.loads(debug(loop(), "--json", "--steps", "120")[1])["updates"] == 120
    status, out, err = debug(loop() + "1 / 0")
    assert (status, "Traceback" in err) == (1, True)
    assert "It failed with ZeroDivisionError" in out


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_gives_a_verdict_on_what_was_seen(tmp_path):
    script = write(tmp_path, BRACKET + "import time; print(flush=True); time.sleep(60)")
    words = [sys.executable, "-m", "qtui", "debug", script, "--python", sys.executable]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out = process.stdout.read()
    assert (process.returncode, "line 19" in out, "It was interrupted" in out) == (1, True, True)


def test_a_notebook_runs_without_its_shell_lines_and_is_counted_by_cell(debug):
    head, training = BRACKET.split("for episode")
    sources = [
        "!touch made\n%matplotlib inline",
        "%%bash\ntouch made",
        head,
        f"%%time\nfor episode{training}",
    ]
    cells = [{"cell_type": "code", "source": text.splitlines(True)} for text in sources]
    notebook = json.dumps({"cells": [{"cell_type": "markdown", "source": "# 1 +"}, *cells]})
    found = json.loads(debug(notebook, "--json", name="train.ipynb")[1])
    assert (found["file"], found["cell"], found["line"]) == ("train.ipynb", 4, 12)


def test_states_that_never_recur_are_noticed_across_the_gaps_in_the_watching(debug):
    source = """
import collections, random
random.seed(0)
Q = collections.defaultdict(lambda: [0.0, 0.0])
def step(x, a):
    return x + a + random.random(), -1.0, x > 20
for episode in range(2000):
    x, done = random.random(), False
    while not done:
        a = random.randrange(2)
        y, r, done = step(x, a)
        Q[x][a] += 0.5 * (r + 0.9 * max(Q[y]) * (not done) - Q[x][a])
        x = y
"""
    status, out, _ = debug(source, "--json")
    found = json.loads(out)
    assert (status, found["script"]["watched_all"]) == (1, False)
    assert found["findings"][0]["name"] == "states-seldom-seen-twice"


def test_a_script_with_no_table_is_not_passed(debug):
    status, out, _ = debug("import a_missing_package")
    assert status == 2
    assert "Cannot tell" in out and "name another Python with --python" in one_line(out)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["absent.py"], "absent.py: no such file"),
        (["train.py", "--python", "no-such-python"], "no such program"),
        (["bad.ipynb"], "is not a Jupyter notebook"),
        (["run.csv"], "Use qtui check"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capfd, words, said):
    monkeypatch.chdir(tmp_path)
    for name in ("train.py", "bad.ipynb", "run.csv"):
        (tmp_path / name).write_text("1")
    assert main(["debug", *words]) == 2
    err = capfd.readouterr().err
    assert said in err and err.count("\n") == 1


def test_an_end_that_is_never_looked_up_is_still_a_state(tmp_path):
    source = loop("Q[s][a] += alpha * (r + (0 if ended else gamma * max(Q[s2])) - Q[s][a])")
    log = judge_script(watch(write(tmp_path, source), python=sys.executable), Given()).run.log
    assert {log.states[end] for end in log.next_state[log.terminated]} == {"3", "7"}


def test_the_app_gets_a_grid(tmp_path):
    verdict = judge_script(watch(write(tmp_path, NO_ENVIRONMENT), python=sys.executable), Given())
    timeline = LogTimeline(verdict)
    assert timeline.world.layout.rows == ("...G", ".#.H", "S...")
    assert timeline.world.action_names == ("up", "right", "down", "left")


def test_a_second_learner_that_cannot_be_judged_is_no_pass(debug):
    soft = """
import math, random
q2 = {}
for episode in range(200):
    here = 0
    while here < 5:
        move = random.choice([0, 1])
        there = max(0, here + 2 * move - 1)
        later = math.log(sum(math.exp(q2.get((there, x), 0.0)) for x in (0, 1)))
        old = q2.get((here, move), 0.0)
        q2[here, move] = old + 0.3 * (-1 + 0.9 * later - old)
        here = there
"""
    status, out, _ = debug(loop() + soft)
    assert status == 2 and "Cannot tell" in out and "Every update is right" not in out
