"""The quiz: it takes a step, and asks for its target and its new value before it shows them."""

from contextlib import suppress

from qtui.engine.checking.answers import mistakes_explaining
from qtui.engine.errors import InputError
from qtui.engine.options import Number
from qtui.tui import palette
from qtui.tui.explain.stage import Stage, reason, working
from qtui.tui.explain.step import question
from qtui.tui.numbers import decimals_for, number
from qtui.tui.screens.debugger.screen import Debugger, Mode
from qtui.tui.screens.keys import Hint, Key, hints_of
from qtui.tui.session.session import Move, Session
from qtui.tui.text import Span


class Quiz(Mode):
    def __init__(self, debugger: Debugger) -> None:
        super().__init__(debugger)
        self._score: list[bool] = []

    def keymap(self) -> list[Key]:
        return [
            Key("space enter", self.ask, "next question"),
            Key("t escape", self._leave, "end the quiz"),
        ]

    def hints(self) -> list[Hint]:
        ask, leave = hints_of(self.keymap())
        return [ask, ("]", "skip the episode"), leave, ("?", "help")]

    def status(self) -> str:
        return f"quiz {sum(self._score)}/{len(self._score)}"

    async def ask(self) -> None:
        await self.debugger.move_each(_pose)
        target = await self._answer("the target is ")
        value = await self._answer(f"target {number(target, 6)}; the new Q(s,a) is ")
        await self.debugger.move_each(lambda session: _mark(session, target, value, self._score))

    async def _answer(self, question: str) -> float:
        text, advice = "", "enter answers, escape skips"
        while True:
            text = await self.debugger.prompt(question, text, advice=advice)
            with suppress(InputError):
                return Number().parse(text)
            advice = "that is not a number such as -4.35"

    async def _leave(self) -> None:
        self.end()
        await self.debugger.move_each(lambda session: session.goto(session.timeline.position))


async def begin(debugger: Debugger) -> None:
    if not debugger.workspace.alone().run.settings.rule.one_step:
        raise InputError("the quiz asks about one-step rules. Press o to choose one")
    debugger.mode = quiz = Quiz(debugger)
    await quiz.ask()


def _pose(session: Session) -> Move:
    """Take a step, and hide its target and its update."""
    yield from session.goto(session.run.steps + 1)
    if story := session.shown().story:
        session.revealed = len(story.stages) - 2
        session.remark(question(story))
    return None


def _mark(session: Session, target: float, value: float, score: list[bool]) -> Move:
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
