"""The map editor. It edits the map that it is given, and returns its world and how to go on."""

import shlex
from pathlib import Path
from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from qtui.engine.errors import InputError, located
from qtui.engine.files import writing
from qtui.engine.options import Number
from qtui.engine.outputs import Output
from qtui.engine.worlds import layout
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.engine.worlds.options import GRID_OPTIONS, WorldOptions
from qtui.engine.worlds.toml_files import to_toml
from qtui.engine.worlds.validate import StateError
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.bare_map import bare_map
from qtui.tui.drawing.tiles import TilePicture
from qtui.tui.numbers import number
from qtui.tui.panes.lines import Lines
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.foot import hint_line
from qtui.tui.session.edited_map import EditedMap
from qtui.tui.session.typed import option_words, split, typed_options, typed_path
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part, Span, flowed

How = Literal["afresh", "keeping Q", "in mid-run"]
MAP = Output("map", (".toml",), replaceable=False)
BRUSHES = {
    "w,#": ("wall", layout.WALL),
    "f,.,backspace,delete": ("floor", layout.FLOOR),
    "s": ("start", layout.START),
    "g": ("goal", layout.GOAL),
    "h": ("hole", layout.HOLE),
    "c": ("cliff", layout.CLIFF),
}
RESIZES = {"]": (0, 1), "[": (0, -1), "}": (1, 0), "{": (-1, 0)}
TOOLS = [
    ("space", "or the mouse paints"),
    ("r", "cell reward"),
    ("=", "slip and rewards"),
    ("[ ] { }", "size"),
]


class MapPane(Lines):
    TITLE = "Edit"

    def __init__(self, options: ViewOptions, edited: EditedMap) -> None:
        super().__init__(options, "map")
        self.edited, self.brush = edited, layout.WALL
        self._picture: TilePicture | None = None

    def click(self, x: int, y: int) -> None:
        if self._picture and (state := self._picture.state_at(x, y)) is not None:
            self.edited.point_at(state)
            self.edited.put(self.brush)

    def details(self) -> list[Part]:
        edited = self.edited
        paid = " or ".join(map(number, edited.grid.step_rewards))
        return [
            edited.name,
            "{}×{}".format(*edited.layout.shape),
            f"slip {number(edited.grid.slip)}",
            f"a move {'costs' if edited.definition.costs else 'pays'} {paid}",
        ]

    def body(self, width: int, height: int) -> list[Line]:
        brushes = (
            [Span(f"{keys[0]} ", palette.KEY), Span(name, palette.PICKED * (symbol == self.brush))]
            for keys, (name, symbol) in BRUSHES.items()
        )
        tools = flowed([*brushes, *(hint_line([tool]) for tool in TOOLS)], width)[: height // 3]
        edited, size = self.edited, (width, height - len(tools))
        self._picture = bare_map(
            edited.layout,
            size,
            self.options.display,
            costs=edited.definition.costs,
            cursor=edited.cursor,
            previous=self._picture,
        )
        return [*(self._picture.lines() + [[]] * height)[: size[1]], *tools]


class Editor(QtuiScreen[tuple[World, How]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start('afresh')", "run it afresh"),
        Binding("k", "start('keeping Q')", "keeping Q"),
        Binding("m", "start('in mid-run')", "change it mid-run"),
        Binding("u", "undo", "undo"),
        Binding("S", "save", "save"),
        *(Binding(key, f"move{by}", show=False) for key, by in DIRECTIONS.items()),
        *(
            Binding(k, f"put('{s}')", f"put a {name}", show=False)
            for k, (name, s) in BRUSHES.items()
        ),
        *(Binding(key, f"resize{by}", show=False) for key, by in RESIZES.items()),
        Binding("space", "put", show=False),
        Binding("r", "reward", "set this cell's reward", show=False),
        Binding("=,:", "set", "set the slip and the rewards", show=False),
        Binding("q,escape", "leave", "close"),
    ]

    def __init__(self, options: ViewOptions, edited: EditedMap) -> None:
        super().__init__(options)
        self._edited, self._map = edited, MapPane(options, edited)

    def content(self) -> ComposeResult:
        yield self._map

    def action_move(self, down: int, right: int) -> None:
        self._edited.point_at(self._edited.layout.neighbour(self._edited.cursor, down, right))

    def action_put(self, symbol: str = "") -> None:
        self._map.brush = symbol or self._map.brush
        self._edited.put(self._map.brush)

    def action_resize(self, rows: int, columns: int) -> None:
        self._edited.resize(rows, columns)

    def action_undo(self) -> None:
        self._edited.undo()

    def action_start(self, how: How) -> None:
        world = self._world()
        self.dismiss((self._edited.as_successor() if how == "in mid-run" else world, how))

    def action_leave(self) -> None:
        if self._edited.is_changed:
            self.ask("Throw the edits away?", self.action_close)
        else:
            self.action_close()

    def action_reward(self) -> None:
        def submit(text: str) -> None:
            with located("the reward"):
                self._edited.set_cell_reward(Number().parse(text) if text else None)

        noun = "cost of" if self._edited.definition.costs else "reward for"
        self.prompt(f"{noun} entering this cell (empty for the usual): ", submit)

    def action_set(self) -> None:
        self.prompt(
            "set ",
            lambda text: self._edited.apply(typed_options(split(text))),
            offers=lambda words: option_words(WorldOptions, only={*GRID_OPTIONS, "start"}),
        )

    def action_save(self) -> None:
        self._world()  # a file that will not load is no use

        def submit(text: str) -> None:
            path = typed_path(text, ".toml")
            self.confirm_overwrite(path, MAP, lambda: self._save(path))

        stem = Path(self._edited.plain_name).stem.removeprefix("my-")
        self.prompt("save as ", submit, f"my-{stem}.toml")

    def _save(self, path: Path) -> None:
        with writing(path, MAP) as file:
            file.write(to_toml(self._edited.definition).encode())
        self._edited.mark_saved(path.name)
        self.say(f"saved; open it with qtui {shlex.quote(str(path))}")

    def _world(self) -> World:
        try:
            return self._edited.build()
        except StateError as error:
            self._edited.point_at(error.state)
            raise InputError(str(error)) from None
