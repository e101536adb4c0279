"""The map editor. It stays open until its world is accepted, so that a refusal can be mended."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from qtui.engine.errors import InputError
from qtui.engine.files import writing
from qtui.engine.options import Number, parsed
from qtui.engine.outputs import Output
from qtui.engine.runs.interventions import ChangeWorld
from qtui.engine.worlds import layout
from qtui.engine.worlds.build import build_successor, build_world
from qtui.engine.worlds.changes import apply_options
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.engine.worlds.options import GRID_OPTIONS, WorldOptions
from qtui.engine.worlds.toml_files import to_toml
from qtui.engine.worlds.world import StateError, World
from qtui.tui import palette
from qtui.tui.drawing.contents import PICKED, Overlay, Scene
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.still import Given
from qtui.tui.drawing.tiles import draw_grid
from qtui.tui.drawing.tiling import Tiling
from qtui.tui.numbers import number
from qtui.tui.panes.lines import Lines
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.changing import intervene
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Hint, Key, hint_line, hints_of
from qtui.tui.session.edited_map import EditedMap
from qtui.tui.session.runner import StoppedError
from qtui.tui.session.typed import option_words, quoted, split, typed_options, typed_path
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Span, flowed

MAP = Output("map", (".toml",), replaceable=False)
BRUSHES = {
    "w #": ("wall", layout.WALL),
    "f . backspace delete": ("floor", layout.FLOOR),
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


async def edit(debugger: Debugger) -> None:
    """The workspace holds the edits until they are run or thrown away, so none is lost."""
    workspace, view = debugger.workspace, debugger.view
    workspace.alone().run  # noqa: B018 (it refuses a log)
    workspace.editing = workspace.editing or EditedMap(view.world, view.centre)
    with suppress(StoppedError):
        await debugger.open(Editor(debugger, workspace.editing))
    workspace.editing = None


class MapPane(Lines):
    TITLE = "Edit"

    def __init__(self, options: ViewOptions, edited: EditedMap) -> None:
        super().__init__(options, "map")
        self.edited, self.brush = edited, layout.WALL
        self.sheet = Sheet(0, 0, options.display)
        self._tiling: Tiling | None = None

    def click(self, x: int, y: int) -> None:
        if (state := self.sheet.state_at(x, y)) is not None:
            self.edited.point_at(state)
            self.edited.put(self.brush)

    def body(self, width: int, height: int) -> list[Line]:
        edited = self.edited
        paid = " or ".join(map(number, edited.grid.step_rewards))
        self.about = [
            edited.name,
            "{}×{}".format(*edited.layout.shape),
            f"slip {number(edited.grid.slip)}",
            f"a move {'costs' if edited.definition.costs else 'pays'} {paid}",
        ]
        brushes = (
            [Span(f"{keys[0]} ", palette.KEY), Span(name, palette.PICKED * (symbol == self.brush))]
            for keys, (name, symbol) in BRUSHES.items()
        )
        tools = flowed([*brushes, *(hint_line([tool]) for tool in TOOLS)], width)[: height // 3]
        self.sheet, cursor = Sheet(width, height - len(tools), self.options.display), edited.cursor
        scene = Scene(self.sheet, Given(edited.definition.costs), Overlay(frames={cursor: PICKED}))
        self._tiling = draw_grid(scene, edited.layout, cursor, self._tiling).tiling
        return [*self.sheet.lines(), *tools]


class Editor(QtuiScreen[None]):
    def __init__(self, debugger: Debugger, edited: EditedMap) -> None:
        super().__init__(debugger.options)
        self._debugger, self._edited, self._map = debugger, edited, MapPane(self.options, edited)
        self.content = [self._map]
        self._ways_on = [
            Key("enter", self._start, "run it afresh"),
            Key("k", partial(self._start, keeps_q=True), "keeping Q"),
            Key("m", self._change_mid_run, "change it mid-run"),
            Key("u", edited.undo, "undo"),
            Key("S", self._save, "save"),
            Key("q escape", self._leave, "close"),
        ]

    def keymap(self) -> list[Key]:
        return [
            *(Key(key, partial(self._move, *by)) for key, by in DIRECTIONS.items()),
            *(Key(k, partial(self._put, s), f"put a {name}") for k, (name, s) in BRUSHES.items()),
            *(Key(key, partial(self._edited.resize, *by)) for key, by in RESIZES.items()),
            Key("space", lambda: self._put(self._map.brush), "put the same again"),
            Key("r", self._set_reward, "set this cell's reward"),
            Key("=", self._set_options, "set the slip and the rewards"),
            *self._ways_on,
        ]

    def hints(self) -> list[Hint]:
        return [*hints_of(self._ways_on), ("?", "help")]

    def _move(self, down: int, right: int) -> None:
        self._edited.point_at(self._edited.layout.neighbour(self._edited.cursor, down, right))

    def _put(self, symbol: str) -> None:
        self._map.brush = symbol
        self._edited.put(symbol)

    async def _start(self, keeps_q: bool = False) -> None:
        debugger = self._debugger
        workspace, now = debugger.workspace, debugger.view.snapshot
        run = partial(self._edited.run, self._world(), now.settings, now.q if keeps_q else None)
        await debugger.start(run, same_map=True)
        workspace.has_unsaved_map |= self._edited.is_changed
        debugger.say("e edits it again", "; S there saves it" if workspace.has_unsaved_map else "")
        self.close()

    async def _change_mid_run(self) -> None:
        self._world()  # it points at any fault
        world = build_successor(self._edited.original, self._edited.definition)
        await intervene(self._debugger, partial(ChangeWorld, world=world))
        self.close()

    async def _leave(self) -> None:
        if self._edited.is_changed:
            await self.confirm("Throw the edits away?")
        self.close()

    async def _set_reward(self) -> None:
        noun = "cost of" if self._edited.definition.costs else "reward for"
        text = await self.prompt(f"{noun} entering this cell (empty for the usual): ")
        self._edited.set_cell_reward(parsed("the reward", Number(), text) if text else None)

    async def _set_options(self) -> None:
        offers = option_words(WorldOptions, only={*GRID_OPTIONS, "start"})
        text = await self.prompt("set ", offers=lambda words: offers)
        self._edited.add(apply_options(self._edited.definition, **typed_options(split(text))))

    async def _save(self) -> None:
        self._world()  # a file that will not load is no use
        stem = Path(self._edited.plain_name).stem.removeprefix("my-")
        path = typed_path(await self.prompt("save as ", f"my-{stem}.toml"), ".toml")
        await self.confirm_overwrite(path, MAP)
        with writing(path, MAP) as file:
            file.write(to_toml(self._edited.definition).encode())
        self._edited.mark_saved(path.name)
        self._debugger.workspace.has_unsaved_map = False
        self.say(f"saved; open it with qtui {quoted(path)}")

    def _world(self) -> World:
        try:
            return build_world(self._edited.name, self._edited.definition)
        except StateError as error:
            self._edited.point_at(error.state)
            raise InputError(str(error)) from None
