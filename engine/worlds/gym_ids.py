"""Make the environment that a Gymnasium id names. Gymnasium is imported only here, on use."""

import ast
import inspect
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from qtui.engine.errors import InputError, not_installed
from qtui.engine.trust import require_named
from qtui.engine.worlds.changes import with_options
from qtui.engine.worlds.gym_tables import world_from_env
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World

# Gymnasium's own environments with a table. They may be typed in any case, or with no version.
TOY_TEXT = (
    "FrozenLake-v1",
    "FrozenLake8x8-v1",
    "CliffWalking-v1",
    "CliffWalkingSlippery-v1",
    "Taxi-v4",
)
# Gymnasium 0.29 has the same tables under these ids. Either id opens whichever is installed.
_EARLIER = {"CliffWalking-v1": "CliffWalking-v0", "Taxi-v4": "Taxi-v3"}
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None, "null": None}


def gym_id(name: str) -> str | None:
    """The id that a name stands for, if it has the look of one."""
    for known in TOY_TEXT:
        spellings = known, known.rpartition("-")[0], _EARLIER.get(known, known)
        if name.lower() in map(str.lower, spellings):
            return known
    return name if re.fullmatch(r"([\w-]+/)?[\w-]+-v\d+|\w[\w.]+:[\w/-]+", name) else None


def gym_world(env_id: str, options: WorldOptions) -> World:
    with _running_code(env_id), closing(_make(env_id, env_arguments(options.env_arg))) as env:
        world = world_from_env(env)
    return with_options(world, replace(options, env_arg=()))


def env_arguments(pairs: Iterable[str]) -> dict[str, Any]:
    split = (pair.partition("=") for pair in pairs)
    return {key.strip(): _literal(value.strip()) for key, _, value in split}


def _literal(text: str) -> Any:
    """A Python literal, or what a shell leaves of one: [SF,FG] is a list of two strings."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if fraction := re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})", text):
        return int(fraction[1]) / int(fraction[2])
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        listed = "," in text or text.startswith("[")
        return [part.strip() for part in text.strip("[]").split(",")] if listed else text


@contextmanager
def _running_code(env_id: str) -> Iterator[None]:
    """Keep an environment's prints out of our results.

    Only `module:Id` may import from the current folder, and only if the user has named it.
    """
    searched = sys.path
    if ":" in env_id:
        require_named(env_id)
        sys.path = [*searched, str(Path.cwd())]
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path = searched


def _make(env_id: str, arguments: dict[str, Any]) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise not_installed(env_id, "gymnasium") from None
    env_id = gym_id(env_id) or env_id
    if env_id not in gymnasium.registry:
        env_id = _EARLIER.get(env_id, env_id)
    try:
        env = gymnasium.make(env_id, **arguments)
    except Exception as error:  # an environment's own code may raise anything
        said = " ".join(str(error).partition(" was raised from")[0].split())[:300]
        if isinstance(error, gymnasium.error.Error | ImportError):
            raise InputError(f"{env_id}: {said}") from error
        advice = f". Check --env-arg {', '.join(arguments)}" if arguments else ""
        problem = f"cannot make it ({type(error).__name__}: {said})"
        raise InputError(f"{env_id}: {problem}{advice}") from error
    for key, parameter in inspect.signature(type(env.unwrapped)).parameters.items():
        # Any word counts as true, so a misspelt False would pass unseen.
        if isinstance(parameter.default, bool) and not isinstance(arguments.get(key, 0), int):
            raise InputError(f"--env-arg {key} must be true or false, not {arguments[key]!r}")
    return env
