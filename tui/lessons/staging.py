"""Setting up the stops of a lesson, each the same whatever the user has done since the last."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

from qtui.engine.errors import InputError, located, unknown
from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.tui.lessons.facts import Facts, filled, holds
from qtui.tui.lessons.script import Lesson, listed
from qtui.tui.panes.layers import LAYERS
from qtui.tui.session.run_options import opened, rival_of
from qtui.tui.session.session import Move, Session
from qtui.tui.session.side_by_side import go_through
from qtui.tui.session.typed import typed_entry

SLOWEST = 0.5  # seconds a step
FEW_STEPS = 200
STOPS_AHEAD = 5  # on a busy server, a compile lasts for the reading of several
REPORT_SECONDS = 0.01


@dataclass(frozen=True)
class Staged:
    """Its sessions stand at the end of the stop, where its facts were read."""

    sessions: list[Session]
    pick: tuple[int | None, int | None]  # a state and an action
    caption: list[str]  # words and facts, turn about
    false_claims: list[str]
    ways: list[tuple[int, int]]  # the positions between which each session plays
    revealed: list[int | None]  # and the stages that it shows at the end
    seconds: float  # 0 if it does not play

    def shown_at(self, share: float) -> Move:
        """Go to a moment of the playing. A long way starts slowly, since most changes then."""
        sides = zip(self.sessions, self.ways, self.revealed, strict=True)
        for session, (first, last), revealed in sides:
            pace = 1 if abs(last - first) <= FEW_STEPS else 2
            yield from session.goto(first + round((last - first) * share**pace))
            session.revealed = revealed if share == 1 else None
        return None


def staged(lesson: Lesson, index: int, after: Staged | None = None) -> Job[Staged]:
    """Replays from the last stop that opened a run, or uses up the stop before, if given."""
    openings = (i for i in range(index, -1, -1) if lesson.stops[i].open is not None)
    first, sessions = (index, after.sessions) if after else (next(openings), [])
    for session in sessions:
        session.revealed = None
    for number, stop in enumerate(lesson.stops[first : index + 1], first + 1):
        yield Progress("opening")
        with located(f"{lesson.title}, stop {number}"):
            if stop.open is not None:
                sessions = [Session(opened(stop.open))]
            if stop.versus is not None:
                sessions[1:] = [Session((yield from rival_of(sessions[0].timeline, stop.versus)))]
            if listed(stop.second_goto) and len(sessions) < 2:
                raise InputError("second_goto: there is no second run. Give the stop a versus")
            yield from go_through(sessions, listed(stop.goto))
            yield from go_through(sessions[1:], listed(stop.second_goto))
            starts = [session.timeline.position for session in sessions]
            yield from go_through(sessions, listed(stop.play))

    with located(f"{lesson.title}, stop {index + 1}"):
        sides = [Facts(session.timeline.snapshot()) for session in sessions]
        if stop.stage:
            for session in sessions:
                _reveal(session, stop.stage)
        if stop.layer and stop.layer not in LAYERS:
            raise unknown("layer", stop.layer, LAYERS)
        pick = typed_entry(sides[0].world, stop.pick) if stop.pick else (None, None)
        false_claims = [claim for claim in stop.claims if not holds(claim, sides)]
        ways = list(zip(starts, (each.timeline.position for each in sessions), strict=True))
        seconds = min(stop.seconds, SLOWEST * max(abs(last - first) for first, last in ways))
        caption, revealed = filled(stop.say, sides), [session.revealed for session in sessions]
        return Staged(sessions, pick, caption, false_claims, ways, revealed, seconds)


def _reveal(session: Session, stage: str | int) -> None:
    if not (story := session.shown().story):
        raise InputError("a stage needs a learning step. Give the stop a goto")
    if isinstance(stage, str):
        labels = [each.label.replace("′", "'") for each in story.stages]
        if (stage := stage.replace("′", "'")) not in labels:
            raise unknown("stage", stage, labels)
        stage = labels.index(stage) + 1
    session.revealed = stage


class Prefetcher:
    """Prepares the next stops on a thread. No screen has their runs, so it needs no lock."""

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
