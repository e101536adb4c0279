"""Under qtui, a script sees what it sees alone, and ends as it would alone."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from script_loops import loop, write

from qtui.engine.checking.launching import process
from qtui.engine.checking.launching.foreground import run_script
from qtui.engine.checking.launching.process import Launch, find_python
from qtui.engine.errors import InputError

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or a shell")

SURROUNDINGS = """
import atexit, multiprocessing, os, pickle, signal, sys
import runpy  # the one beside it

class Saved: pass

def square(x):
    return x * x

if __name__ == "__main__":
    atexit.register(print, "at exit")
    print(sys.argv, sys.path, __file__, __spec__, __package__, type(__loader__), runpy.MINE)
    print(sorted(os.environ), signal.getsignal(signal.SIGINT), pickle.loads(pickle.dumps(Saved)))
    with multiprocessing.get_context("spawn" if os.name == "nt" else "fork").Pool(1) as pool:
        print(pool.map(square, [2, 3]))
"""
SAVES = """
import time
try:
    print("training", flush=True)
    while True:
        time.sleep(0.01)
except KeyboardInterrupt:
    time.sleep(1.2)
    print("saved")
"""
DEAF = """
import time
while True:
    try:
        print("training", flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        pass
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watched_files(execution):
    return sorted(Path(file).name for file in execution.sources)


@pytest.mark.parametrize("safe_path", ["", "1"])
def test_it_sees_what_it_sees_alone(tmp_path, capfd, monkeypatch, safe_path):
    monkeypatch.setenv("PYTHONSAFEPATH", safe_path)
    write(tmp_path, "MINE = 1", "runpy.py")
    script = write(tmp_path, SURROUNDINGS.replace("runpy.MINE", "hasattr(runpy, 'MINE')"))
    subprocess.run([sys.executable, script, "a b", "-x"], check=True, env=os.environ)
    alone = capfd.readouterr()
    assert run_script(script, Launch(arguments=["a b", "-x"])).ending == "finished"
    assert capfd.readouterr() == alone


def test_spawned_workers_find_the_scripts_functions(tmp_path, capfd):
    source = SURROUNDINGS.replace('"fork"', '"spawn"').replace("runpy.MINE", "")
    assert run_script(write(tmp_path, source)).ending == "finished"
    assert capfd.readouterr().out.splitlines()[-2:] == ["[4, 9]", "at exit"]


@pytest.mark.parametrize(
    ("source", "ending", "error", "line"),
    [
        ("raise SystemExit", "finished", "", None),
        ("raise SystemExit(3)", "crashed", "exit status 3", None),
        ("import os; os._exit(4)", "crashed", "exit status 4", None),
        ("import json\njson.loads(None or 1 / 0)", "crashed", "ZeroDivisionError: division", 2),
        ("x = 1\n\nwhile x", "crashed", "SyntaxError: expected ':'", 3),
    ],
)
def test_how_it_ended_is_told(tmp_path, source, ending, error, line):
    script = write(tmp_path, source)
    execution = run_script(script)
    assert (execution.ending, execution.ended_at) == (ending, line and (str(script), line))
    assert execution.error.startswith(error)


@pytest.mark.parametrize("imports", ["from .world import N", "from course.rl.world import N"])
def test_a_module_inside_a_package_runs_as_with_dash_m(tmp_path, capfd, imports):
    (package := tmp_path / "course" / "rl").mkdir(parents=True)
    write(package.parent, "", "__init__.py")
    write(package, "N = 6", "world.py")
    execution = run_script(write(package, f"{imports}\nprint(N, __name__, __spec__.name)"))
    assert capfd.readouterr().out.strip() == "6 __main__ course.rl.train"
    assert "world.py" in watched_files(execution)


def test_files_that_are_loaded_by_path_are_watched(tmp_path):
    for name in ("by_spec.py", "by_runpy.py"):
        write(tmp_path, "x = 1", name)
    driver = """import importlib.util, runpy, fractions
spec = importlib.util.spec_from_file_location("any", "by_spec.py")
spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
assert module.x == runpy.run_path("by_runpy.py")["x"] == 1
"""
    execution = run_script(write(tmp_path, driver))
    assert execution.ending == "finished"
    assert watched_files(execution) == ["by_runpy.py", "by_spec.py", "train.py"]


def test_a_seed_fixes_all_that_the_script_leaves_to_chance(tmp_path, capfd):
    source = """import random, gymnasium as gym, numpy as np
random.seed()
env = gym.make("CartPole-v1")
print(random.random(), random.Random().random(), random.Random().random(), hash("a"))
print(np.random.rand(), np.random.default_rng().random(), np.random.default_rng().random())
print(env.reset()[0][0], env.observation_space.sample()[0], random.Random(1).random())
"""
    printed = []
    for seed in (7, 7, 8):
        run_script(write(tmp_path, source), Launch(seed=seed))
        printed.append(capfd.readouterr().out.split())
    first, again, other = printed
    assert first == again and len(set(first)) == 10
    assert set(first) & set(other) == {"0.13436424411240122"}  # the script's own seed still holds


@pytest.mark.parametrize("last", ["while True: pass", DEAF])
def test_a_timeout_keeps_all_that_was_seen(tmp_path, monkeypatch, last):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.5)
    script = write(tmp_path, loop() + last)
    execution = run_script(script, Launch(timeout=8 if sys.platform == "win32" else 2))
    assert execution.ending == "timed-out"
    assert execution.updates > 300 or (last == DEAF and sys.platform == "win32")
    if last != DEAF:
        assert execution.ended_at == (str(script), len((loop() + last).splitlines()))


def started(script, **how):
    """qtui as a terminal's job, once the script has begun."""
    words = [sys.executable, "-m", "qtui", "debug", script, "--python", sys.executable]
    qtui = subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True, **how)
    assert qtui.stdout.readline() == "training\n"
    return qtui


@posix_only
@pytest.mark.parametrize("senders", [["killpg"], ["kill"], ["kill", "killpg"]])
def test_ctrl_c_reaches_the_script_once_and_its_save_is_waited_for(tmp_path, senders):
    qtui = started(write(tmp_path, loop() + SAVES))
    for sender in senders:
        getattr(os, sender)(qtui.pid, signal.SIGINT)
    out = qtui.communicate(timeout=60)[0]
    assert out.startswith("saved\n") and "interrupted" in out


@posix_only
@pytest.mark.exhaustive
def test_a_second_ctrl_c_ends_a_script_that_ignores_them(tmp_path):
    qtui = started(write(tmp_path, loop() + DEAF))
    qtui.send_signal(signal.SIGINT)
    assert qtui.stdout.readline() == "training\n"
    qtui.send_signal(signal.SIGINT)
    assert "interrupted" in qtui.communicate(timeout=60)[0]


@posix_only
def test_a_full_disk_changes_nothing_and_input_reaches_the_script(tmp_path):
    import resource

    wrong = loop("Q[s][a] += alpha * (r + gamma * max(Q[s]) - Q[s][a])")
    qtui = started(
        write(tmp_path, f"{wrong}print('training', flush=True)\nprint(input())"),
        stdin=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    out = qtui.communicate("typed\n", timeout=60)[0]
    assert (qtui.returncode, out.split()[0], "line 16" in out) == (1, "typed", True)


@posix_only
def test_a_python_that_does_not_start_is_passed_over(tmp_path, monkeypatch):
    stub = write(tmp_path, "#!/bin/sh\necho Python was not found; exit 49", "python")
    stub.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_python(None) == sys.executable
    with pytest.raises(InputError, match="--python python: it did not start"):
        find_python("python")
