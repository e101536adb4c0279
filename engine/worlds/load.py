"""Find the world that a user names."""

import os
from os import PathLike
from pathlib import Path

from qtui.engine.errors import located
from qtui.engine.options import parse_options
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.toml_files import from_toml
from qtui.engine.worlds.world import World

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.toml"))}


def load_world(name: str | PathLike[str] = "maze", **options: object) -> World:
    """Load a built-in world, a file or a Gymnasium id. `options` are `WorldOptions`."""
    chosen = WorldOptions(**parse_options(WorldOptions, options))
    name = os.fspath(name)
    exists = os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112 (never raise)
    if name in BUILT_IN or (name.lower() in BUILT_IN and not exists):
        name = name.lower()
        definition = from_toml(BUILT_IN[name].read_text("utf-8"), name)
        with located(name):
            return build_world(name, changed(definition, chosen))
    from qtui.engine.worlds.outside import outside_world  # its readers take a while to load

    return outside_world(name, exists, chosen, BUILT_IN)
