"""The quiz: the user works out each target and new value before the app shows them."""

from qtui.engine.checking.answers import mistakes_explaining
from qtui.tui import palette
from qtui.tui.explain.question import question
from qtui.tui.explain.stage import Stage, reason, working
from qtui.tui.numbers import decimals_for
from qtui.tui.session.session import Move, Session
from qtui.tui.text import Span


def pose(session: Session) -> Move:
    """Take a step, and hide its target and its update."""
    yield from session.goto(session.run.steps + 1)
    if story := session.shown().story:
        session.revealed = len(story.stages) - 2
        session.remark(question(story))
    return None


def mark(session: Session, target: float, value: float, score: list[bool]) -> Move:
    """Reveal the step with a verdict on the answers, and add that to the score."""
    yield from session.goto(session.timeline.position)
    shown, words = session.shown(), session.words
    if not ((step := shown.step) and step.updates):
        return None
    update, target, value = step.updates[0], words.world.convert(target), words.world.convert(value)
    slack = 0.6 * 10.0 ** -min(decimals_for([update.target, update.q_after]), 12)
    answers = ("target", target, update.target), ("new value", value, update.q_after)
    misses = [
        f"{what} {words.value(typed)}"
        for what, typed, truth in answers
        if not abs(typed - truth) <= slack  # which an overflowed value never is
    ]
    verdict = Stage("right", [working(Span("both numbers are right", palette.GOOD))])
    if misses:
        remarks = [working(Span(f"you gave {' and '.join(misses)}", palette.ALERT))]
        gamma = shown.snapshot.settings.gamma
        causes = mistakes_explaining(step, target, value, slack, gamma)
        causes = causes or mistakes_explaining(step, target, None, slack, gamma)
        guesses = [cause.says for cause in causes]
        if value == target and abs(target - update.target) <= slack:
            guesses.insert(0, "the step size α is left out: Q moves only part of the way")
        remarks += [working(f"likely: {guess}") for guess in guesses[:1]]
        remarks += [reason(f"or: {guess}") for guess in guesses[1:3]]
        verdict = Stage("wrong", remarks)
    score.append(not misses)
    session.remark([verdict])
    return None
