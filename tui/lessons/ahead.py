"""Setting up the next stops while the user reads this one, with any compile that they need."""

from concurrent.futures import CancelledError, Future, wait
from contextlib import closing
from queue import SimpleQueue
from threading import Thread

from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.tui.lessons.script import Lesson
from qtui.tui.lessons.staging import Staged, staged

AHEAD = 5  # stops: on a busy server, a compile lasts for the reading of several
REPORT_SECONDS = 0.01


class StopsAhead:
    """Its thread works on runs that no screen has yet, so it needs no lock."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self._stops: dict[int, Future[Staged]] = {}
        self._queue: SimpleQueue[tuple[int, Future[Staged]] | None] = SimpleQueue()
        self._progress, self._is_closed = Progress("opening"), False
        Thread(target=self._work, daemon=True).start()

    def take(self, index: int) -> Job[Staged]:
        """A stop is handed out once, since the user may then change its runs."""
        stop = self._stops.get(index)
        if stop is None or stop.cancel():
            self._stops.pop(index, None)
            return (yield from staged(self.lesson, index))
        while not wait([stop], REPORT_SECONDS).done:
            yield self._progress
        return self._stops.pop(index).result()

    def prepare_around(self, index: int) -> None:
        near = *range(index + 1, index + 1 + AHEAD), index - 1
        for far in self._stops.keys() - {*near}:
            self._stops.pop(far).cancel()
        for each in near:
            if 0 <= each < len(self.lesson.stops) and each not in self._stops:
                self._stops[each] = Future()
                self._queue.put((each, self._stops[each]))

    def close(self) -> None:
        self._is_closed = True
        self._queue.put(None)

    def _work(self) -> None:
        while (task := self._queue.get()) and not self._is_closed:
            index, stop = task
            if stop.set_running_or_notify_cancel():
                try:
                    stop.set_result(self._staged(index))
                except Exception as error:  # it is raised if the user comes to that stop
                    stop.set_exception(error)

    def _staged(self, index: int) -> Staged:
        def note(progress: Progress) -> None:
            if self._is_closed:
                raise CancelledError
            self._progress = progress

        with closing(staged(self.lesson, index)) as job:
            return finish(job, note)
