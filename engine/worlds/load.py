"""Find the world that a user names."""

from os import PathLike
from pathlib import Path

import msgspec

from qtui.engine.errors import unknown
from qtui.engine.options import parse_options
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.toml"))}


def load_world(name: str | PathLike[str] = "maze", **options: object) -> World:
    """Load a built-in world, a file or a Gymnasium id. `options` are `WorldOptions`."""
    changes = parse_options(WorldOptions, options)
    name = str(name)
    if name not in BUILT_IN:
        raise unknown("world", name, BUILT_IN)
    definition = msgspec.toml.decode(BUILT_IN[name].read_bytes(), type=Definition)
    if definition.grid:
        grid = msgspec.structs.replace(definition.grid, **changes)
        definition = msgspec.structs.replace(definition, grid=grid)
    return build_world(name, definition)
