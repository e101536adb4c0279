import numpy as np
import pytest
from student_loops import train

from qtui import Run, check
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.jobs import finish

pytestmark = pytest.mark.usefixtures("interpreted")


def test_it_opens_at_the_first_wrong_update_with_the_right_working(tmp_path):
    path, row = train(tmp_path / "run.csv", "old-value-not-subtracted", steps=100)
    timeline = LogTimeline(check(path))
    snapshot = timeline.snapshot()
    update = snapshot.event.updates[0]
    assert timeline.position == row and timeline.bookmarks == {"wrong": row}
    assert update.q_after == update.q_before + 0.5 * (update.target - update.q_before)
    assert snapshot.q[update.pair] == update.q_before + 0.5 * update.target
    assert snapshot.world.layout.shape == (4, 12) and snapshot.knows_world


@pytest.mark.parametrize("algo", ["q", "sarsa", "expected-sarsa", "double-q"])
def test_a_trace_is_stepped_and_searched_like_its_run(tmp_path, command, algo):
    words = f"cliff --algo {algo} --max-steps 25"
    (path := tmp_path / "log.csv").write_text(
        command(f"trace {words} --steps 200 --format csv").out
    )
    log, run = LogTimeline(check(path, "cliff", init=0)), Run("cliff", algo=algo, max_steps=25)
    fell = [parse_condition("reward <= -100 and step > 90", run.world)]
    assert finish(search.advance(log, 200, fell)) == finish(search.advance(run, 200, fell))
    ours, theirs = log.snapshot(), run.snapshot()
    assert np.array_equal(ours.tables, theirs.tables) and np.array_equal(ours.visits, theirs.visits)
    assert ours.episodes.latest.tolist() == theirs.episodes.latest.tolist()
    assert ours.event.updates[0] == pytest.approx(theirs.event.updates[0])
    assert finish(log.episode_end(2)) == finish(run.episode_end(2))
    written = [[w.step for w in finish(search.writes(t, 36, 0, 200, 5))] for t in (log, run)]
    assert written[0] == written[1] != []
