"""Setting up one stop of a lesson, the same however the user has poked around since the last."""

from dataclasses import dataclass

from qtui.engine.errors import located
from qtui.engine.runs.jobs import Job, Progress
from qtui.tui.lessons.facts import Facts, filled, holds
from qtui.tui.lessons.script import Lesson
from qtui.tui.session.session import Session
from qtui.tui.session.setups import opened, split, typed_options, varied


@dataclass(frozen=True)
class Staged:
    sessions: list[Session]
    caption: list[str]  # words and facts, turn about
    false_claims: list[str]


def staged(lesson: Lesson, index: int) -> Job[Staged]:
    """Replays from the last stop that opened a run."""
    first = max(i for i, stop in enumerate(lesson.stops[: index + 1]) if stop.open is not None)
    sessions: list[Session] = []
    for number, stop in enumerate(lesson.stops[first : index + 1], first + 1):
        yield Progress("opening")
        with located(f"{lesson.title}, stop {number}"):
            if stop.open is not None:
                sessions = [Session(opened(stop.open))]
            if stop.versus is not None:
                rival = varied(sessions[0].run, typed_options(split(stop.versus)))
                sessions[1:] = [Session(rival)]
                yield from rival.seek(sessions[0].run.steps)
            for place in (stop.goto,) if isinstance(stop.goto, str) else stop.goto:
                for session in sessions:
                    yield from session.goto_named(place)

    with located(f"{lesson.title}, stop {index + 1}"):
        sides = [Facts(session.timeline.snapshot()) for session in sessions]
        for session in sessions:
            story = session.moment().story
            labels = [stage.label for stage in story.stages] if story else []
            session.revealed = labels.index(stop.stage) + 1 if stop.stage in labels else None
        false_claims = [claim for claim in stop.claims if not holds(claim, sides)]
        return Staged(sessions, filled(stop.say, sides), false_claims)
