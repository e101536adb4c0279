"""Lessons, whose captions show while every other key works as usual; and the quiz."""

from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.options import Number
from qtui.engine.runs.jobs import Job
from qtui.tui import palette
from qtui.tui.lessons import LESSONS
from qtui.tui.numbers import number
from qtui.tui.screens.debugger.viewing import Viewing
from qtui.tui.session.session import Session
from qtui.tui.session.setups import typed_path
from qtui.tui.session.view import Caption
from qtui.tui.text import Span

if TYPE_CHECKING:
    from qtui.tui.lessons.script import Lesson


class Teaching(Viewing):
    lesson: "Lesson"  # and its stop, for as long as there is a caption
    stop = 0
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

    def teach(self, lesson: "Lesson", index: int = 0) -> None:
        from qtui.tui.lessons.staging import Staged, staged

        ready: list[Staged] = []

        def staging() -> Job[list[Session]]:
            ready.append((yield from staged(lesson, index)))
            return ready[0].sessions

        def arrange() -> None:
            stop, options, (shown,) = lesson.stops[index], self.options, ready
            self.lesson, self.stop, self.workspace.has_unsaved_map = lesson, index, False
            text = list(map(Span, shown.caption, cycle(("", palette.STRONG))))
            if false := "; ".join(shown.false_claims):
                text.append(Span(f" Not so in this run: {false}.", palette.ALERT))
            options.caption = Caption((f"{index + 1} of {len(lesson.stops)}", lesson.title), text)
            options.layer, options.zoomed, options.focus = (
                None,
                bool(stop.zoom),
                stop.zoom or "grid",
            )
            options.pick(*shown.pick)
            if stop.layer:
                self.attempt(partial(self.action_layer, stop.layer))

        self.leave(lambda: self.replace(staging(), arrange))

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
