import pytest

from qtui import Run
from qtui.engine.runs import search
from qtui.engine.runs.jobs import finish

pytestmark = pytest.mark.usefixtures("few_checkpoints")

STEPS = 120


@pytest.mark.parametrize("algo", ["q", "monte-carlo", "sarsa-lambda"])
def test_a_breakpoint_stops_at_the_same_steps_stepping_continuing_and_in_reverse(rough, algo):
    events = Run(rough, algo=algo).events(steps=STEPS)
    expected = [
        step.step
        for step in events
        if step.terminated or any(abs(update.td_error) > 4 for update in step.updates)
    ]
    run = Run(rough, algo=algo)
    run.breakpoints = {"terminated": True, "abs(td_error) > 4": True, "explored": False}
    conditions = search.active_breakpoints(run)

    continuing = []
    while hit := finish(search.advance(run, STEPS, conditions)):
        assert run.position == hit.step
        continuing.append(hit.step)
    run.goto(0)
    stepping = [n for n in range(1, STEPS + 1) if finish(search.advance(run, n, conditions))]
    run.step()
    reverse = []
    while hit := finish(search.previous_hit(run, conditions)):
        reverse.insert(0, hit.step)
        run.goto(hit.step)
    assert continuing == stepping == reverse == expected != []


def test_continuing_from_the_probes_stops_in_learning():
    run = Run("maze")
    run.breakpoints = {"step == 3": True}
    run.goto(run.phase_starts[0])
    assert finish(search.advance(run, -5, search.active_breakpoints(run))) is None
    assert finish(search.advance(run, 99, search.active_breakpoints(run))) == (3, "step == 3")


@pytest.mark.parametrize(("algo", "table"), [("q", None), ("dyna-q", None), ("double-q", 2)])
def test_a_values_history_pages_back_through_its_updates(rough, algo, table):
    run = Run(rough, algo=algo)
    written = [
        (step.step, update)
        for step in run.events(steps=STEPS)
        for update in step.updates
        if update.pair == (0, 0) and table in (None, update.table)
    ]
    for until, count in [(STEPS, 1), (STEPS, 999), (70, 5), (0, 5)]:
        expected = [write for write in written if write[0] <= until][-count:]
        assert finish(search.writes(run, 0, 0, until, count, table)) == expected
    assert len(written) > 5 and run.position == STEPS


def test_a_values_samples_are_what_it_was_at_each_landmark():
    run = Run("cliff")
    run.goto(STEPS)
    samples = run.samples(36, 0)
    for step, value in samples:
        run.goto(step)
        assert run.q[36, 0] == value
    assert len({value for _, value in samples}) > 2
