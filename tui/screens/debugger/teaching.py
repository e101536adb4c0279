"""Lessons, whose captions show while every other key works as usual; and the quiz."""

import shlex
from functools import partial
from itertools import cycle
from time import monotonic
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.options import Number
from qtui.engine.runs.jobs import Job, Progress
from qtui.tui import palette
from qtui.tui.lessons import LESSONS
from qtui.tui.numbers import number
from qtui.tui.screens.debugger.viewing import Viewing
from qtui.tui.session.player import FRAME_SECONDS
from qtui.tui.session.runner import Turn
from qtui.tui.session.session import Move, Session
from qtui.tui.session.typed import typed_path
from qtui.tui.session.view import Caption
from qtui.tui.text import Span

if TYPE_CHECKING:
    from qtui.tui.lessons.ahead import StopsAhead
    from qtui.tui.lessons.script import Lesson
    from qtui.tui.lessons.staging import Staged


class Teaching(Viewing):
    lesson: "Lesson"  # and its stop, for as long as there is a caption
    stop = 0
    staged: "Staged"
    plays_a_stop = False
    _ahead: "StopsAhead | None" = None
    score: list[bool]  # of the quiz

    def action_learn(self, name: str = "") -> None:
        from qtui.tui.lessons.script import load_lesson
        from qtui.tui.screens.lessons import Lessons

        if name:
            self.teach(load_lesson(str(typed_path(name))))
        else:
            self.open(Lessons(self.options, list(map(load_lesson, LESSONS))), self.teach)

    def action_next_stop(self) -> None:
        if self.stop + 1 < len(self.lesson.stops):
            self.teach(self.lesson, self.stop + 1)
        else:
            self.action_leave_lesson()
            self.action_learn()

    def action_previous_stop(self) -> None:
        self.teach(self.lesson, max(0, self.stop - 1))

    def action_leave_lesson(self) -> None:
        self.options.caption = None
        self._stop_preparing()

    def on_unmount(self) -> None:
        self._stop_preparing()

    def action_stop(self, name: str) -> None:
        """Add what is on the screen to a lesson's file."""
        from qtui.tui.lessons.appending import append_stop

        path = typed_path(name, ".toml")

        def appending(caption: str) -> Move:
            yield Progress("saving")
            number = append_stop(path, self.workspace.sessions, self.options, caption)
            return f"stop {number} of {path} is written; qtui learn {shlex.quote(str(path))}"

        advice = "a fact in braces is filled in: {target}"
        self.prompt("its caption: ", lambda text: self.make(appending(text)), advice=advice)

    def teach(self, lesson: "Lesson", index: int = 0, *, still: bool = False) -> None:
        """Show a stop. If `still`, one that would play is shown at its end."""
        from qtui.tui.lessons.ahead import StopsAhead

        if not (self._ahead and self._ahead.lesson is lesson):
            self._stop_preparing()
        ahead = self._ahead = self._ahead or StopsAhead(lesson)
        ready: list[Staged] = []

        def staging() -> Job[list[Session]]:
            ready.append((yield from ahead.take(index)))
            if ready[0].seconds and not still:
                yield from ready[0].shown_at(0)
            return ready[0].sessions

        def begin() -> None:
            self.lesson, self.stop, self.staged = lesson, index, ready[0]
            self._arrange()
            ahead.prepare_around(index)
            if self.staged.seconds and not still:
                self.app.runner.start(self._play_stop, playing=True)

        self.leave(lambda: self.replace(staging(), begin))

    def _arrange(self) -> None:
        lesson, stop, options = self.lesson, self.lesson.stops[self.stop], self.options
        self.workspace.has_unsaved_map = False
        text = list(map(Span, self.staged.caption, cycle(("", palette.STRONG))))
        if false := "; ".join(self.staged.false_claims):
            text.append(Span(f" Not so in this run: {false}.", palette.ALERT))
        options.caption = Caption((f"{self.stop + 1} of {len(lesson.stops)}", lesson.title), text)
        options.layer, options.zoomed, options.focus = None, bool(stop.zoom), stop.zoom or "grid"
        options.pick(*self.staged.pick)
        if stop.layer:
            self.attempt(partial(self.action_layer, stop.layer))

    async def _play_stop(self, turn: Turn) -> None:
        """It keeps to the clock, so a slow link sees fewer frames."""
        staged, began, share = self.staged, monotonic(), 0.0
        layer, self.plays_a_stop = self.options.layer, True
        try:
            while share < 1:
                await turn.rest(FRAME_SECONDS)
                share = min(1.0, (monotonic() - began) / staged.seconds)
                await self.perform(turn, staged.shown_at(share))
                self.options.layer = self.options.layer or layer  # a new phase clears it
        finally:
            self.plays_a_stop = False

    def _stop_preparing(self) -> None:
        if self._ahead:
            self._ahead.close()
        self._ahead = None

    def action_quiz(self) -> None:
        if not self.workspace.alone().run.settings.rule.one_step:
            raise InputError("the quiz asks about one-step rules. Press o to choose one")
        self.mode, self.score = "quiz", []
        self.action_next_question()

    def action_next_question(self) -> None:
        from qtui.tui.session.quiz import pose

        self.act(pose, then=partial(self._ask_for_answer, []))

    def action_end_quiz(self) -> None:
        self.mode = ""
        self.act(lambda session: session.goto(session.timeline.position))

    def _ask_for_answer(self, answers: list[float], unread: str = "") -> None:
        from qtui.tui.session.quiz import mark

        def submit(text: str) -> None:
            try:
                given = Number().parse(text)
            except InputError:
                return self._ask_for_answer(answers, unread=text)
            if not answers:
                return self._ask_for_answer([given])
            return self.act(lambda session: mark(session, answers[0], given, self.score))

        label = (
            f"target {number(answers[0], 6)}; the new Q(s,a) is " if answers else "the target is "
        )
        advice = "that is not a number such as -4.35" if unread else "enter answers, escape skips"
        self.prompt(label, submit, unread, advice=advice)
