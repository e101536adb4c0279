"""Choosing the world, the rule, the exploration and their numbers for a new run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.options import Count, Name, Option, options_of
from qtui.engine.runs.run import Run
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import apply_options
from qtui.engine.worlds.load import BUILT_IN, load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.tui import palette
from qtui.tui.screens.debugger import runs
from qtui.tui.session.setups import methods_in
from qtui.tui.text import Line, Span, fitted, line, paragraph
from qtui.tui.widgets.keys import Key
from qtui.tui.widgets.menu import Menu, cursor_keys
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

# What left and right step through.
_SHARES = (0, 0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 1)
_SIZES = (0, *(float(f"{digit}e{power}") for power in range(-3, 8) for digit in (1, 2, 5)))
_OPTIONS = {**options_of(Settings), "slip": options_of(WorldOptions)["slip"]}


class Picker(Page):
    KEYS = (
        *cursor_keys(lambda page, by: page.menu.move(by)),
        Key("enter", "start this run", lambda page: page.start()),
        Key("arrows", "choose and change", lambda page: None),
        Key("left h", "", lambda page: page.turn(-1)),
        Key("right l space", "", lambda page: page.turn(1)),
        Key("=", "type a value", lambda page: page.type_value("")),
        Key("s", "side by side", lambda page: page.start_beside()),
        Key("q escape o", "cancel", Page.close),
    )

    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._world = debugger, debugger.view.world
        self._given = runs.present_options(debugger)
        self.menu = Menu("New run", self._rows, lambda: self.turn(1), ending=self._about)
        super().__init__({"menu": self.menu})

    def start(self) -> None:
        world, settings = self._world, self._settings
        same_map = world.name == self._debugger.view.world.name
        runs.start(self._debugger, lambda: [Run(world, settings)], same_map=same_map)

    def start_beside(self) -> None:
        if self._world is not self._debugger.view.world:
            raise InputError("side by side needs one world. Change only the settings")
        names = [name for name in self._names() if name in options_of(Settings)]
        runs.beside(self._debugger, {name: self._value(name) for name in names})

    def turn(self, by: int) -> None:
        name = self._name
        value, ladder = self._value(name), self._ladder(name)
        if name == "seed":
            self._set(max(0, self._settings.seed + by))
        elif value in ladder and isinstance(ladder[0], str):
            self._set(ladder[(ladder.index(value) + by) % len(ladder)])
        elif isinstance(ladder[0], str):
            self._set(ladder[0])
        else:
            onward = [rung for rung in ladder[::by] if (rung - value) * by > 0]  # type: ignore[operator]
            self._set(onward[0] if onward else value)

    def type_value(self, start: str) -> None:
        names = [rung for rung in self._ladder(self._name) if isinstance(rung, str)]
        self.prompt = Prompt(
            f"{_label(self._name)} = ", self._set, start, complete=lambda words: names
        )

    def on_other_key(self, key: str) -> None:
        if key in "0123456789.-":
            self.type_value(key)

    @property
    def _settings(self) -> Settings:
        return settings_for(self._world, self._given, strict=False)

    @property
    def _name(self) -> str:
        return self._names()[self.menu.index]

    def _names(self) -> list[str]:
        settings, grid = self._settings, self._world.definition and self._world.definition.grid
        used = [name for name in options_of(Settings) if not settings.why_ignored(name)]
        return ["world", *used, "slip"] if grid and not grid.unreliable else ["world", *used]

    def _value(self, name: str) -> object:
        if name == "slip" and self._world.definition and self._world.definition.grid:
            return self._world.definition.grid.slip
        return self._world.name if name == "world" else getattr(self._settings, name)

    def _ladder(self, name: str) -> Sequence[object]:
        if name == "world":
            return list(BUILT_IN)
        if name == "init":
            flat = [0.0, 200.0] if self._world.costs else [0.0]
            own = [] if self._world.initial_q is None else ["world"]
            return ["boundaries", "probed", *flat, *own]
        kind = _OPTIONS[name].kind
        if isinstance(kind, Name):
            return list(kind.names)
        rungs = _SHARES if getattr(kind, "high", None) == 1 else _SIZES
        return [
            int(r) if isinstance(kind, Count) else r for r in rungs if _accepts(_OPTIONS[name], r)
        ]

    def _set(self, value: object) -> None:
        """Nothing changes unless all of it holds together."""
        name, world, given = self._name, self._world, self._given
        if name == "world":
            world, given = load_world(str(value)), methods_in(given)
            given.pop("init", None)  # each world has its own start and numbers
        elif name == "slip" and world.definition:
            world = build_world(world.name, apply_options(world.definition, slip=value))
        else:
            given = given | {name: value}
        try:
            settings_for(world, given, strict=False)
        except InputError:
            if name not in ("algo", "explore"):
                raise
            given = {
                key: v for key, v in given.items() if key == name or key not in ("algo", "explore")
            }
        settings_for(world, given, strict=False)
        self._world, self._given = world, given
        self.menu.index = self._names().index(name)

    def _rows(self, width: int) -> list[Line]:
        rows = []
        for name in self._names():
            style = palette.UPDATED if name in self._given else palette.STRONG
            value = Span(fitted(_shown(self._value(name)), 16), style)
            rows.append(line(f"{_label(name):16}", value, Span(self._meaning(name), palette.FAINT)))
        return rows

    def _about(self, width: int) -> list[Line]:
        """The chosen row's meaning in full, since the row may cut it short, and its choices."""
        ladder = self._ladder(self._name)
        choices = "To change α, γ or ε without starting again, use :set in the debugger."
        if isinstance(ladder[0], str):
            choices = ", ".join(map(_shown, ladder))
        meaning = paragraph(width, self.app.ascii_only, self._meaning(self._name))
        return [[], *meaning, *paragraph(width, self.app.ascii_only, Span(choices, palette.FAINT))]

    def _meaning(self, name: str) -> str:
        return self._world.summary if name == "world" else _OPTIONS[name].help


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _label(name: str) -> str:
    return _OPTIONS[name].flag[2:] if name in _OPTIONS else name


def _accepts(option: Option, value: float) -> bool:
    try:
        option.parse(value)
    except InputError:
        return False
    return True
