import asyncio
import threading

from qtui.engine.runs.jobs import Progress
from qtui.tui.session.runner import JobRunner


async def ended(runner):
    while runner.holds_keys:
        await asyncio.sleep(0.001)


def test_new_work_waits_until_the_old_has_been_stopped_and_closed():
    happened = []

    def endless():
        try:
            while True:
                yield Progress("learning")
        finally:
            happened.append("closed")

    async def second(turn):
        happened.append("second")

    async def main():
        runner = JobRunner(lambda: None, happened.append)
        runner.start(lambda turn: turn.run(endless()))
        while not runner.is_long:
            await asyncio.sleep(0.001)
        assert runner.progress == Progress("learning")
        runner.start(second)
        await ended(runner)
        assert runner.progress is None

    asyncio.run(main())
    assert happened == ["closed", "second"]


def test_a_fault_in_the_work_is_reported():
    faults = []

    async def main():
        runner = JobRunner(lambda: None, faults.append)
        runner.start(lambda turn: turn.call(lambda: 1 / 0))
        await ended(runner)

    asyncio.run(main())
    assert [type(fault) for fault in faults] == [ZeroDivisionError]


def test_work_begins_only_after_start_has_returned():
    happened = []

    async def work(turn):
        happened.append("work")

    async def main():
        eager = getattr(asyncio, "eager_task_factory", None)  # Textual's, from Python 3.12
        asyncio.get_running_loop().set_task_factory(eager)
        runner = JobRunner(lambda: None, happened.append)
        runner.start(work)
        happened.append("returned")
        await ended(runner)

    asyncio.run(main())
    assert happened == ["returned", "work"]


def test_a_slice_that_does_not_end_still_shows_that_work_is_going_on(monkeypatch):
    monkeypatch.setattr("qtui.tui.session.runner.STUCK_SECONDS", 0.0)
    shown = threading.Event()

    async def main():
        runner = JobRunner(lambda: runner.progress and shown.set(), print)
        runner.start(lambda turn: turn.call(lambda: shown.wait(5)))
        await ended(runner)

    asyncio.run(main())
    assert shown.is_set()
