"""The map editor."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError, located
from qtui.engine.files import writing
from qtui.engine.options import Number
from qtui.engine.worlds import layout
from qtui.engine.worlds.options import GRID_OPTIONS, WorldOptions
from qtui.engine.worlds.toml_files import to_toml
from qtui.engine.worlds.validate import StateError
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.grid import Face, GridPicture, Window
from qtui.tui.drawing.rule import rule
from qtui.tui.drawing.viewport import window_on
from qtui.tui.numbers import compact, number
from qtui.tui.panes.grid import PICKED
from qtui.tui.screens.debugger import runs
from qtui.tui.session.edited_map import EditedMap
from qtui.tui.session.setups import option_words, split, typed_options, typed_path
from qtui.tui.text import Line, flowed
from qtui.tui.widgets.keys import Key, hint, keys_for
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.pane import Pane
from qtui.tui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

BRUSHES = {
    "w #": ("wall", layout.WALL),
    "f . backspace delete": ("floor", layout.FLOOR),
    "s": ("start", layout.START),
    "g": ("goal", layout.GOAL),
    "h": ("hole", layout.HOLE),
    "c": ("cliff", layout.CLIFF),
}
RESIZES = {"]": (0, 1), "[": (0, -1), "}": (1, 0), "{": (-1, 0)}


class MapPane(Pane):
    def __init__(self, draft: EditedMap, cursor: int) -> None:
        self.draft, self.cursor, self.brush = draft, cursor, layout.WALL
        self._picture: GridPicture | None = None

    def move(self, down: int, right: int) -> None:
        self.cursor = self.draft.layout.neighbour(self.cursor, down, right)

    def paint(self, symbol: str) -> None:
        self.brush = symbol
        self.draft.put(self.cursor, symbol)

    def resize(self, rows: int, columns: int) -> None:
        row, column, _ = self.draft.layout.place(self.cursor)
        self.draft.resize(rows, columns)
        self.cursor = self.draft.layout.neighbour(0, row, column)

    def undo(self) -> None:
        row, column, _ = self.draft.layout.place(self.cursor)
        self.draft.undo()
        self.cursor = self.draft.layout.neighbour(0, row, column)

    def click(self, x: int, y: int) -> None:
        if self._picture and (state := self._picture.state_at(x, y - 1)) is not None:
            self.cursor = state
            self.paint(self.brush)

    def draw(self, width: int, height: int) -> list[Line]:
        draft, grid = self.draft, self.draft.grid
        tools = [
            hint(keys.split()[0], name, chosen=symbol == self.brush)
            for keys, (name, symbol) in BRUSHES.items()
        ]
        tools += [
            hint("space", "or the mouse paints"),
            hint("r", "cell reward"),
            hint("=", "slip and rewards"),
            hint("[ ] { }", "size"),
        ]
        foot = flowed(tools, width)[: height // 3]
        previous: Window | None = self._picture.window if self._picture else None
        window = window_on(
            draft.layout, self.cursor, width, height - len(foot) - 2, previous=previous
        )
        self._picture = GridPicture(draft.layout, window, self._face, {self.cursor: PICKED})
        step = grid.step_reward
        paid = " or ".join(map(number, step if isinstance(step, tuple) else (step,)))
        about = (
            "{}×{}".format(*draft.layout.shape),
            f"slip {number(grid.slip)}",
            f"a move {'costs' if draft.costs else 'pays'} {paid}",
        )
        return [rule("Edit", [draft.name, *about], width), *self._picture.lines(), [], *foot]

    def _face(self, state: int, width: int) -> Face:
        reward = self.draft.cell_reward(state)
        return Face() if reward is None else Face(compact(reward, width), palette.REWARD)


class Editor(Page):
    KEYS = (
        Key("enter", "run it afresh", lambda page: page.start(keep_values=False)),
        Key("k", "run it keeping Q", lambda page: page.start(keep_values=True)),
        Key("u", "undo", lambda page: page.map.undo()),
        Key("S", "save", lambda page: page.ask_for_file()),
        *keys_for(layout.DIRECTIONS, lambda page, by: page.map.move(*by)),
        *keys_for(BRUSHES, lambda page, brush: page.map.paint(brush[1])),
        *keys_for(RESIZES, lambda page, by: page.map.resize(*by)),
        Key("space", "", lambda page: page.map.paint(page.map.brush)),
        Key("r", "", lambda page: page.ask_for_reward()),
        Key("= :", "", lambda page: page.ask_for_options()),
        Key("q escape", "close", lambda page: page.leave()),
    )

    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._draft = debugger, EditedMap(debugger.alone().run.world)
        self.map = MapPane(self._draft, debugger.view.centre)
        super().__init__({"map": self.map})

    def start(self, *, keep_values: bool) -> None:
        debugger, draft, world = self._debugger, self._draft, self._world()
        now = debugger.view.snapshot
        q = now.q if keep_values else None

        def started() -> None:
            debugger.has_unsaved_map |= draft.is_changed
            saving = "; S there saves it" if debugger.has_unsaved_map else ""
            debugger.say("e edits it again", saving)

        runs.start(debugger, lambda: [draft.run(world, now.settings, q)], started, same_map=True)

    def leave(self) -> None:
        if self._draft.is_changed:
            self.ask("Throw the edits away?", self.close)
        else:
            self.close()

    def ask_for_reward(self) -> None:
        def submit(text: str) -> None:
            with located("the reward"):
                self._draft.set_cell_reward(self.map.cursor, Number().parse(text) if text else None)

        noun = "cost of" if self._draft.costs else "reward for"
        self.prompt = Prompt(f"{noun} entering this cell (empty for the usual): ", submit)

    def ask_for_options(self) -> None:
        names = {*GRID_OPTIONS, "start"}
        offers = [
            word
            for word in option_words(WorldOptions)
            if word.partition("=")[0].replace("-", "_") in names
        ]

        def submit(text: str) -> None:
            self._draft.apply(typed_options(split(text)))

        self.prompt = Prompt("set ", submit, complete=lambda words: offers)

    def ask_for_file(self) -> None:
        self._world()  # a file that will not load is no use

        def submit(text: str) -> None:
            path = typed_path(text)
            path = path if path.suffix.lower() == ".toml" else path.with_name(f"{path.name}.toml")
            self.confirm_overwrite(path, lambda: self._save(path))

        stem = Path(self._draft.plain_name).stem.removeprefix("my-")
        self.prompt = Prompt("save as ", submit, f"my-{stem}.toml")

    def _save(self, path: Path) -> None:
        with writing(path) as file:
            file.write(to_toml(self._draft.definition).encode())
        self._draft.mark_saved(path.name)
        self._debugger.has_unsaved_map = False
        self.say(f"saved; open it with qtui {shlex.quote(str(path))}")

    def _world(self) -> World:
        try:
            return self._draft.build()
        except StateError as error:
            self.map.cursor = error.state
            raise InputError(str(error)) from None
