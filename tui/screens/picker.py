"""A form for a new run, beside a preview of its world. It returns the run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Select

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.run import Run
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.foot import Hint
from qtui.tui.session.choices import Choices
from qtui.tui.session.session import Session
from qtui.tui.session.typed import files_here
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Part, Span, paragraph

FILES = {
    "world": (".toml", ".txt", ".csv"),
    "init": (".npy", ".csv"),
    "algo": (".py",),
    "explore": (".py",),
}


class Picked(NamedTuple):
    run: Run
    is_beside: bool  # the present run, and not in its place


class NumberInput(Input):
    def check_consume_key(self, key: str, character: str | None) -> bool:
        return bool(character) and str(character) in "0123456789.,+-e"


class Preview(GridPane):
    TITLE, TAKES_FOCUS = "World", False

    def details(self) -> list[Part]:
        states, actions = self.view.world.state_count, self.view.world.shape[1]
        return [self.view.world.name, f"{states:,} states", f"{actions:,} actions"]


class Picker(QtuiScreen[Picked]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "start this run", priority=True),
        Binding("down,j,tab", "move(1)", "choose and change", key_display="arrows", priority=True),
        Binding("up,k,shift+tab", "move(-1)", show=False, priority=True),
        Binding("right,l", "turn(1)", show=False, priority=True),
        Binding("left,h", "turn(-1)", show=False, priority=True),
        Binding("=", "type", "type a value", priority=True),
        Binding("s", "start(True)", "side by side", priority=True),
        Binding("q,escape,o", "close", "cancel", priority=True),
    ]

    def __init__(self, options: ViewOptions, choices: Choices, present_world: World) -> None:
        super().__init__(options)
        self._choices, self._present_world = choices, present_world
        self._form = VerticalScroll(id="form", classes="titled", can_focus=False)
        self._form.border_title = " New run "
        self._preview = Vertical(id="preview")
        self._previewed: object = None
        self._fields: dict[str, Input | Select[str]] = {}
        self._shown: dict[str, str] = {}  # in each field, before any typing
        self._shape: object = None  # of the form, when its fields were made

    def content(self) -> ComposeResult:
        buttons = (
            Button(label, action=f"screen.{action}", compact=True)
            for label, action in (
                ("Start", "start(False)"),
                ("Side by side", "start(True)"),
                ("Cancel", "close"),
            )
        )
        about = Drawn(self.options, "about", self._about)
        yield Horizontal(
            Vertical(self._form, Horizontal(*buttons, id="buttons"), id="left"),
            Vertical(self._preview, about),
        )

    async def on_mount(self) -> None:
        for button in self.query(Button):
            button.can_focus, button.active_effect_duration = False, 0
        await self._follow_choices()

    def draw(self) -> None:
        for name, field in self._fields.items():
            for label in field.siblings:
                label.set_class(name == self._chosen, "-chosen")
        super().draw()

    def hints(self) -> list[Hint]:
        return super().hints() or [("enter", "choose"), ("escape", "close the list")]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """An open list has the keys to itself."""
        return not any(getattr(field, "expanded", False) for field in self._fields.values())

    def action_move(self, by: int) -> None:
        self._take_typing()
        names = list(self._fields)
        self._fields[names[(names.index(self._chosen) + by) % len(names)]].focus()

    def action_turn(self, by: int) -> None:
        self._take_typing()
        self._choices.turn(self._chosen, by)
        self.call_later(self._follow_choices)

    def action_type(self) -> None:
        name = self._chosen
        offers = [*self._choices.names(name), *files_here(*FILES.get(name, ()))]
        label = f"{self._choices.label(name)} = "
        self.prompt(label, partial(self._set, name), offers=lambda words: offers)

    def action_enter(self) -> None:
        if not self._take_typing():
            self.action_start(is_beside=False)

    def action_start(self, is_beside: bool) -> None:
        self._take_typing()
        world, settings = self._choices.world, self._choices.settings
        if is_beside and world is not self._present_world:
            raise InputError("side by side needs one world. Change only the settings")

        def opening() -> Job[Picked]:
            yield Progress("opening")
            return Picked(Run(world, settings), is_beside)

        self.do(opening(), self.dismiss)

    def on_select_changed(self, event: Select.Changed) -> None:
        name = event.select.id or ""
        if name in self._fields and event.select.value != self._choices.text(name):
            self.attempt(partial(self._set, name, str(event.value), is_listed=True))

    def on_input_blurred(self) -> None:
        self.attempt(self._take_typing)

    @property
    def _chosen(self) -> str:
        return next((n for n, field in self._fields.items() if field.has_focus_within), "world")

    def _take_typing(self) -> bool:
        for name, field in self._fields.items():
            if isinstance(field, Input) and field.value != self._shown.get(name, field.value):
                self._shown[name] = field.value
                self._set(name, field.value)
                return True
        return False

    def _set(self, name: str, text: str, is_listed: bool = False) -> None:
        try:
            (self._choices.choose if is_listed else self._choices.set)(name, text)
        finally:
            self.call_later(self._follow_choices)

    async def _follow_choices(self) -> None:
        choices, chosen = self._choices, self._chosen
        shape = {name: choices.names(name) for name in (*choices.of_world, *choices.of_learning)}
        if shape != self._shape:
            self._shape, self._fields, self._shown = shape, {}, {}
            await self._form.remove_children()
            await self._form.mount_all(list(self._rows(shape)))
        for name, field in self._fields.items():
            field.value = self._shown[name] = choices.text(name)
        field = self._fields.get(chosen, self._fields["world"])
        self.set_focus(field)
        if isinstance(field, Input):
            field.select_all()
        if (start := (choices.world, choices.text("init"))) != self._previewed:
            self._previewed = start
            self.attempt(self._show_preview)
        self.app.redraw()

    def _show_preview(self) -> None:
        shown = Session(Run(self._choices.world, self._choices.settings)).shown()
        options = replace(self.options, layer=None, picked=None, crowded=False)
        self.call_later(self._preview.remove_children)
        self.call_later(self._preview.mount, Preview(RunView(shown, options)))

    def _rows(self, shape: dict[str, list[str]]) -> Iterator[Widget]:
        for name, names in shape.items():
            text = self._choices.text(name)
            if names:
                listed = [(self.text(each), each) for each in names]
                self._fields[name] = Select(
                    listed, value=text, allow_blank=False, compact=True, id=name
                )
            else:
                self._fields[name] = field = NumberInput(text, compact=True, id=name)
                field.cursor_blink = False
            label = Label(self._choices.label(name))
            yield Horizontal(label, self._fields[name], classes="first" if name == "algo" else "")

    def _about(self, width: int, height: int) -> list[Line]:
        name = self._chosen
        advice = "Space lists the choices." if self._choices.names(name) else "Type a number."
        advice += " For a file of your own, press =." if name in FILES else ""
        meaning = paragraph(width, self._choices.meaning(name))
        return [*meaning, *paragraph(width, Span(advice, palette.FAINT))]
