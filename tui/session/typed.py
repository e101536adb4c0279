"""What the user types in the app: reading it, offering it, and writing it for them."""

import os
import re
import shlex
from collections.abc import Collection, Sequence
from keyword import iskeyword
from pathlib import Path

from qtui.engine.errors import InputError
from qtui.engine.learning.own.code import FUNCTIONS
from qtui.engine.options import Name, Option, field_name, options_of
from qtui.engine.runs.conditions import NAMES, PLANNING_NAMES, names_for
from qtui.engine.trust import part_of
from qtui.engine.worlds.world import World

Options = dict[str, object]


def split(text: str) -> list[str]:
    """Into words, as a shell does. On Windows a backslash is part of a path."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = words.escape.replace(os.sep, "")
    try:
        return [part_of(text, word) for word in words]
    except ValueError as error:
        raise InputError(f"cannot read {text!r}: {str(error).lower()}") from None


def quoted(path: Path) -> str:
    """As it is typed in the user's shell. Windows has no single quotes."""
    word = shlex.quote(str(path))
    return f'"{path}"' if os.sep == "\\" and word != str(path) else word


def typed_path(text: str, suffix: str = "") -> Path:
    """A file's name, with or without quotes round it. It is given the suffix if it lacks it."""
    path = Path(from_home(text.strip("'\"")))
    if path.name in ("", "..") or "\0" in text:
        raise InputError("name a file")
    return path if path.name.lower().endswith(suffix) else path.with_name(path.name + suffix)


def from_home(name: str) -> str:
    return part_of(name, os.path.expanduser(name))  # noqa: PTH111 (an unknown ~user is a name)


def typed_entry(world: World, text: str) -> tuple[int, int | None]:
    """`STATE`, or `STATE ACTION`. Either name may have spaces in it."""
    if not world.state_names:
        text = re.sub(r"\s*,\s*", ",", text)
    if text in world.state_names or " " not in text:
        return world.find_state(text), None
    endings = (name for name in world.action_names if text.endswith(f" {name}"))
    last = max(endings, key=len, default=text.rpartition(" ")[2])
    state, action = world.find_state(text.removesuffix(last).strip()), world.find_action(last)
    world.require_offered(state, action)
    return state, action


def typed_options(words: Sequence[str]) -> Options:
    """From `algo=sarsa` or `--algo sarsa`. An option given twice makes a list."""
    found: dict[str, list[str]] = {}
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if not equals and not (word.startswith("--") and (value := next(rest, ""))):
            raise InputError(f"expected an option such as alpha=0.5, not {word!r}")
        found.setdefault(field_name(name), []).append(part_of(word, value))
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def option_words(holder: type, only: Collection[str] = ()) -> list[str]:
    """What completion offers: each option, and each value of those that take a name."""
    options = [each for each in options_of(holder).values() if each.name in only or not only]
    return [f"{option.flag[2:]}={value}" for option in options for value in _values_of(option)]


def _values_of(option: Option) -> list[str]:
    own = files_here(".py") if option.name in FUNCTIONS else []
    return [*option.kind.names, *own] if isinstance(option.kind, Name) else [""]


def files_here(*suffixes: str) -> list[str]:
    return sorted(path.name for suffix in suffixes for path in Path().glob(f"*{suffix}"))


def condition_words(world: World, plans: bool) -> list[str]:
    """What completion offers in a condition."""
    return [*names_for(plans), *world.action_names, *world.state_names[:200]]


def cell_condition(world: World, state: int) -> str:
    """Stop when the agent acts in a state, or enters it if it is an end."""
    name = "state" if world.available[state].any() else "next_state"
    return f"{name} == {_spelled(world.state_name(state), world)}"


def entry_condition(world: World, state: int, action: int) -> str:
    """Stop when a value is updated."""
    where = f"updated_state == {_spelled(world.state_name(state), world)}"
    return f"{where} and updated_action == {_spelled(world.action_names[action], world)}"


def _spelled(name: str, world: World) -> str:
    """Bare where that reads back as the same thing, else in quotes."""
    is_reserved = iskeyword(name) or name.lower() in (*NAMES, *PLANNING_NAMES, "cost")
    plain = name.isidentifier() and name.isascii() and not is_reserved
    is_cell = world.layout and re.fullmatch(r"\([0-9]+,[0-9]+\)", name)
    return name if plain or is_cell or re.fullmatch(r"0|[1-9][0-9]*", name) else repr(name)
