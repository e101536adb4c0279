"""Many jobs on all cores, as one job whose results do not depend on how many cores there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from itertools import islice
from queue import SimpleQueue
from threading import Event, Thread
from typing import Generic, TypeVar

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job, Progress

T = TypeVar("T")

MOST_THREADS = 1024
REPORT_SECONDS = 0.015
PARTING_SECONDS = 0.05  # a thread in the middle of a long slice is left to stop by itself
AHEAD = 4  # jobs for each thread: enough to keep it busy, few enough to bound waiting results


class _Task(Generic[T]):
    def __init__(self, job: Job[T]) -> None:
        self.job, self.progress = job, Progress("")
        self.outcome: Future[T] = Future()

    def run(self, stopped: Event) -> None:
        try:
            while not stopped.is_set():
                self.progress = next(self.job)
        except StopIteration as end:
            self.progress = Progress("", 1.0)
            self.outcome.set_result(end.value)
        except BaseException as error:
            self.outcome.set_exception(error)


def in_order(
    jobs: Iterable[Job[T]], count: int, take: Callable[[T], object], threads: int | None
) -> Job[None]:
    """Run `count` jobs, and hand each result to `take` in the jobs' order, on this thread.

    Closing this job stops the others at their next slice.
    """
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise InputError(f"--threads: give 1 to {MOST_THREADS:,}")
    queue: SimpleQueue[_Task[T] | None] = SimpleQueue()
    stopped, tasks, waiting = Event(), map(_Task, jobs), deque[_Task[T]]()

    def work() -> None:
        while task := queue.get():
            task.run(stopped)

    workers = [Thread(target=work, daemon=True) for _ in range(min(threads or cores(), count))]
    try:
        for worker in workers:
            worker.start()
        taken, doing = 0, "starting"
        while taken < count:
            for task in islice(tasks, AHEAD * len(workers) - len(waiting)):
                waiting.append(task)
                queue.put(task)
            if wait([waiting[0].outcome], REPORT_SECONDS).done:
                take(waiting.popleft().outcome.result())
                taken += 1
            doing = next((task.progress.doing for task in waiting if task.progress.doing), doing)
            yield Progress(doing, (taken + sum(t.progress.share or 0 for t in waiting)) / count)
    finally:
        stopped.set()
        for _ in workers:
            queue.put(None)
        for worker in filter(Thread.is_alive, workers):
            worker.join(PARTING_SECONDS / len(workers))


def results_of(jobs: list[Job[T]], threads: int | None) -> Job[list[T]]:
    results: list[T] = []
    yield from in_order(jobs, len(jobs), results.append, threads)
    return results


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
