"""Setting up the next stops while the user reads this one, with any compile that they need."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing

from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.tui.lessons.script import Lesson
from qtui.tui.lessons.staging import Staged, staged

STOPS_AHEAD = 5  # on a busy server, a compile lasts for the reading of several
REPORT_SECONDS = 0.01


class Prefetcher:
    """Its thread works on runs that no screen has yet, so it needs no lock."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson, self._thread = lesson, ThreadPoolExecutor(1)
        self._stops: dict[int, Future[Staged]] = {}
        self._progress, self._is_closed = Progress("opening"), False

    def take(self, index: int) -> Job[Staged]:
        """A stop is handed out once, since the user may then change its runs."""
        stop = self._stops.get(index)
        if stop is None or stop.cancel():
            self._stops.pop(index, None)
            return (yield from staged(self._lesson, index))
        while not wait([stop], REPORT_SECONDS).done:
            yield self._progress
        return self._stops.pop(index).result()

    def prepare_around(self, index: int) -> None:
        near = *range(index + 1, index + 1 + STOPS_AHEAD), index - 1
        for far in self._stops.keys() - {*near}:
            self._stops.pop(far).cancel()
        for each in near:
            if 0 <= each < len(self._lesson.stops) and each not in self._stops:
                self._stops[each] = self._thread.submit(self._staged, each)

    def close(self) -> None:
        self._is_closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _staged(self, index: int) -> Staged:
        def note(progress: Progress) -> None:
            if self._is_closed:
                raise CancelledError
            self._progress = progress

        with closing(staged(self._lesson, index)) as job:
            return finish(job, note)
