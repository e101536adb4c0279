"""Worlds that are not built in: a user's file, or a Gymnasium id."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from qtui.engine.errors import InputError, located, nearest, unknown
from qtui.engine.files import read_text
from qtui.engine.separated import error_at
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.gym_ids import TOY_TEXT, gym_id, gym_world
from qtui.engine.worlds.layout import FLOOR, GOAL, START
from qtui.engine.worlds.maps import Map, read_map
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.toml_files import from_toml
from qtui.engine.worlds.transitions import read_transitions, read_untitled_transitions
from qtui.engine.worlds.validate import StateError
from qtui.engine.worlds.world import World

MOST_BYTES = 8_000_000
_TOML_TABLE = re.compile(r"(?m)^\[(states|(grid|gambler|blackjack)\])")


def outside_world(
    name: str, is_file: bool, options: WorldOptions, built_in: Iterable[str]
) -> World:
    if is_file:
        return _file_world(Path(name), name, options)
    if env_id := gym_id(name):
        return gym_world(env_id, options)
    raise _not_found(name, built_in)


def _file_world(path: Path, source: str, options: WorldOptions) -> World:
    text = read_text(path, MOST_BYTES)
    if path.suffix.lower() == ".toml" or _TOML_TABLE.search(text):
        return _built(from_toml(text, source), source, path.name, options)
    if listed := read_transitions(text, source):
        return _built(listed, source, path.name, options)
    try:
        read = read_map(text, source, options.legend)
        return _map_world(read, source, path.name, options)
    except InputError:
        if (
            options.legend
            or options.goal
            or not (listed := read_untitled_transitions(text, source))
        ):
            raise
    return _built(listed, source, path.name, options)


def _map_world(read: Map, source: str, name: str, options: WorldOptions) -> World:
    with located(source):
        definition = changed(read.definition, replace(options, legend=()))
        assert definition.grid
        _require_start_and_goal(definition.grid)
    try:
        return build_world(name, definition)
    except StateError as error:
        line, column = read.place(error.state)
        raise error_at(source, line, str(error), column) from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _require_start_and_goal(grid: Grid) -> None:
    """A map has no rewards of its own, so without a goal there is nothing to learn."""
    cells, columns = "".join(grid.rows), len(grid.rows[0])
    examples = {}
    if START not in cells and not grid.random_start:
        examples["start"] = cells.find(FLOOR)
    if GOAL not in cells:
        examples["goal"] = cells.rfind(FLOOR)
    if examples:
        marks = " and ".join(kind[0].upper() for kind in examples)
        flags = " ".join(
            "--{} {},{}".format(kind, *divmod(max(cell, 0), columns))
            for kind, cell in examples.items()
        )
        raise InputError(
            f"there is no {' and no '.join(examples)}. "
            f"Give ROW,COL, such as {flags}, or mark {marks} in a plain map"
        )


def _not_found(name: str, built_in: Iterable[str]) -> InputError:
    path = Path(name)
    if not path.suffix and len(path.parts) < 2 and "/" not in name:
        return unknown("world", name, [*built_in, *TOY_TEXT])
    try:
        if path.is_dir():
            return InputError(f"{name}: a folder, not a map or a TOML file")
        meant = nearest(path.name, (each.name for each in path.parent.iterdir()))
    except (OSError, ValueError):
        meant = None
    advice = f". Did you mean {str(path.parent / meant)!r}?" if meant else ""
    return InputError(f"{name}: no such file{advice}")


def _built(definition: Definition, source: str, name: str, options: WorldOptions) -> World:
    with located(source):
        return build_world(name, changed(definition, options))
