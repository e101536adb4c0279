"""Check plain data against the types of `Definition`, and name the key at fault."""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any, get_args

import msgspec

from qtui.engine.errors import InputError, unknown
from qtui.engine.worlds import definition
from qtui.engine.worlds.definition import Definition

# The keys of each table, for a message about a misspelt one.
_TABLES: dict[str, Any] = {
    "grid": [definition.Grid],
    "unreliable": [definition.Unreliable],
    "cell_rewards": [definition.CellReward],
    "states": [definition.NamedOutcome],
    "gambler": [definition.Gambler],
    "blackjack": [definition.Blackjack],
    "changes": [definition.Change],
    "picture": get_args(definition.Picture),
    **dict.fromkeys(("panels", "rows", "columns"), (definition.Axis,)),
}
_CHOICES: dict[str, Any] = {
    "slip_to": get_args(definition.SlipTo),
    "actions": get_args(definition.Move),
    "hole_reward": ("auto", "a number"),
    "kind": [kind.__struct_config__.tag for kind in get_args(definition.Picture)],
}
_PLAIN_WORDS = {
    r" \| null|`": "",
    r"\bfloat [<>]= -?1e\+300": "a finite number",
    r"\bExpected\b": "expected",
    r"\bObject missing required field\b": "needs the key",
    r"\bfloat\b": "a number",
    r"\bint\b": "a whole number",
    r"\bstr\b": "text",
    r"\bbool\b": "true or false",
    r"\barray\b": "a list",
    r"\bobject\b": "a table",
    r"\|": "or",
}


def typed_definition(data: Mapping[str, Any]) -> Definition:
    try:
        return msgspec.convert(data, Definition, strict=False)  # lax: 2.0 is 2, "0.5" is 0.5
    except msgspec.ValidationError as error:
        problem, _, path = str(error).removesuffix("`").partition(" - at `$.")
    fields = re.findall(r"[a-z_]+", path)
    if stray := re.fullmatch(r"Object contains unknown field `(.*?)`?", problem, re.DOTALL):
        tables = _TABLES[fields[-1]] if fields else [Definition]
        problem = str(unknown("key", stray[1], (k for t in tables for k in t.__struct_fields__)))
    elif choice := re.fullmatch(r"Invalid (?:enum )?value .(.*).", problem):
        problem = str(unknown("name", choice[1], _CHOICES[fields[-1]]))
    else:
        for jargon, plain in _PLAIN_WORDS.items():
            problem = re.sub(jargon, plain, problem)
    raise InputError(f"{_with_names(path, data)}: {problem}" if path else problem)


def key_path(*keys: str) -> str:
    """A dotted key as TOML spells it."""
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else repr(key) for key in keys)


def _with_names(path: str, data: Mapping[str, Any]) -> str:
    """msgspec writes [...] for a name that the user chose. Find it by trying each alone."""
    section, *below = path.split("[...]")
    if not below or section not in data:  # within a change, the change's number must do
        return path.replace("[...]", "")
    keys, table = [section], data[section]
    for _ in below:
        keys.append(next(key for key in table if _is_refused([*keys, key], table[key])))
        table = table[keys[-1]]
    return key_path(*keys) + below[-1]


def _is_refused(keys: list[str], value: object) -> bool:
    try:
        alone = reduce(lambda inner, key: {key: inner}, reversed(keys), value)
        msgspec.convert(alone, Definition, strict=False)
    except msgspec.ValidationError:
        return True
    return False
