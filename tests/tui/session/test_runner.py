import asyncio
import threading

import pytest

from qtui.engine.runs.jobs import Progress
from qtui.tui.session.runner import JobRunner, StoppedError


def endless(happened):
    try:
        while True:
            yield Progress("learning")
    finally:
        happened.append("closed")


async def at_long_work(happened):
    runner = JobRunner(lambda: None)
    task = asyncio.create_task(runner.run(endless(happened)))
    while not runner.is_long:
        await asyncio.sleep(0.001)
    return runner, task


def test_new_work_waits_until_the_old_has_been_stopped_and_closed():
    happened = []

    async def main():
        runner, first = await at_long_work(happened)
        assert runner.progress == Progress("learning")
        await runner.call(lambda: happened.append("second"))
        assert isinstance(first.exception(), StoppedError)
        assert runner.progress is None and not runner.holds_keys

    asyncio.run(main())
    assert happened == ["closed", "second"]


def test_whoever_waits_for_work_is_stopped_with_it():
    async def main():
        runner, task = await at_long_work([])
        asyncio.get_running_loop().call_soon(runner.stop)
        with pytest.raises(StoppedError):
            await runner.finished()
        assert task.exception()

    asyncio.run(main())


def test_a_fault_in_the_work_reaches_whoever_asked_for_it():
    runner = JobRunner(lambda: None)
    with pytest.raises(ZeroDivisionError):
        asyncio.run(runner.call(lambda: 1 / 0))
    assert not runner.holds_keys


def test_a_slice_that_does_not_end_still_shows_that_work_is_going_on(monkeypatch):
    monkeypatch.setattr("qtui.tui.session.runner.STUCK_SECONDS", 0.0)
    shown = threading.Event()
    runner = JobRunner(lambda: runner.progress and shown.set())
    assert asyncio.run(runner.call(lambda: shown.wait(5)))
