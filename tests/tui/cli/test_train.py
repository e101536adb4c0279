import io
import json

import numpy as np
import pytest

from qtui import Run, load_run, load_world, save_run
from qtui.engine.learning.learner import Learner
from qtui.engine.runs.interventions import ChangeWorld


def test_json_counts_steps_and_probes_apart(command, interpreted):
    result = json.loads(command("train maze --steps 0 --json").out)
    assert [result[key] for key in ("steps", "episodes", "probes", "stranded")] == [0, 0, 21 * 4, 0]
    result = json.loads(
        command("train cliff --init boundaries --epsilon 0 --episodes 3 --json").out
    )
    assert (result["steps"], result["recent_return"], result["recent_steps"]) == (39, -13, 13)


def test_the_export_is_in_costs_with_nan_where_unavailable(command, tmp_path, rough):
    command("train --steps 0 --init 7 --export-q", tmp_path / "q.npy", rough)
    exported = np.load(tmp_path / "q.npy")
    np.testing.assert_array_equal(exported[0], [7, 7, np.nan, np.nan])


def test_the_export_has_the_cells_that_an_edit_opened_in_mid_run(command, folder):
    run = Run(["S#G", "..."])
    run.intervene(ChangeWorld(0, load_world(["S.G", "..."])))
    save_run(run, "edited.qtui")
    command("train edited.qtui --steps 0 --export-q q.npy")
    np.testing.assert_array_equal(np.load("q.npy")[1], [0, 0, 0, 0])


def test_a_table_with_no_names_gets_a_word_on_the_order_of_its_actions(command, tmp_path):
    np.save(tmp_path / "q.npy", np.zeros((48, 4)))
    assert (
        "up, right, down, left" in command("train cliff --steps 0 --init", tmp_path / "q.npy").err
    )


def test_resuming_ends_where_one_long_run_does(command, tmp_path, interpreted):
    path, long = tmp_path / "run.qtui", Run("maze", algo="sarsa")
    command("train maze --algo sarsa --steps 300 --save", path)
    assert command("train --steps 200 --save", path, path).status == 0
    long.train(steps=500)
    np.testing.assert_array_equal(load_run(path).q, long.q)
    assert "--alpha would be ignored" in command("train --steps 1 --alpha 1", path).err


@pytest.mark.parametrize(
    ("typed", "flag", "kept"),
    [(None, "", True), ("\n", "", True), ("y\n", "", False), (None, "--force", False)],
)
def test_overwriting_a_saved_run_asks(command, tmp_path, monkeypatch, typed, flag, kept):
    keyboard, path = io.StringIO(typed), tmp_path / "run.qtui"
    keyboard.isatty = lambda: typed is not None
    monkeypatch.setattr("sys.stdin", keyboard)
    path.write_bytes(b"precious")
    status = command(f"train cliff --steps 1 {flag} --save", path).status
    assert (status, path.read_bytes() == b"precious") == (2 * kept, kept)


def test_ctrl_c_in_mid_step_saves_a_true_earlier_moment(
    command, tmp_path, monkeypatch, interpreted
):
    advance = Learner.advance

    def interrupted_once(learner, step, *rest):
        advance(learner, min(step, learner.steps + 100), *rest)
        if learner.steps > 700:
            monkeypatch.setattr(Learner, "advance", advance)
            learner.agent.q[:] = 99
            raise KeyboardInterrupt

    monkeypatch.setattr(Learner, "advance", interrupted_once)
    assert command("train cliff --steps 9000 --save", tmp_path / "run.qtui").status == 130
    saved, straight = load_run(tmp_path / "run.qtui"), Run("cliff")
    straight.goto(saved.steps)
    assert saved.steps > 300
    np.testing.assert_array_equal(saved.q, straight.q)


def test_an_episode_past_a_million_steps_is_given_up(command):
    Run("cliff").learner.compile().result()
    status, _, err = command("train cliff --episodes 1 --epsilon 0 --step-reward 1 --init -200")
    assert status == 2 and "episode 1 has not ended after 1,000,000 steps" in err


def test_a_stranded_start_is_reported(command):
    errs = [command(f"train lake --init boundaries --steps 0 --seed {n}").err for n in range(5)]
    assert any("so Q started from the fallback" in err for err in errs)


def test_a_saved_run_goes_on_with_a_users_rule_only_once_it_is_named(command, tmp_path):
    rule, path = tmp_path / "rule.py", tmp_path / "run.qtui"
    rule.write_text("def target(reward, gamma, next_values):\n    return reward\n")
    assert command("train cliff --steps 20 --algo", rule, "--save", path).status == 0
    status, _, err = command("train --steps 5", path, "--save", path)
    assert status == 2 and f"--algo {rule}" in err and err.count("\n") == 1
    assert json.loads(command("train --steps 5 --json", path, "--algo", rule).out)["steps"] == 25
