import threading
from itertools import islice

import pytest

from qtui.engine.experiments.threads import AHEAD, in_order, results_of
from qtui.engine.runs.jobs import Progress, finish


def job(result, before=None, after=None):
    while before and not before.wait(0.001):
        yield Progress("waiting")
    if after:
        after.set()
    return 1 / result


def test_results_come_in_the_order_of_the_jobs_and_not_as_they_end():
    second_done = threading.Event()
    jobs = [job(1, before=second_done), job(2, after=second_done)]
    assert finish(results_of(jobs, 2)) == [1, 0.5]


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        finish(results_of([job(1), job(0)], 2))


def test_closing_stops_the_threads_and_few_jobs_are_made_ahead():
    never, made, before = threading.Event(), [], set(threading.enumerate())
    jobs = (made.append(n) or job(1, before=never) for n in range(1000))
    running = in_order(jobs, 1000, print, 3)
    list(islice(running, 3))
    workers = set(threading.enumerate()) - before
    running.close()
    for worker in workers:
        worker.join(30)
    assert len(workers) == 3 and not any(worker.is_alive() for worker in workers)
    assert len(made) == 3 * AHEAD
