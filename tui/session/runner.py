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
STUCK_SECONDS = 1.0


class StoppedError(Exception):
    """The work was stopped between two slices."""


class JobRunner:
    def __init__(
        self, on_change: Callable[[], None], on_crash: Callable[[Exception], None]
    ) -> None:
        self.progress: Progress | None = None  # of work that has proved long
        self.is_playing = False  # whether the work has no end, and goes on while keys are pressed
        self.was_interrupted = False
        self._on_change, self._on_crash = on_change, on_crash
        self._task: asyncio.Task[None] | None = None
        self._turn = Turn(self._report)

    @property
    def holds_keys(self) -> bool:
        """Whether there is work that the next key must wait for."""
        return self._task is not None and not self.is_playing

    @property
    def is_long(self) -> bool:
        """Whether such work shows its progress, and is still wanted."""
        return self.holds_keys and bool(self.progress) and not self._turn.stopping.is_set()

    def start(self, work: Callable[["Turn"], Awaitable[None]], *, playing: bool = False) -> None:
        """Stop any work under way, then begin this."""
        self.stop()
        earlier, turn = self._task, Turn(self._report)

        async def in_turn() -> None:
            if earlier:
                await earlier
            slow = asyncio.get_running_loop().call_later(STUCK_SECONDS, self._own_up)
            try:
                await work(turn)
            except StoppedError:
                pass
            except Exception as error:
                self._on_crash(error)
            slow.cancel()
            if turn is self._turn:
                self._task, self.is_playing = None, False
            self.progress = None
            self._on_change()

        # Not create_task: from Python 3.12, Textual has that begin the work before it returns.
        self._turn, self._task, self.is_playing = turn, asyncio.Task(in_turn()), playing

    def stop(self) -> None:
        self._turn.stopping.set()
        self.is_playing = False

    def interrupt(self) -> None:
        """Stop, because the user will not wait."""
        self.was_interrupted = True
        self.stop()

    def _own_up(self) -> None:
        """One slice can be long, if a user's rule is being compiled in it."""
        if self.holds_keys and not self.progress:
            self._report(Progress("working"))

    def _report(self, progress: Progress | None) -> None:
        if progress != self.progress:
            self.progress = progress
            self._on_change()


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
