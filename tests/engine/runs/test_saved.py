"""Saved runs. The files in version-*/ stand for those that users hold: never write them again."""

import io
import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qtui import InputError, Run, load_run, load_world, save_run
from qtui.engine.runs.interventions import Change, Force, SetValue
from qtui.engine.runs.jobs import finish
from qtui.engine.worlds.q_files import write_q

VERSION_1 = Path(__file__).parent / "version-1"
MAZE = VERSION_1 / "maze.qtui"
VERSION_2 = VERSION_1.with_name("version-2")
# The sum of Q at steps 300 and 1,200, in the release that wrote the files.
REACHED = {
    "edited": (-1014.3552916999906, -859.869529853306),
    "blocking-maze": (1.2845455957445413, 71.88406788414147),
    "sweeping": (10.55394791241997, 24.150772519718657),
    "probed": (22.50181075294243, 21.85365593096088),
    "own-rule": (0.7561450309360682, 2.1918774346201397),
}
NO_ACTION = {"type": "force", "step": 290, "action": 4}


def reloaded(run, folder):
    save_run(run, folder / "run.qtui")
    return load_run(folder / "run.qtui")


def edited(folder, source=MAZE, contents=None, arrays=None):
    """A copy with keys of run.json replaced, and with functions applied to arrays."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(folder / "edited.qtui", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name == "run.json":
                whole = json.loads(data)
                for path, value in (contents or {}).items():
                    *parents, key = path.split(".")
                    part = whole
                    for parent in parents:
                        part = part[parent]
                    part[key] = value
                data = json.dumps(whole)
            elif change := (arrays or {}).get(name.removesuffix(".npy")):
                np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(data))))
                data = buffer.getvalue()
            new.writestr(name, data)
    return folder / "edited.qtui"


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_run(path)
    assert str(caught.value).startswith(f"{path}: ") and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("name", ["seminar", "max-bias", "paper-1", "windy", "Taxi-v4"])
def test_a_round_trip_keeps_the_world_and_the_run(tmp_path, name):
    run = Run(name)
    run.train(steps=300)
    run.goto(270)
    loaded = reloaded(run, tmp_path)
    for field, value in vars(replace(run.world)).items():
        np.testing.assert_equal(getattr(loaded.world, field), value, field)
    assert (loaded.settings, loaded.position, loaded.furthest) == (run.settings, 270, 300)
    assert [step.updates for step in loaded.recent] == [step.updates for step in run.recent][-32:]
    assert loaded.warnings() == ()


def test_undo_after_opening_brings_back_the_future_that_was_dropped(tmp_path):
    run = Run("cliff")
    run.goto(80)
    run.intervene(Change(80, "epsilon", 0.5))
    run.goto(100)
    future, run.bookmarks = run.q, {"late": 90}
    run.goto(20)
    run.intervene(Force(20, 1))
    loaded = reloaded(run, tmp_path)
    assert finish(loaded.undo()) == Force(20, 1)
    assert (loaded.position, loaded.furthest, loaded.bookmarks) == (20, 100, {"late": 90})
    loaded.goto(100)
    np.testing.assert_array_equal(loaded.q, future)
    assert finish(loaded.undo()) == Change(80, "epsilon", 0.5) and not loaded.dropped


def test_the_view_comes_back_as_it_was_given(tmp_path):
    run = Run("cliff")
    run.view = {"layer": "visits", "pick": [36, None]}
    assert reloaded(run, tmp_path).view == run.view


def test_a_moment_among_the_probes_can_be_saved(tmp_path):
    run = Run("maze")
    run.goto(-60)
    assert reloaded(run, tmp_path).snapshot().event == run.snapshot().event


def test_numpy_numbers_and_a_file_name_that_is_not_utf_8_do_not_spoil_a_save(tmp_path):
    run = Run(replace(load_world("cliff"), name="caf\udce9.txt"))
    run.intervene(SetValue(0, np.int64(36), np.int16(0), np.float64(-2)))
    assert reloaded(run, tmp_path).q[36, 0] == -2


def test_a_run_started_from_a_q_file_opens_without_it(tmp_path):
    values = np.random.default_rng(0).normal(size=(48, 4))
    write_q(tmp_path / "q.npy", load_world("cliff"), values)
    run = Run("cliff", init=tmp_path / "q.npy")
    start = run.q
    run.train(steps=20)
    (tmp_path / "q.npy").unlink()
    loaded = reloaded(run, tmp_path)
    loaded.goto(0)
    np.testing.assert_array_equal(loaded.q, start)
    assert start[36, 0] == values[36, 0]


def test_a_version_1_file_opens_whole():
    run = load_run(MAZE)
    assert (run.world.name, run.world.layout.rows[1], run.settings.algo) == (
        "maze",
        ".#....",
        "sarsa",
    )
    assert (run.position, run.furthest, run.episodes) == (300, 400, 9)
    assert run.world.layout == load_world("maze").layout
    assert run.q[18].tolist() == [-3.5, -17.74625825881958, -19.59507942199707, -19.94678258895874]
    assert run.bookmarks == {"forced": 40, "probing": -60}
    assert run.breakpoints == {"slipped and state == (2,0)": True, "terminated": False}
    made = [Force(40, 0), Change(100, "epsilon", 0.5), SetValue(280, 18, 0, -3.5)]
    assert run.interventions == made
    assert run.snapshot().settings.epsilon == 0.5
    assert [finish(run.undo()) for _ in made] == made[::-1]


def test_a_version_1_file_replays_its_past_and_its_future():
    run = load_run(MAZE)
    run.goto(0)
    steps = list(run.events(steps=400))
    assert [step.step for step in steps if step.forced] == [41]
    assert (run.episodes, run.q[18, 0], run.warnings()) == (10, -18.637618750333786, ())
    assert run.prelude.boundaries[18:].tolist() == [10, 9, 8, 7, 6, 5]


@pytest.mark.parametrize(
    ("algo", "stored", "later"),
    [
        ("double-q", 2.0125320033606737, 2.570738432180982),
        ("n-step-sarsa", 2.092021335862861, 4.468562943827132),
        ("monte-carlo", 2.734585814173995, 3.4284131583305917),
        ("q-lambda", 2.1448310306418827, 3.5667221751116487),
        ("dyna-q", 3.9504023410615163, 4.571842207932513),
    ],
)
def test_each_kind_of_memory_in_version_1_opens_and_goes_on(algo, stored, later):
    run = load_run(VERSION_1 / f"{algo}.qtui")
    assert (run.position, run.q[0, 0]) == (30, stored)
    run.train(steps=30)
    assert run.q[0, 0] == pytest.approx(later)


@pytest.mark.parametrize(
    ("name", "total"), [("holes", -423.4621936675645), ("act-in-goal", 54.36023766347451)]
)
def test_a_version_1_world_keeps_the_rewards_that_it_had_then(name, total):
    """The totals are what the release that wrote the files reached at step 500."""
    run = load_run(VERSION_1 / f"{name}.qtui")
    run.goto(0)
    assert len(list(run.events(steps=500))) == 500 and run.warnings() == ()
    assert np.nansum(run.q) == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize("name", REACHED)
def test_a_version_2_file_opens_whole_and_replays(name):
    code = {"algo": VERSION_2 / "own_rule.py"} if name == "own-rule" else {}
    run = load_run(VERSION_2 / f"{name}.qtui", **code)
    stored, later = REACHED[name]
    assert (run.position, np.nansum(run.q)) == (300, pytest.approx(stored, rel=1e-12))
    run.goto(0)
    assert len(list(run.events(steps=1200))) == 1200 and run.warnings() == ()
    assert np.nansum(run.q) == pytest.approx(later, rel=1e-9)


def test_a_version_2_file_keeps_its_marks_its_edits_and_what_undo_brings_back():
    run = load_run(VERSION_2 / "edited.qtui")
    assert (run.bookmarks, run.breakpoints) == ({"probing": -5}, {"reward < -1": False})
    assert run.view == {"layer": "visits"} and run.world_at(300).layout.rows[1] == "......"
    assert finish(run.undo()).step == 200
    assert (run.furthest, run.bookmarks["later"]) == (400, 350)
    assert run.interventions == [Force(40, 0), Change(250, "epsilon", 0.5)]


def test_a_version_2_file_with_a_rule_opens_without_it():
    run = load_run(VERSION_2 / "own-rule.qtui")
    assert np.nansum(run.q) == pytest.approx(REACHED["own-rule"][0], rel=1e-12)


def test_a_replay_that_misses_a_checkpoint_says_so_and_keeps_the_stored_values(tmp_path):
    run = load_run(edited(tmp_path, contents={"settings.alpha": 0.4999}))
    stored = load_run(MAZE).q
    for _ in range(2):
        snapshot = run.snapshot()
        np.testing.assert_array_equal(run.q, stored)
        assert "replay differs from the saved run by step" in snapshot.warnings[0]
        run.goto(10), run.goto(300)
    np.testing.assert_array_equal(reloaded(run, tmp_path).q, stored)


def test_probes_that_come_out_otherwise_are_reported(tmp_path):
    run = load_run(edited(tmp_path, contents={"settings.seed": 1}))
    assert "differs from the saved run before learning" in run.warnings()[0]


def test_numbers_may_be_stored_at_another_width_or_byte_order(tmp_path):
    arrays = {"checkpoints/q": lambda a: a.astype(">f8"), "checkpoints/visits": np.int32}
    run = load_run(edited(tmp_path, contents={"comment": "an unknown key"}, arrays=arrays))
    np.testing.assert_array_equal(run.q, load_run(MAZE).q)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"version": 3, "world": "something new"}, "format 3, and this qtui reads 2. Upgrade"),
        ({"settings.algo": "r-max"}, "saved by a newer qtui: --algo"),
        ({"settings.curiosity": 1}, "saved by a newer qtui: unknown option"),
        ({"settings.alpha": 7}, "--alpha"),
        ({"breakpoints": {"import os": True}}, "import os"),
        ({"interventions": [{"type": "force", "step": 1, "action": 4}]}, "actions 0 to 3"),
        ({"interventions": [{"type": "force", "step": -1, "action": 0}]}, "damaged"),
        ({"position": 10**15, "furthest": 10**15}, "damaged"),
        ({"undo": [{"furthest": 400, "interventions": [], "bookmarks": {}}] * 4}, "undo list"),
        ({"undo": [{"furthest": 400, "interventions": [NO_ACTION], "bookmarks": {}}]}, "0 to 3"),
        ({"position": 280}, "damaged"),
        ({"checkpoints": [0, 44, 300]}, "damaged"),
        ({"checkpoints": []}, "damaged"),
        ({"world.shape": [10**9, 4, 3]}, "past the limit"),
        ({"world.action_names": ["up"]}, "damaged"),
        ({"world.layout.rows": []}, "damaged"),
        ({"world.layout.fences": [[9, 9]]}, "damaged"),
        ({"world.layout.wind": [1]}, "damaged"),
    ],
)
def test_wrong_contents_are_refused(tmp_path, contents, message):
    assert message in refusal(edited(tmp_path, contents=contents))


@pytest.mark.parametrize(
    ("file", "name", "change"),
    [
        ("maze", "checkpoints/q", lambda a: a[..., :3]),
        ("maze", "checkpoints/q", lambda a: a.astype(object)),
        ("maze", "checkpoints/q", lambda a: np.zeros(10**5)),
        ("maze", "checkpoints/clock.state", lambda a: a + 24),
        ("maze", "checkpoints/clock.action", lambda a: a * 0 + 4),
        ("maze", "checkpoints/clock.episodes", lambda a: a + 10**9),
        ("maze", "checkpoints/log.merges", lambda a: a - 1),
        ("maze", "world/outcomes.next_state", lambda a: a + 1),
        ("maze", "world/outcomes.next_state", lambda a: a.astype("u8") + 2**32),
        ("maze", "world/outcomes.slip", lambda a: a + 9),
        ("maze", "world/outcomes.reward", lambda a: a * np.nan),
        ("maze", "world/outcomes.probability", lambda a: a / 2),
        ("maze", "world/starts", lambda a: np.eye(24)[7]),  # a wall
        ("n-step-sarsa", "checkpoints/memory.length", lambda a: a + 4),
        ("monte-carlo", "checkpoints/memory.pending.states", lambda a: a - 1),
        ("q-lambda", "checkpoints/memory.actions", lambda a: a + 4),
        ("dyna-q", "checkpoints/memory.visited_count", lambda a: a + 1),
        ("dyna-q", "checkpoints/memory.next_states", lambda a: a * 9),
    ],
)
def test_wrong_arrays_are_refused(tmp_path, file, name, change):
    assert "damaged" in refusal(edited(tmp_path, VERSION_1 / f"{file}.qtui", arrays={name: change}))


def test_a_truncated_or_foreign_file_is_refused(tmp_path):
    whole, path = MAZE.read_bytes(), tmp_path / "bad.qtui"
    np.savez(foreign := io.BytesIO(), q=np.zeros(3))
    for data in [*(whole[:size] for size in range(0, len(whole), 500)), foreign.getvalue()]:
        path.write_bytes(data)
        assert "damaged, or not a saved run" in refusal(path)
    assert "cannot read it" in refusal(tmp_path / "missing.qtui")


@pytest.mark.parametrize("flips", [150, pytest.param(10_000, marks=pytest.mark.exhaustive)])
def test_a_flipped_bit_is_refused_or_harmless(tmp_path, flips):
    whole, path, refused = MAZE.read_bytes(), tmp_path / "flipped.qtui", 0
    stored = load_run(MAZE).q
    for bit in random.Random(0).sample(range(8 * len(whole)), flips):
        data = bytearray(whole)
        data[bit // 8] ^= 1 << bit % 8
        path.write_bytes(data)
        try:
            np.testing.assert_array_equal(load_run(path).q, stored)
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
    assert refused > flips / 2


def test_an_oversized_file_is_refused_packed_or_unpacked(tmp_path, monkeypatch):
    with (tmp_path / "huge.qtui").open("wb") as file:
        file.truncate(2_000_000_001)
    assert "larger than the limit of 2,000 MB" in refusal(tmp_path / "huge.qtui")
    monkeypatch.setattr("qtui.engine.runs.archive.MOST_BYTES", 2 * MAZE.stat().st_size)
    assert "unpacks to" in refusal(MAZE)
