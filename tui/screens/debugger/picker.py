"""A form for a new run, beside a preview of its world."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual import events

from qtui.engine.errors import InputError
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import Named
from qtui.tui import palette
from qtui.tui.numbers import counted
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.lines import Drawn, Lines
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.opening import put_beside
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Findable, Key, run_action
from qtui.tui.screens.menu import Menu
from qtui.tui.session.choices import Choices
from qtui.tui.session.runner import JobRunner
from qtui.tui.session.session import Session
from qtui.tui.session.typed import files_here
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Part, Span, columns, paragraph

FILES = {
    "world": (".toml", ".txt", ".csv"),
    "init": (".npy", ".csv"),
    "algo": (".py",),
    "explore": (".py",),
}


async def new_run(debugger: Debugger) -> None:
    await debugger.open(Picker(debugger))


class Picker(QtuiScreen[None]):
    """It stays open if the run is refused, so that the choices can be mended."""

    def __init__(self, debugger: Debugger) -> None:
        super().__init__(debugger.options)
        self._debugger, self._present = debugger, debugger.workspace.first
        self._choices = Choices(self._present.world, self._present.settings)
        self._form = Menu(self.options, "New run", self._rows, second_click="space")
        self._preview = Preview(self.options)
        self._previewed: object = None
        about = Drawn(self.options, "about", self._about, "About", self._flag)
        self.content = [self._form, self._preview, about]

    def keymap(self) -> list[Key]:
        return [
            Key("enter", self._start, "start this run"),
            *self._form.keymap("choose and change"),
            Key("right", lambda: self._choices.turn(self._chosen, 1)),
            Key("left", lambda: self._choices.turn(self._chosen, -1)),
            Key("s", self._put_beside, "side by side"),
            Key("space", self._list, "list"),
            Key("=", self._type, "type a value"),
            *(Key(digit, partial(self._type, digit)) for digit in "0123456789.-"),
            Key("q escape o", self.close, "close"),
        ]

    def on_mount(self) -> None:
        self.attempt(self._follow_choices)

    async def press(self, event: events.Key) -> None:
        await run_action(super().press, event)
        await self._follow_choices()

    @property
    def _chosen(self) -> str:
        return self._choices.fields[self._form.cursor]

    async def _start(self) -> None:
        same_map = self._choices.world.name == self._present.world.name
        await self._debugger.start(self._choices.timeline, same_map=same_map)
        self.close()

    async def _put_beside(self) -> None:
        if self._choices.world is not self._present.world:
            raise InputError("side by side needs one world. Change only the settings")
        await put_beside(self._debugger, self._choices.timeline)
        self.close()

    async def _list(self) -> None:
        choices, name = self._choices, self._chosen
        things = [
            Findable(choices.in_words(name, text), text, partial(choices.choose, name, text))
            for text in choices.names(name)
        ]
        await (self.choose(choices.label(name), things) if things else self._type())

    async def _type(self, begun: str = "") -> None:
        choices, name = self._choices, self._chosen
        offers = [*choices.names(name), *files_here(*FILES.get(name, ()))]
        text = await self.prompt(f"{choices.label(name)} = ", begun, offers=lambda words: offers)
        choices.set(name, Named(text))

    async def _follow_choices(self) -> None:
        self._form.scroll(0)  # the form may have fewer rows now
        plans = bool(self._choices.settings.planner)
        if (start := (self._choices.world, self._choices.text("init"), plans)) != self._previewed:
            self._previewed = start
            await self._preview.show(self.app.runner, self._choices.timeline)

    def _rows(self, width: int) -> list[Line]:
        choices = self._choices
        rows = ((choices.label(n), choices.in_words(n, choices.text(n))) for n in choices.fields)
        return columns(((label, Span(value, palette.STRONG)) for label, value in rows), "<<")

    def _flag(self) -> list[Part]:
        """How the command line makes the same choice."""
        return [self._choices.label(self._chosen), self._choices.as_typed(self._chosen)]

    def _about(self, width: int, height: int) -> list[Line]:
        name = self._chosen
        advice = "Space lists the choices." if self._choices.names(name) else "Type a number."
        advice += " For a file of your own, press =." if name in FILES else ""
        meaning = paragraph(width, self._choices.meaning(name))
        return [*meaning, *paragraph(width, Span(advice, palette.FAINT))]


class Preview(Lines):
    """A picture of a run that has not begun."""

    TITLE = "World"

    def __init__(self, options: ViewOptions) -> None:
        super().__init__(options, "preview")
        self._grid: GridPane | None = None

    async def show(self, runner: JobRunner, make: Callable[[], Timeline]) -> None:
        options = replace(self.options, layer=None, picked=None, crowded=False)
        shown = await runner.call(lambda: Session(make()).shown())
        self._grid = GridPane(RunView(shown, options))

    def body(self, width: int, height: int) -> list[Line]:
        if not self._grid:
            return []
        world = self._grid.view.world
        size = counted(world.state_count, "state"), counted(world.shape[1], "action")
        self.about = [world.name, *size]
        return self._grid.body(width, height)
