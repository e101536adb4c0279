"""A picture of a run that has not begun, for the screens on which one is chosen."""

from collections.abc import Callable
from dataclasses import replace

from qtui.engine.runs.timeline import Timeline
from qtui.tui.numbers import counted
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.lines import Lines
from qtui.tui.session.runner import JobRunner
from qtui.tui.session.session import Session
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Part


class Preview(Lines):
    TITLE = "World"

    def __init__(self, options: ViewOptions) -> None:
        super().__init__(options, "preview")
        self._grid: GridPane | None = None

    async def show(self, runner: JobRunner, make: Callable[[], Timeline]) -> None:
        options = replace(self.options, layer=None, picked=None, crowded=False)
        shown = await runner.call(lambda: Session(make()).shown())
        self._grid = GridPane(RunView(shown, options))

    def body(self, width: int, height: int) -> list[Line]:
        return self._grid.body(width, height) if self._grid else []

    def details(self) -> list[Part]:
        if not self._grid:
            return []
        world = self._grid.view.world
        return [world.name, counted(world.state_count, "state"), counted(world.shape[1], "action")]
