"""Find the world that a user means."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from qtui.engine.errors import located
from qtui.engine.options import parse_options
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed, with_options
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
    if isinstance(name, str | os.PathLike):
        return _world_named(name, chosen)
    if not isinstance(name, World):
        from qtui.engine.worlds.sources import held_world

        return held_world(name, chosen)
    if not name.definition or chosen == WorldOptions():
        return with_options(name, chosen)
    with located(name.name):
        return build_world(name.name, changed(name.definition, chosen))


def _world_named(given: str | os.PathLike[str], options: WorldOptions) -> World:
    name = os.fspath(given)
    is_file = os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112 (no raising)
    key = given.lower() if isinstance(given, str) else ""
    if key in BUILT_IN and (name == key or not is_file):
        with located(key):
            return build_world(key, changed(from_toml(BUILT_IN[key].read_text("utf-8")), options))
    from qtui.engine.worlds.sources import named_world

    return named_world(name, options, is_file, BUILT_IN)
