"""Worlds that are not built in: a user's file, a Gymnasium id, or a Python object."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qtui.engine.errors import InputError, located, nearest, unknown
from qtui.engine.formats import contents, is_text
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.gym_ids import TOY_TEXT, gym_id, gym_world
from qtui.engine.worlds.gym_tables import with_options, world_from_env
from qtui.engine.worlds.maps import map_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.toml_files import from_toml
from qtui.engine.worlds.transition_data import map_in, transitions_in
from qtui.engine.worlds.transition_text import read_transitions, read_untitled_transitions
from qtui.engine.worlds.world import World

MOST_BYTES = 8_000_000
_TOML_TABLE = re.compile(r"(?m)^\[(states|(grid|gambler|blackjack)\])")


def outside_world(given: Any, options: WorldOptions, built_in: Iterable[str]) -> World:
    if isinstance(given, World):
        if given.definition:
            return _built(given.definition, given.name, options)
        return with_options(given, options)
    if hasattr(given, "unwrapped"):
        return with_options(world_from_env(given), options)
    if not isinstance(given, str | os.PathLike):
        return _data_world(given, "world", options)
    name = os.fspath(given)
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112 (they never raise)
        with contents(Path(name), MOST_BYTES) as found:
            if is_text(found):
                return _text_world(found.read(), name, options)
            return _data_world(found, name, options)
    if re.fullmatch(r"(?i)blackjack-v\d", name):
        raise InputError(f"{name} has no transition table. Use qtui's own world, blackjack")
    if env_id := gym_id(name):
        return gym_world(env_id, options)
    raise _not_found(name, built_in)


def _text_world(text: str, source: str, options: WorldOptions) -> World:
    if source.lower().endswith(".toml") or _TOML_TABLE.search(text):
        return _built(from_toml(text, source), source, options)
    if listed := read_transitions(text, source):
        return _built(listed, source, options)
    try:
        return map_world(text, source, options)
    except InputError:
        meant_as_map = options.legend or options.goal
        if meant_as_map or not (listed := read_untitled_transitions(text, source)):
            raise
    return _built(listed, source, options)


def _data_world(data: Any, source: str, options: WorldOptions) -> World:
    with located(source):
        rows = map_in(data)
    if len(rows) > MOST_BYTES:
        raise InputError(f"{source}: a map larger than the limit of {MOST_BYTES // 10**6} MB")
    if rows:
        return map_world(rows, source, options, is_exact=True)
    return _built(transitions_in(data, source), source, options)


def _built(definition: Definition, source: str, options: WorldOptions) -> World:
    with located(source):
        return build_world(Path(source).name, changed(definition, options))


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
