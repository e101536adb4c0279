"""The list of lessons, and a lesson on the screen. Under its captions, the usual keys work."""

from itertools import cycle
from time import monotonic

from qtui.tui import palette
from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.script import Lesson, load_lesson
from qtui.tui.lessons.staging import Prefetcher, Staged
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.moving import FRAME_SECONDS
from qtui.tui.screens.debugger.picker import Preview
from qtui.tui.screens.debugger.screen import Debugger, Mode
from qtui.tui.screens.debugger.viewing import show_layer
from qtui.tui.screens.keys import Hint, Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.run_options import opened
from qtui.tui.session.typed import typed_path
from qtui.tui.session.view import Caption, ViewOptions
from qtui.tui.text import Line, Part, Span, line, paragraph


class LessonPlayer(Mode):
    def __init__(self, debugger: Debugger, lesson: Lesson) -> None:
        super().__init__(debugger)
        self.lesson, self._stops, self._index = lesson, Prefetcher(lesson), 0

    def keymap(self) -> list[Key]:
        """A clicker sends PageDown and PageUp."""
        return [
            Key("enter pagedown", self._next, "next stop; so does pagedown"),
            Key("\\ pageup", self._previous, "previous stop; so does pageup"),
            Key("L", self.end, "leave the lesson"),
        ]

    def hints(self) -> list[Hint]:
        onward = ("enter", "more lessons" if self._is_at_last_stop else "next")
        back = [("\\", "previous")] if self._index else []
        if self.debugger.options.playing:
            return [onward, ("p", "pause"), ("L", "leave the lesson"), ("?", "help")]
        return [onward, *back, ("L", "leave the lesson"), *self.debugger.usual.hints()]

    def end(self) -> None:
        self._stops.close()
        self.debugger.lesson = self.debugger.options.caption = None

    async def show(self, index: int, *, still: bool = False) -> Staged:
        """Go to a stop. If `still`, one that would play is shown at its end."""
        debugger = self.debugger
        await debugger.confirm_leaving()
        stop = await debugger.app.runner.run(self._stops.take(index))
        if stop.seconds and not still:
            await debugger.app.runner.run(stop.shown_at(0))
        await debugger.replace(stop.sessions)
        if debugger.lesson and debugger.lesson is not self:
            debugger.lesson.end()
        debugger.lesson, self._index = self, index
        self._stops.prepare_around(index)
        self._arrange(stop)
        if stop.seconds and not still:
            await self._play(stop)
        return stop

    @property
    def _is_at_last_stop(self) -> bool:
        return self._index + 1 == len(self.lesson.stops)

    async def _next(self) -> None:
        if self._is_at_last_stop:
            self.end()
            await learn(self.debugger)
        else:
            await self.show(self._index + 1)

    async def _previous(self) -> None:
        await self.show(max(0, self._index - 1))

    def _arrange(self, staged: Staged) -> None:
        lesson, stop, options = self.lesson, self.lesson.stops[self._index], self.debugger.options
        self.debugger.workspace.has_unsaved_map = False
        text = list(map(Span, staged.caption, cycle(("", palette.STRONG))))
        if false := "; ".join(staged.false_claims):
            text.append(Span(f" Not so in this run: {false}.", palette.ALERT))
        options.caption = Caption((f"{self._index + 1} of {len(lesson.stops)}", lesson.title), text)
        options.layer, options.zoomed, options.focus = None, bool(stop.zoom), stop.zoom or "grid"
        options.pick(*staged.pick)
        if stop.layer:
            with self.debugger.refusals_shown():
                show_layer(self.debugger, stop.layer)

    async def _play(self, stop: Staged) -> None:
        """It keeps to the clock, so a slow link sees fewer frames."""
        debugger, options = self.debugger, self.debugger.options
        began, share, layer = monotonic(), 0.0, options.layer
        debugger.pace, debugger.stops_at_any_key = "playing", False
        async with debugger.app.runner.working(playing=True):
            while share < 1:
                await debugger.app.runner.rest(FRAME_SECONDS)
                share = min(1.0, (monotonic() - began) / stop.seconds)
                await debugger.move(stop.shown_at(share))
                options.layer = options.layer or layer  # a new phase clears it


async def learn(debugger: Debugger, name: str = "") -> None:
    """With no name, the user chooses a lesson from the list."""
    if name:
        await teach(debugger, load_lesson(str(typed_path(name))))
    else:
        await teach(debugger, await debugger.open(Lessons(debugger.options)))


async def teach(debugger: Debugger, lesson: Lesson) -> None:
    await LessonPlayer(debugger, lesson).show(0)


class Lessons(QtuiScreen[Lesson]):
    def __init__(self, options: ViewOptions) -> None:
        super().__init__(options)
        self._lessons, self._preview = list(map(load_lesson, LESSONS)), Preview(options)
        self._menu = Menu(options, "Lessons", self._rows, on_move=self._follow_cursor)
        about = Drawn(options, "about", self._about, "About", self._length)
        self.content = [self._menu, about, self._preview]

    def keymap(self) -> list[Key]:
        return [
            Key("enter space", lambda: self.close(self._chosen), "begin"),
            *self._menu.keymap(),
            Key("q escape l", self.close, "close"),
        ]

    def on_mount(self) -> None:
        self._follow_cursor()

    @property
    def _chosen(self) -> Lesson:
        return self._lessons[self._menu.cursor]

    def _follow_cursor(self) -> None:
        first = self._chosen.stops[0].open or ""
        self.attempt(lambda: self._preview.show(self.app.runner, lambda: opened(first)))

    def _rows(self, width: int) -> list[Line]:
        return [line(f"{n}  {lesson.title}") for n, lesson in enumerate(self._lessons, 1)]

    def _length(self) -> list[Part]:
        return [f"{len(self._chosen.stops)} stops"]

    def _about(self, width: int, height: int) -> list[Line]:
        return paragraph(width, self._chosen.summary)
