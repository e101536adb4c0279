"""Finding steps on a timeline: the next or last that meets a condition, or that wrote a value."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.runs.conditions import Condition, parse_condition
from qtui.engine.runs.events import Update, updates_in
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.timeline import Stretch, Timeline

T = TypeVar("T")
FIRST_SCAN = 256  # steps


class Hit(NamedTuple):
    step: int
    condition: str


class Write(NamedTuple):
    step: int
    update: Update


def active_breakpoints(timeline: Timeline) -> list[Condition]:
    texts = (text for text, is_on in timeline.breakpoints.items() if is_on)
    return [parse_condition(text, timeline.world, timeline.plans) for text in texts]


def advance(timeline: Timeline, position: int, conditions: Sequence[Condition]) -> Job[Hit | None]:
    """Move forward to `position`, or to the first step before it that meets a condition."""
    hit = None
    if conditions:
        with_updates = any(condition.reads_updates for condition in conditions)
        scans = (timeline.scan(*span, with_updates) for span in _spans_ahead(timeline, position))
        for stretch in chain.from_iterable(scans):
            if hit := min(_hits(stretch, conditions, slice(1)), default=None):
                break
            yield stretch.progress
    yield from timeline.seek(hit.step if hit else position)
    return hit


def matching(timeline: Timeline, stop: int, condition: Condition | None) -> Iterator[int]:
    """Each step from here to `stop` that meets a condition. The caller may move meanwhile."""
    for span in _spans_ahead(timeline, stop):
        found = [met_in(stretch, condition) for stretch in timeline.scan(*span)]
        yield from map(int, chain(*found))


def met_in(stretch: Stretch, condition: Condition | None) -> Ints:
    """The numbers of the steps that meet a condition, or of all if there is none."""
    return condition.hits(stretch) if condition else np.arange(len(stretch.steps)) + stretch.first


def previous_hit(timeline: Timeline, conditions: Sequence[Condition]) -> Job[Hit | None]:
    """The last step before this position that meets a condition."""
    hits = yield from _latest(
        timeline, timeline.position - 1, 1, lambda s: sorted(_hits(s, conditions, slice(-1, None)))
    )
    return hits[0] if hits else None


def writes(
    timeline: Timeline, state: int, action: int, until: int, count: int, table: int | None = None
) -> Job[list[Write]]:
    """The last `count` updates of a value up to step `until`, oldest first.

    In planning a state has one value, whatever the action.
    """

    def found_in(stretch: Stretch) -> list[Write]:
        own = stretch.updates[stretch.updates["state"] == state]
        own = own[own["table"] == 0] if timeline.plans else own[own["action"] == action]
        own = (own if table is None else own[own["table"] == table])[-count:]
        return list(map(Write, (own["row"].astype(int) + stretch.first).tolist(), updates_in(own)))

    return _latest(timeline, until, count, found_in)


def _spans_ahead(timeline: Timeline, stop: int) -> Iterator[tuple[int, int]]:
    """Ever longer spans of steps, so that a search which ends soon causes no compile."""
    start, steps = max(0, timeline.position), FIRST_SCAN
    while start < min(stop, timeline.end):  # planning finds its end on the way
        yield start, min(stop, start + steps)
        start, steps = start + steps, 4 * steps


def _hits(stretch: Stretch, conditions: Sequence[Condition], which: slice) -> list[Hit]:
    return [Hit(int(step), c.text) for c in conditions for step in c.hits(stretch)[which]]


def _latest(
    timeline: Timeline, until: int, count: int, found_in: Callable[[Stretch], list[T]]
) -> Job[list[T]]:
    """Replay only runs forward, so search from landmark to landmark, the latest first."""
    found: list[T] = []
    bounds = [landmark for landmark in timeline.landmarks if landmark < until] + [until]
    for start, stop in reversed(list(pairwise(bounds))):
        here: list[T] = []
        for stretch in timeline.scan(start, stop):
            here = (here + found_in(stretch))[-count:]
            doing = "compiling" if stretch.progress.doing == "compiling" else "searching"
            yield Progress(doing, 1 - (stop - (stretch.first - start)) / (until + 1))
        found = (here + found)[-count:]
        if len(found) == count:
            break
    return found
