"""Find the world that a user means."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from qtui.engine.errors import located
from qtui.engine.options import parse_options
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.toml_files import from_toml
from qtui.engine.worlds.world import World

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.toml"))}


class Environment(Protocol):
    @property
    def unwrapped(self) -> Any: ...


WorldLike = World | str | os.PathLike[str] | Environment | Mapping[Any, Any] | Sequence[Any]


def load_world(name: WorldLike = "maze", **options: object) -> World:
    """A built-in world, a file, a Gymnasium id or environment, a `P` dict, or a map's rows.

    `options` are `WorldOptions`. With none, a `World` is returned as it is.
    """
    chosen = WorldOptions(**parse_options(WorldOptions, options))
    if isinstance(name, World) and chosen == WorldOptions():
        return name
    if isinstance(name, str) and name.lower() in BUILT_IN:
        key = name.lower()
        if name == key or not os.path.isfile(name):  # noqa: PTH113 (it never raises)
            with located(key):
                definition = from_toml(BUILT_IN[key].read_text("utf-8"), key)
                return build_world(key, changed(definition, chosen))
    from qtui.engine.worlds.outside import outside_world  # its readers take a while to load

    return outside_world(name, chosen, BUILT_IN)
