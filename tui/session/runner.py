"""Runs the engine's jobs off the event loop, one at a time, so that keys are always answered."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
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
        self._on_change, self._one_at_a_time = on_change, asyncio.Lock()
        self._worker: object = None  # the task that has the engine
        self._stopping = asyncio.Event()  # that task's
        self._latest: asyncio.Event | None = None  # that of the last task to ask, until it ends

    @property
    def holds_keys(self) -> bool:
        """Whether there is work that the next key must wait for."""
        return self._latest is not None and not self.is_playing

    @property
    def is_long(self) -> bool:
        """Whether such work shows its progress, and is still wanted."""
        return self.holds_keys and self.progress is not None and not self._stopping.is_set()

    @asynccontextmanager
    async def working(self, *, playing: bool = False) -> AsyncIterator[None]:
        """Stop any other task's work, and have the engine until the block ends."""
        if asyncio.current_task() is self._worker:
            yield
            return
        self.stop()
        self._latest = stopping = asyncio.Event()
        self.is_playing = playing
        if playing:
            self._on_change()
        async with self._one_at_a_time:
            self._worker, self._stopping = asyncio.current_task(), stopping
            slow = asyncio.get_running_loop().call_later(STUCK_SECONDS, self._report_slow_slice)
            try:
                yield
            finally:
                slow.cancel()
                if stopping is self._latest:
                    self._latest, self.is_playing = None, False
                self._worker = self.progress = None
                self._on_change()

    async def run(self, job: Job[T]) -> T:
        began = monotonic()
        async with self.working():
            while True:
                progress, result = await asyncio.to_thread(_slices, job, self._stopping)
                if result:
                    self._report(None)
                    return result[0]
                if monotonic() > began + BRIEF_SECONDS:
                    self._report(progress)

    async def call(self, function: Callable[[], T]) -> T:
        """Work that is one slice. It is done even if the work is being stopped."""

        def locked() -> T:
            with ENGINE_LOCK:
                return function()

        async with self.working():
            return await asyncio.to_thread(locked)

    async def rest(self, seconds: float) -> None:
        """Sleep within `working`, unless stopped."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
            raise StoppedError

    async def finished(self) -> None:
        """Wait for the work that holds the keys. If that is stopped, so is the caller."""
        while self.holds_keys and (stopping := self._latest):
            async with self._one_at_a_time:
                if stopping.is_set():
                    raise StoppedError

    def stop(self) -> None:
        if self._latest:
            self._latest.set()
        self.is_playing = False

    def _report_slow_slice(self) -> None:
        """One slice can be long, if a user's rule is being compiled in it."""
        if self.holds_keys and not self.progress:
            self._report(Progress("working"))

    def _report(self, progress: Progress | None) -> None:
        if progress != self.progress:
            self.progress = progress
            self._on_change()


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
