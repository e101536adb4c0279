"""A world that changes in mid-run, by its own file or by hand."""

import numpy as np
import pytest
from msgspec.structs import replace

from qtui import InputError, Run, load_run, load_world, save_run
from qtui.engine.learning.rules import RULES
from qtui.engine.runs.interventions import ChangeWorld
from qtui.engine.runs.jobs import finish
from qtui.engine.worlds.build import build_successor


@pytest.fixture
def corridor(tmp_path):
    """Each move costs 1 for three steps, and 10 from then on."""
    (path := tmp_path / "corridor.toml").write_text(
        '[grid]\nrows = ["S........G", "##########"]\n[[changes]]\nafter = 3\nstep_reward = -10'
    )
    return load_world(path)


def redrawn(run, *rows):
    world = run.world_at(run.position)
    definition = replace(world.definition, grid=replace(world.definition.grid, rows=rows))
    return ChangeWorld(run.position, build_successor(world, definition))


def rewards(run, steps):
    return [step.reward for step in run.events(steps=steps)]


def test_the_step_after_the_change_is_the_first_in_the_new_world(corridor):
    run = Run(corridor)
    assert rewards(run, 5) == [-1, -1, -1, -10, -10]
    run.goto(2)
    assert run.snapshot().world is corridor and rewards(run, 1) == [-1]
    snapshot = run.snapshot()
    assert snapshot.world is corridor.changes[0].world
    assert snapshot.interventions == (ChangeWorld(3, snapshot.world, planned=True),)
    assert not run.dropped and run.interventions == []


def test_a_save_from_before_the_change_still_comes_to_it(corridor, tmp_path):
    (run := Run(corridor)).goto(1)
    save_run(run, tmp_path / "run.qtui")
    assert rewards(load_run(tmp_path / "run.qtui"), 4) == [-1, -1, -10, -10]


def test_an_opened_cell_starts_at_the_starting_value_and_all_else_stays(corridor):
    run = Run(corridor, init=-7)
    run.goto(50)
    before, episodes = run.q, run.snapshot().episodes.count
    run.intervene(redrawn(run, "S........G", ".#########"))
    assert np.isnan(before[10]).all() and run.q[10].tolist() == [-7] * 4
    np.testing.assert_array_equal(run.q[:10], before[:10])
    assert run.snapshot().episodes.count == episodes
    run.goto(49)
    assert np.isnan(run.q[10]).all() and run.snapshot().world.layout.rows[1][0] == "#"


@pytest.mark.parametrize("algo", RULES)
def test_an_edit_replays_saves_and_undoes(few_checkpoints, tmp_path, algo):
    (tmp_path / "map.txt").write_text("S#G\n...\n")
    run, untouched = (Run(tmp_path / "map.txt", algo=algo, epsilon=1) for _ in range(2))
    run.goto(60)
    run.intervene(redrawn(run, "S.G", ".#."))
    after = list(run.events(steps=200))
    entered = {step.next_state for step in after if step.state != 4}
    assert 1 in entered and 4 not in entered and run.warnings() == ()
    end = run.q

    run.goto(10)
    save_run(run, tmp_path / "run.qtui")
    run = load_run(tmp_path / "run.qtui")
    for position in (260, 59, 61, 0, 260):
        run.goto(position)
        assert run.snapshot().world.layout.rows[0] == ("S.G" if position >= 60 else "S#G")
    np.testing.assert_array_equal(run.q, end)
    assert run.warnings() == ()

    finish(run.undo())
    run.goto(260), untouched.goto(260)
    np.testing.assert_array_equal(run.q, untouched.q)


def test_an_agent_that_is_walled_in_steps_out(tmp_path):
    (tmp_path / "map.txt").write_text("S..\n..G\n")
    run = Run(tmp_path / "map.txt", algo="sarsa")
    run.intervene(redrawn(run, "#S.", "..G"))
    states = [step.state for step in run.events(steps=100)]
    assert states[0] == 0 and 0 not in states[20:] and run.warnings() == ()


def test_an_edit_takes_the_place_of_the_changes_still_to_come(corridor):
    run = Run(corridor)
    run.intervene(redrawn(run, "S.......G.", "##########"))
    assert rewards(run, 5) == [-1] * 5
    finish(run.undo())
    assert rewards(run, 5)[-1] == -10


def test_the_probes_stay_in_the_world_that_they_were_made_in():
    run = Run("cliff", init="boundaries")
    probed, world = run.snapshot().probed(36, 0), run.world
    run.intervene(
        redrawn(
            run, *world.layout.rows[:2], "#" + "." * 11, world.layout.rows[3][:1] + "." * 10 + "G"
        )
    )
    assert run.snapshot().probed(36, 0) == probed
    run.goto(-1)
    assert run.snapshot().world is world


def test_a_world_of_another_size_is_refused():
    run = Run("cliff")
    with pytest.raises(InputError, match="keep its size"):
        run.intervene(ChangeWorld(0, load_world("maze")))
    assert not run.dropped
