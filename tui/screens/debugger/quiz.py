"""The quiz: it takes a step, and asks for its target and its new value before it shows them."""

from contextlib import suppress

from qtui.engine.errors import InputError
from qtui.engine.options import Number
from qtui.tui.numbers import number
from qtui.tui.screens.debugger.screen import Debugger, Mode
from qtui.tui.screens.keys import Hint, Key, hints_of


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
        from qtui.tui.session.quiz import mark, pose

        await self.debugger.move_each(pose)
        target = await self._answer("the target is ")
        value = await self._answer(f"target {number(target, 6)}; the new Q(s,a) is ")
        await self.debugger.move_each(lambda session: mark(session, target, value, self._score))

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
