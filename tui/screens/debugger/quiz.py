"""The quiz: the user works out each target and new value before the app shows them."""

from functools import partial
from typing import TYPE_CHECKING

from qtui.engine.checking.answers import mistakes_explaining
from qtui.engine.errors import InputError
from qtui.engine.options import Number
from qtui.tui import palette
from qtui.tui.explain.question import question
from qtui.tui.explain.stage import Stage, reason, working
from qtui.tui.numbers import decimals_for, number
from qtui.tui.session.session import Move, Session
from qtui.tui.text import Span
from qtui.tui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger


class Quiz:
    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._words = debugger, debugger.view.words
        if debugger.alone().run.settings.rule.further not in ("", "planning"):
            raise InputError("the quiz asks about one-step rules. Press o to choose one")
        self._right = self._asked = 0
        self._next_question()

    @property
    def name(self) -> str:
        return f"quiz {self._right}/{self._asked}"

    def press(self, key: str) -> bool:
        if key in ("space", "enter"):
            self._next_question()
        elif key in ("t", "escape"):
            self._debugger.mode = None
            self._debugger.act(lambda session: session.goto(session.timeline.position))
        return key in ("space", "enter", "t", "escape")

    def hints(self) -> list[tuple[str, str]]:
        return [("space", "next question"), ("]", "skip the episode"), ("t", "end the quiz")]

    def _next_question(self) -> None:
        def pose(session: Session) -> Move:
            yield from session.goto(session.run.steps + 1)
            if story := session.shown().story:
                session.revealed = len(story.stages) - 2
                session.remark(question(story))
            return None

        self._debugger.act(pose, then=partial(self._ask, []))

    def _ask(self, answers: list[float], unread: str = "") -> None:
        def submit(text: str) -> None:
            try:
                given = [*answers, Number().parse(text)]
            except InputError:
                return self._ask(answers, unread=text)
            return self._mark(*given) if answers else self._ask(given)

        label = "the target is "
        if answers:
            label = f"target {number(answers[0], 6)}; the new Q(s,a) is "
        advice = "that is not a number such as -4.35" if unread else "enter answers, escape skips"
        self._debugger.prompt = Prompt(label, submit, unread, advice=advice)

    def _mark(self, target: float, value: float) -> None:
        step, world = self._debugger.view.shown.step, self._debugger.view.world
        if not (step and step.updates):
            return
        update, target, value = step.updates[0], world.convert(target), world.convert(value)
        slack = 0.6 * 10.0 ** -min(decimals_for([update.target, update.q_after]), 12)
        misses = [
            f"{what} {self._words.value(typed)}"
            for what, typed, truth in (
                ("target", target, update.target),
                ("new value", value, update.q_after),
            )
            if not abs(typed - truth) <= slack  # which an overflowed value never is
        ]
        self._asked, self._right = self._asked + 1, self._right + (not misses)
        verdict = Stage("right", [working(Span("both numbers are right", palette.GOOD))])
        if misses:
            remarks = [working(Span(f"you gave {' and '.join(misses)}", palette.ALERT))]
            gamma = self._debugger.view.snapshot.settings.gamma
            causes = mistakes_explaining(step, target, value, slack, gamma)
            causes = causes or mistakes_explaining(step, target, None, slack, gamma)
            guesses = [cause.says for cause in causes]
            if value == target and abs(target - update.target) <= slack:
                guesses.insert(0, "the step size α is left out: Q moves only part of the way")
            remarks += [working(f"likely: {guess}") for guess in guesses[:1]]
            remarks += [reason(f"or: {guess}") for guess in guesses[1:3]]
            verdict = Stage("wrong", remarks)

        def reveal(session: Session) -> Move:
            yield from session.goto(session.timeline.position)
            session.remark([verdict])
            return None

        self._debugger.act(reveal)
