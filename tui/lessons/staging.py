"""Setting up one stop of a lesson, the same however the user has poked around since the last."""

from dataclasses import dataclass
from functools import partial

from qtui.engine.errors import InputError, located, unknown
from qtui.engine.runs.jobs import Job, Progress
from qtui.tui.lessons.facts import Facts, filled, holds
from qtui.tui.lessons.script import Lesson
from qtui.tui.panes.layers import LAYERS
from qtui.tui.session.session import Session
from qtui.tui.session.setups import opened, split, typed_entry, typed_options, varied
from qtui.tui.session.side_by_side import in_each


@dataclass(frozen=True)
class Staged:
    sessions: list[Session]
    pick: tuple[int | None, int | None]  # a state and an action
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
            for place in stop.places:
                if unreached := (
                    yield from in_each(sessions, partial(Session.goto_named, place=place))
                ):
                    raise InputError(unreached)

    with located(f"{lesson.title}, stop {index + 1}"):
        sides = [Facts(session.timeline.snapshot()) for session in sessions]
        if stop.stage:
            for session in sessions:
                _reveal(session, stop.stage)
        if stop.layer and stop.layer not in LAYERS:
            raise unknown("layer", stop.layer, LAYERS)
        pick = typed_entry(sides[0].world, stop.pick) if stop.pick else (None, None)
        false_claims = [claim for claim in stop.claims if not holds(claim, sides)]
        return Staged(sessions, pick, filled(stop.say, sides), false_claims)


def _reveal(session: Session, stage: str) -> None:
    if not (story := session.shown().story):
        raise InputError("a stage needs a learning step. Give the stop a goto")
    labels = [each.label.replace("′", "'") for each in story.stages]
    if (stage := stage.replace("′", "'")) not in labels:
        raise unknown("stage", stage, labels)
    session.revealed = labels.index(stage) + 1
