"""The choice of a reader for a world that is not built in. Only such worlds load the readers."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from qtui.engine.errors import InputError, located, nearest, unknown
from qtui.engine.formats import TOML_TABLE, contents, is_text
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed, with_options
from qtui.engine.worlds.gym_worlds import TOY_TEXT, gym_id, gym_world, world_from_env
from qtui.engine.worlds.map_cells import map_in
from qtui.engine.worlds.maps import map_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.toml_files import from_toml
from qtui.engine.worlds.transitions import read_headless, read_transitions, transitions_in
from qtui.engine.worlds.world import World

MOST_BYTES = 8_000_000


def named_world(name: str, options: WorldOptions, is_file: bool, known: Collection[str]) -> World:
    """A file, or a Gymnasium id. `known` are the other names that the user may have meant."""
    if is_file:
        with contents(path := Path(name), MOST_BYTES) as found:
            if is_text(found):
                return _text_world(path.name, found.read(), options)
            return _data_world(path.name, found, options)
    if re.fullmatch(r"(?i)blackjack-v\d", name):
        raise InputError(f"{name} has no transition table. Use qtui's own world, blackjack")
    if env_id := gym_id(name):
        return gym_world(env_id, options)
    raise _not_found(name, known)


def held_world(source: Any, options: WorldOptions) -> World:
    """What a Python program holds: an environment, a `P` dict, or a map's rows."""
    if hasattr(source, "unwrapped"):
        return with_options(world_from_env(source), options)
    with located("world"):
        return _data_world("world", source, options)


def _text_world(name: str, text: str, options: WorldOptions) -> World:
    is_toml = name.lower().endswith(".toml") or TOML_TABLE.search(text)
    if not (definition := from_toml(text) if is_toml else read_transitions(text)):
        try:
            return map_world(name, text, options)
        except InputError:
            if options.legend or options.goal or not (definition := read_headless(text)):
                raise
    return build_world(name, changed(definition, options))


def _data_world(name: str, data: Any, options: WorldOptions) -> World:
    if len(rows := map_in(data)) > MOST_BYTES:
        raise InputError(f"a map larger than the limit of {MOST_BYTES // 10**6} MB")
    if rows:
        return map_world(name, rows, options, is_exact=True)
    return build_world(name, changed(transitions_in(data), options))


def _not_found(name: str, known: Collection[str]) -> InputError:
    path = Path(name)
    if not path.suffix and len(path.parts) < 2 and "/" not in name:
        return unknown("world", name, [*known, *TOY_TEXT])
    try:
        if path.is_dir():
            return InputError(f"{name}: a folder, not a map or a TOML file")
        meant = nearest(path.name, (each.name for each in path.parent.iterdir()))
    except (OSError, ValueError):
        meant = None
    advice = f". Did you mean {str(path.parent / meant)!r}?" if meant else ""
    return InputError(f"{name}: no such file{advice}")
