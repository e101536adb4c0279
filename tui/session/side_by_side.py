"""Moving one session, or two side by side, so that the two never drift apart by accident."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job, finish
from qtui.tui.session.session import Move, Session

LETTERS = "12"  # not A and B, which name states in some worlds


def in_each(sessions: list[Session], move: Callable[[Session], Move]) -> Move:
    said = []
    with _both_or_neither(sessions):
        for session in sessions:
            said.append((yield from move(session)))
    return _attributed(said)


def go_through(sessions: list[Session], places: Iterable[str]) -> Job[None]:
    """Go to each place in turn, as `:goto` does. One that is not reached is refused."""
    for place in places:
        if unreached := (yield from in_each(sessions, partial(Session.goto_named, place=place))):
            raise InputError(unreached)


def onward(sessions: list[Session], move: Callable[[Session], Move]) -> Move:
    """A move forward. A side that is ready to learn waits for one that is still probing."""
    return (yield from in_each(_probing(sessions) or sessions, move))


def advance(sessions: list[Session], steps: int) -> Move:
    """`onward` by so many steps. A breakpoint on either side stops both."""
    if len(sessions) > 1 and (probing := _probing(sessions)):
        sessions, steps = probing, min(steps, *(-side.timeline.position for side in probing))
    starts, said = [session.timeline.position for session in sessions], []
    with _both_or_neither(sessions):
        for session, start in zip(sessions, starts, strict=True):
            said.append((yield from session.advance(steps)))
            steps = session.timeline.position - start
        if sessions[0].timeline.position > starts[0] + steps:  # the second side stopped sooner
            said[0] = yield from sessions[0].goto(starts[0] + steps)
    return _attributed(said)


def _probing(sessions: list[Session]) -> list[Session]:
    return [session for session in sessions if session.timeline.position < 0]


def _attributed(said: list[str | None]) -> str | None:
    if len(set(said)) == 1:
        return said[0]
    sides = zip(LETTERS, said, strict=True)
    return "; ".join(f"run {side}: {text}" for side, text in sides if text)


@contextmanager
def _both_or_neither(sessions: list[Session]) -> Iterator[None]:
    """If the work is stopped or refused, a side that has already moved goes back."""
    starts = [session.timeline.position for session in sessions]
    try:
        yield
    except (GeneratorExit, InputError):
        for session, start in zip(sessions, starts, strict=True):
            if len(sessions) > 1 and session.timeline.position != start:
                finish(session.goto(start))
        raise
