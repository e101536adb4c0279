"""A grid world being edited, with undo."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.run import Run
from qtui.engine.worlds.changes import cleared, painted
from qtui.engine.worlds.definition import CellReward, Definition, Grid
from qtui.engine.worlds.grid import check_rows, layout_of
from qtui.engine.worlds.layout import FLOOR, START, Layout
from qtui.engine.worlds.world import World

EDITED = " edited"


class EditedMap:
    def __init__(self, world: World, cursor: int = 0) -> None:
        if not (world.definition and world.definition.grid):
            raise InputError(
                "the editor takes qtui's own grids. Edit other worlds as text: see qtui worlds NAME"
            )
        self.original, self._versions = world, [world.definition]
        self._saved, self._saved_name = world.definition, world.name
        self.point_at(cursor)

    def mark_saved(self, name: str) -> None:
        self._saved, self._saved_name = self.definition, name

    def point_at(self, state: int) -> None:
        self._cell = self.layout.place(state)[:2]

    @property
    def cursor(self) -> int:
        return self.layout.neighbour(0, *self._cell)  # the map may have shrunk

    @property
    def plain_name(self) -> str:
        return self._saved_name.removesuffix(EDITED)

    @property
    def is_changed(self) -> bool:
        return self.definition != self._saved

    @property
    def name(self) -> str:
        return self.plain_name + EDITED if self.is_changed else self._saved_name

    @property
    def definition(self) -> Definition:
        return self._versions[-1]

    @property
    def grid(self) -> Grid:
        assert self.definition.grid
        return self.definition.grid

    @property
    def layout(self) -> Layout:
        return layout_of(self.grid)

    def add(self, version: Definition) -> None:
        """It need not make a world yet, but it must be possible to draw it."""
        grid = version.grid or Grid(rows=())
        check_rows(grid.rows)
        if {len(grid.wind), len(grid.column_gusts)} - {0, grid.shape[1]}:
            raise InputError("the wind and the gusts need one number for each column")
        if version != self.definition:
            self._versions.append(version)

    def put(self, symbol: str) -> None:
        """A start moves; anything else may stand in many cells."""
        cell = self.layout.place(self.cursor)[:2]
        rows = cleared(self.grid.rows, START) if symbol == START else self.grid.rows
        random_start = self.grid.random_start and symbol != START
        self._change(rows=painted(rows, symbol, cell), random_start=random_start)

    def set_cell_reward(self, reward: float | None) -> None:
        cell = self.layout.place(self.cursor)[:2]
        others = tuple(special for special in self.grid.cell_rewards if special.cell != cell)
        self._change(cell_rewards=others if reward is None else (*others, CellReward(cell, reward)))

    def resize(self, more_rows: int, more_columns: int) -> None:
        """At the bottom and on the right."""
        grid, (rows, columns) = self.grid, self.layout.shape
        rows, columns = max(1, rows + more_rows), max(1, columns + more_columns)
        inside = (r for r in grid.cell_rewards if r.cell[0] < rows and r.cell[1] < columns)
        self._change(
            rows=tuple(row.ljust(columns, FLOOR)[:columns] for row in (*grid.rows, "")[:rows]),
            wind=(*grid.wind, 0)[:columns] if grid.wind else (),
            gusts=(*grid.gusts, 0)[:columns] if isinstance(grid.gusts, tuple) else grid.gusts,
            cell_rewards=tuple(inside),
        )

    def undo(self) -> None:
        if len(self._versions) == 1:
            raise InputError("there is no edit to undo")
        self._versions.pop()

    def run(self, world: World, settings: Settings, q: Floats | None) -> Run:
        """A run in the built world: from `q`, cell for cell, or else from the usual start."""
        if q is not None:
            world = dataclasses.replace(world, initial_q=world.convert(self._carried_over(q)))
            return Run(world, dataclasses.replace(settings, init="world"))
        if isinstance(settings.init, str) and not settings.probes_first:
            settings = dataclasses.replace(settings, init=0.0)  # values given for another map
        return Run(world, settings)

    def _carried_over(self, q: Floats) -> Floats:
        """A cell that had no values takes the mean of the others', which lures no one."""
        assert self.original.layout
        old = q.reshape(*self.original.layout.shape, -1)
        known = old[np.isfinite(old)]
        new = np.full((*self.layout.shape, q.shape[1]), known.mean() if len(known) else 0.0)
        shared = np.s_[: min(len(old), len(new)), : min(old.shape[1], new.shape[1])]
        new[shared] = np.where(np.isfinite(old[shared]), old[shared], new[shared])
        return new.reshape(-1, q.shape[1])

    def _change(self, **changes: object) -> None:
        self.add(replace(self.definition, grid=replace(self.grid, **changes)))
