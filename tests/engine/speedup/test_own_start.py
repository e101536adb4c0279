"""A user's own start: `--init FILE.py`."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

from qtui import InputError, Run, compare, load_run, load_world, save_run, solve

MANUAL = (Path(__file__).parents[3] / "docs" / "own-rules.md").read_text(encoding="utf-8")
CHOI = re.search(r'title="choi.py"\n(.*?)```', MANUAL, re.S)[1]
HEAD = "import numpy as np\ndef initial_values(world, param=2):\n    "
ZEROS = "return np.zeros((world.states, world.actions))"

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda source: Path("mine.py").write_text(source) and "mine.py"


@pytest.mark.parametrize("world", ["paper-1", "paper-2"])
@pytest.mark.parametrize("seed", range(3))
def test_the_manuals_file_is_the_built_in_method(file, world, seed):
    own, built_in = (Run(world, init=init, seed=seed) for init in (file(CHOI), "boundaries"))
    assert own.snapshot().probes == built_in.snapshot().probes > 600
    np.testing.assert_array_equal(own.snapshot().naive_model, built_in.snapshot().naive_model)
    for steps in (0, 200):
        own.goto(steps), built_in.goto(steps)
        np.testing.assert_array_equal(own.q, built_in.q)


def test_probes_meet_outcomes_by_their_chances_and_with_their_noise():
    def probed(world, pair, measure):
        def initial_values(unknown):
            met = np.array([unknown.probe(*pair) for _ in range(4000)])
            return np.full(world.shape, measure(met))

        return np.nanmax(Run(world, init=initial_values).q)

    lake, noisy = load_world("lake"), load_world("max-bias")
    arrived = probed(lake, (0, lake.find_action("right")), lambda met: np.mean(met[:, 0] == 1))
    assert arrived == pytest.approx(1 / 3, abs=4 * 0.0075)
    pair = np.argwhere(noisy.outcomes["noise"][..., 0])[0]
    assert probed(noisy, pair, lambda met: met[:, 1].std()) == pytest.approx(1, abs=4 * 0.0112)


def test_its_probes_are_stepped_through_in_their_order_and_saved(file, command):
    name = file(HEAD + "for pair in (36, 0), (24, 1), (36, 0): world.probe(*pair)\n    " + ZEROS)
    run = Run("cliff", init=name)
    run.goto(run.phase_starts[0] + 2)
    save_run(run, "run.qtui")
    Path(name).unlink()
    for each in (run, loaded := load_run("run.qtui")):
        probe = each.snapshot().event
        assert (probe.number, probe.state, probe.next_state, probe.continued) == (2, 24, 25, True)
        each.goto(50)
    np.testing.assert_array_equal(loaded.q, run.q)
    assert loaded.warnings() == () and loaded.snapshot().probes == 3
    assert "3 probes\n" in command("train run.qtui --steps 1").out
    assert "mine.py returns the values: 0" in command("trace run.qtui --phase values").out


def test_a_save_with_a_probe_outside_its_world_is_refused(file):
    save_run(Run("cliff", init=file(HEAD + "world.probe(0, 0)\n    " + ZEROS)), "run.qtui")
    with zipfile.ZipFile("run.qtui") as old, zipfile.ZipFile("odd.qtui", "w") as new:
        assert json.loads(old.read("run.json"))["probes"] == 1
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, data[:-4] + b"0\0\0\0" if name == "probes/states.npy" else data)
    with pytest.raises(InputError, match=r"damaged.*probes"):
        load_run("odd.qtui")


def test_each_seed_of_a_comparison_has_its_own_start_and_count(file):
    source = HEAD + "for _ in range(world.rng.integers(1, 99)): world.probe(0, 0)\n    " + ZEROS
    seeds = range(3)
    (batch,) = compare("cliff", init=file(source), seeds=len(seeds), steps=20).results
    runs = [Run("cliff", init="mine.py", seed=seed) for seed in seeds]
    assert batch.probes.tolist() == [run.snapshot().probes for run in runs]
    assert len(set(batch.probes)) > 1
    runs[2].goto(20)
    errors = (runs[2].q - solve("cliff").q)[runs[2].world.reachable_pairs]
    assert batch.final["error"][2] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-12)


def test_one_file_serves_all_three_and_they_share_the_parameter(file):
    source = HEAD + ZEROS + " + param\ndef target(r, g, values, p): return p\n"
    name = file(source + "def epsilon(step, episode, p): return p / 10")
    for given, param in ({}, 2), ({"param": 3}, 3):
        run = Run("cliff", algo=name, **given)
        assert (run.q[0, 0], run.snapshot().level, run.step().target) == (param, param / 10, param)
    assert Run("cliff", algo=name, init=0).q[0, 0] == 0
    assert Run("cliff", init=name, param=5).q[0, 0] == 5
    with pytest.raises(InputError, match="their defaults are 2 and 4"):
        Run("cliff", algo=file(source + "def epsilon(step, episode, p=4): return 0"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "it has no start. Define initial_values"),
        ("def initial_values(): pass", r"line 1: write it as def initial_values\(world\)"),
        (HEAD + "pass", r"needs an array of shape \(48, 4\), not NoneType"),
        (HEAD + "return np.zeros(48)", r"shape \(48, 4\), not \(48,\)"),
        (HEAD + ZEROS + " - np.inf", "is not a finite number"),
        (HEAD + "world.probe(48, 0)", "line 3: there is no state 48"),
        (HEAD + "world.probe(47, 0)", "line 3: state 47 does not offer action 0"),
        (HEAD + "world.probe(0, 'up')", "line 3: TypeError"),
        (HEAD + "while True: world.probe(0, 0)", "line 3: more probes than the limit"),
    ],
)
def test_a_mistake_gets_one_line(file, command, monkeypatch, source, message):
    monkeypatch.setattr("qtui.engine.speedup.own.MOST_PROBES", 100)
    status, _, err = command(f"train cliff --steps 1 --init {file(source)}")
    assert status == 2 and err.count("\n") == 1 and re.search(rf"mine\.py.*{message}", err)
