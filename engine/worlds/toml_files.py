"""Read and write a definition as TOML."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

import msgspec

from qtui.engine.errors import InputError, located
from qtui.engine.separated import FENCE, error_at
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.schema import key_path, quoted, typed_definition

# Their defaults are penalties, so in a cost world they have the other sign.
_PENALTIES = {
    field.name: field.default
    for field in msgspec.structs.fields(Grid)
    if field.name in ("step_reward", "hole_reward", "cliff_reward")
}


def from_toml(text: str, source: str) -> Definition:
    try:
        data = tomllib.loads(re.sub(rf"(?m)^{FENCE}\w*[ \t]*$", "", text))
    except (ValueError, RecursionError) as error:
        if found := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error)):
            line, column = int(found[2]), int(found[3])
            at = text.split("\n")[line - 1][column - 1 : column]
            advice = "" if at.isascii() else f". Retype the {at!r} there"
            raise error_at(source, line, f"not valid TOML: {found[1]}{advice}", column) from None
        raise InputError(f"{source}: not valid TOML: {error}") from None
    if isinstance(grid := data.get("grid"), dict):
        data["grid"] = {key: _as_meant(key, value) for key, value in grid.items()}
    with located(source):
        definition = typed_definition(data)
    if definition.costs and definition.grid:
        unstated = {key: -value for key, value in _PENALTIES.items() if key not in data["grid"]}
        costed = msgspec.structs.replace(definition.grid, **unstated)
        return msgspec.structs.replace(definition, grid=costed)
    return definition


def to_toml(definition: Definition) -> str:
    """A file that loads back to the same definition."""
    data = msgspec.to_builtins(definition)
    if definition.costs and definition.grid:
        data["grid"] |= {key: getattr(definition.grid, key) for key in _PENALTIES}
    sections = {key: data.pop(key, None) for key in ("grid", "states", "values", "settings")}
    parts = [_lines(data)]
    for name, section in sections.items():
        if name == "states":
            parts += [f"[{key_path(name, s)}]\n{_lines(a)}" for s, a in (section or {}).items()]
        elif section:
            parts.append(f"[{name}]\n{_lines(section)}")
    return "\n".join(filter(None, parts))


def _as_meant(key: str, value: Any) -> Any:
    """A grid's words and cells in any letter case, and its rows also as one block of text."""
    if key == "rows" and isinstance(value, str):
        value = ["".join(line.split()) for line in value.splitlines() if line.strip()]
    if isinstance(value, list) and key in ("rows", "actions"):
        return [_recased(key, each) for each in value]
    return _recased(key, value) if key == "slip_to" else value


def _recased(key: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return value.strip().upper() if key == "rows" else value.strip().lower()


def _lines(table: Mapping[str, Any]) -> str:
    lines = []
    for key, value in table.items():
        listed = isinstance(value, list | tuple) and len(value) > 1
        if listed and (key == "rows" or isinstance(value[0], dict)):
            text = "[\n" + "".join(f"    {_inline(each)},\n" for each in value) + "]"
        else:
            text = _inline(value)
        lines.append(f"{key_path(key)} = {text}\n")
    return "".join(lines)


def _inline(value: object) -> str:
    match value:
        case str():
            return quoted(value)
        case dict():
            pairs = ", ".join(f"{key_path(key)} = {_inline(each)}" for key, each in value.items())
            return f"{{ {pairs} }}"
        case list() | tuple():
            return f"[{', '.join(map(_inline, value))}]"
        case _:
            return str(value).lower().removesuffix(".0")
