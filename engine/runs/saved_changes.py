"""A run's interventions as a saved run holds them, with what it takes to undo each."""

from itertools import count
from typing import Annotated

import msgspec

from qtui.engine.learning.learner import FOREVER
from qtui.engine.runs.archive import Archive, Arrays, require
from qtui.engine.runs.interventions import (
    Change,
    ChangeWorld,
    Force,
    Intervention,
    SetValue,
    check,
    with_planned,
)
from qtui.engine.runs.run import Dropped, Run
from qtui.engine.runs.saved_world import WorldFacts, read_world, world_parts

Position = Annotated[int, msgspec.Meta(gt=-FOREVER, lt=FOREVER)]


class _Edit(msgspec.Struct, tag="world"):
    step: int
    world: WorldFacts
    arrays: str  # their folder


Stored = Force | SetValue | Change | _Edit


class StoredUndo(msgspec.Struct):
    furthest: Position
    interventions: list[Stored]
    bookmarks: dict[str, Position]


def change_parts(run: Run) -> tuple[list[Stored], list[StoredUndo], Arrays]:
    arrays: Arrays = {}
    folders = (f"edits/{number}" for number in count())

    def stored(intervention: Intervention) -> Stored:
        if not isinstance(intervention, ChangeWorld):
            return intervention
        facts, own = world_parts(intervention.world, folder := next(folders))
        arrays.update(own)
        return _Edit(intervention.step, facts, folder)

    made = list(map(stored, run.interventions))
    undo = [
        StoredUndo(furthest, list(map(stored, dropped)), bookmarks)
        for furthest, dropped, bookmarks in run.dropped
    ]
    return made, undo, arrays


def read_changes(
    archive: Archive, made: list[Stored], undo: list[StoredUndo] | None
) -> tuple[list[Intervention], list[Dropped]]:
    """Version 1 has no `undo`. Its interventions can be undone, but bring no future back."""
    folders: set[str] = set()

    def read(stored: Stored) -> Intervention:
        if not isinstance(stored, _Edit):
            return stored
        require(stored.arrays not in folders, "changes")  # or a small file could fill the memory
        folders.add(stored.arrays)
        return ChangeWorld(stored.step, read_world(archive, stored.world, stored.arrays))

    if undo is None:
        undo = [StoredUndo(each.step, [], {}) for each in made]
    dropped = [Dropped(u.furthest, list(map(read, u.interventions)), u.bookmarks) for u in undo]
    return list(map(read, made)), dropped


def check_changes(run: Run, made: list[Intervention], furthest: int) -> None:
    """Check the present history, and each that undoing leads back to."""
    history, unchecked = list(made), 0
    for future in reversed(run.dropped):
        _check(run, history, unchecked, furthest)
        require(history and history.pop().step <= future.furthest, "undo list")
        unchecked, furthest = len(history), future.furthest
        history += future.interventions
    _check(run, history, unchecked, furthest)


def _check(run: Run, made: list[Intervention], first: int, furthest: int) -> None:
    if first == len(made):
        return
    steps, world = [each.step for each in made], run.world
    require(steps == sorted(steps) and 0 <= steps[0] <= steps[-1] <= furthest, "changes")
    for intervention in with_planned(run.world, made):
        check(intervention, world, None)
        if isinstance(intervention, ChangeWorld):
            world = intervention.world
