"""Runs the engine's jobs off the event loop, one at a time, so that keys are always answered."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

from qtui.engine.runs.jobs import Job, Progress

T = TypeVar("T")

# Held during each slice. Whoever else takes it finds every timeline in one piece.
ENGINE_LOCK = threading.Lock()
BRIEF_SECONDS = 0.25  # work that ends sooner shows no progress, and keys wait for it


class StoppedError(Exception):
    """The work was stopped between two slices."""


class Driver:
    def __init__(
        self, on_progress: Callable[[], None], on_crash: Callable[[Exception], None]
    ) -> None:
        self.progress: Progress | None = None  # of work that has proved long
        self.on_stop: Callable[[], None] = lambda: None
        self._on_progress, self._on_crash = on_progress, on_crash
        self._task: asyncio.Task[None] | None = None
        self._turn: Turn | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, work: Callable[["Turn"], Awaitable[None]]) -> None:
        """Stop any work under way, then begin this."""
        self.stop()
        earlier, turn = self._task, Turn(self._report)

        async def in_turn() -> None:
            if earlier:
                await earlier
            try:
                await work(turn)
            except StoppedError:
                pass
            except Exception as error:
                self._on_crash(error)
            self._report(None)

        # Not create_task: from Python 3.12, Textual has that begin the work before it returns.
        self._turn, self._task = turn, asyncio.Task(in_turn())

    def stop(self) -> None:
        if self._turn:
            self._turn.stopping.set()
        self.on_stop()

    async def settle(self) -> None:
        """Wait until the work has ended, or has proved long and is still wanted."""
        while self._task and self._turn and self.busy:
            if self.progress and not self._turn.stopping.is_set():
                return
            await asyncio.wait([self._task], timeout=0.05)

    def _report(self, progress: Progress | None) -> None:
        if progress != self.progress:
            self.progress = progress
            self._on_progress()


class Turn:
    """One piece of work's hold on the engine."""

    def __init__(self, report: Callable[[Progress | None], None]) -> None:
        self.stopping = asyncio.Event()
        self._report = report

    async def run(self, job: Job[T]) -> T:
        began = monotonic()
        while True:
            progress, result = await asyncio.to_thread(_slices, job, self.stopping)
            if result:
                self._report(None)
                return result[0]
            if monotonic() > began + BRIEF_SECONDS:
                self._report(progress)

    async def call(self, function: Callable[[], T]) -> T:
        """Something short, which is done even if the work is being stopped."""

        def locked() -> T:
            with ENGINE_LOCK:
                return function()

        return await asyncio.to_thread(locked)

    async def rest(self, seconds: float) -> None:
        """Sleep, unless stopped."""
        try:
            await asyncio.wait_for(self.stopping.wait(), seconds)
        except TimeoutError:
            return
        raise StoppedError


def _slices(job: Job[T], stopping: asyncio.Event) -> tuple[Progress | None, list[T]]:
    """Go on with a job for a moment. Returns its progress, or else its result in a list."""
    deadline = monotonic() + 0.1
    while True:
        with ENGINE_LOCK:
            if stopping.is_set():
                job.close()
                raise StoppedError
            try:
                progress = next(job)
            except StopIteration as end:
                return None, [end.value]
        if monotonic() > deadline:
            return progress, []
