"""Runs the engine's jobs off the event loop, one at a time, so that keys are always answered."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import TypeVar

from qtui.engine.runs.jobs import Job, Progress

T = TypeVar("T")

# Held during each slice. Whoever else takes it finds every timeline in one piece.
ENGINE_LOCK = threading.Lock()
BRIEF_SECONDS = 0.25  # work that ends sooner shows no progress, and keys wait for it
STUCK_SECONDS = 1.0


class StoppedError(Exception):
    """The user stopped the work or cancelled the dialog that an action was waiting for."""


class JobRunner:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.progress: Progress | None = None  # of work that has proved long
        self.is_playing = False  # whether the work has no end, and goes on while keys are pressed
        self._on_change = on_change
        self._work: Work | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def holds_keys(self) -> bool:
        """Whether there is work that the next key must wait for."""
        return self._work is not None and not self.is_playing

    @property
    def is_long(self) -> bool:
        """Whether such work shows its progress, and is still wanted."""
        is_wanted = self._work is not None and not self._work.stopping.is_set()
        return is_wanted and not self.is_playing and self.progress is not None

    @asynccontextmanager
    async def working(self, *, playing: bool = False) -> AsyncIterator["Work"]:
        """Stop any work under way, and have the engine until the block ends."""
        self.stop()
        work = Work(self._report)
        self._work, self.is_playing = work, playing
        if playing:
            self._on_change()
        async with self._one_at_a_time:
            slow = asyncio.get_running_loop().call_later(STUCK_SECONDS, self._report_slow_slice)
            try:
                yield work
            finally:
                slow.cancel()
                if work is self._work:
                    self._work, self.is_playing = None, False
                self.progress = None
                self._on_change()

    async def run(self, job: Job[T]) -> T:
        async with self.working() as work:
            return await work.run(job)

    async def call(self, doing: str, function: Callable[[], T]) -> T:
        """Work that is one slice, such as opening or saving a file."""

        def job() -> Job[T]:
            yield Progress(doing)
            return function()

        return await self.run(job())

    async def finished(self) -> None:
        """Wait for the work that holds the keys. If that is stopped, so is the caller."""
        while self.holds_keys and (work := self._work):
            async with self._one_at_a_time:
                if work.stopping.is_set():
                    raise StoppedError

    def stop(self) -> None:
        if self._work:
            self._work.stopping.set()
        self.is_playing = False

    def _report_slow_slice(self) -> None:
        """One slice can be long, if a user's rule is being compiled in it."""
        if self.holds_keys and not self.progress:
            self._report(Progress("working"))

    def _report(self, progress: Progress | None) -> None:
        if progress != self.progress:
            self.progress = progress
            self._on_change()


class Work:
    """The use of the engine, until the user stops it."""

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
