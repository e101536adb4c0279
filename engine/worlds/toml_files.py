"""Read and write a definition as TOML."""

import re
import tomllib
from typing import Any

import msgspec

from qtui.engine.errors import InputError, located
from qtui.engine.separated import error_at, without_fences
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.layout import MOST_CELLS, MOST_ROWS
from qtui.engine.worlds.legend import is_number, with_exits
from qtui.engine.worlds.moves import moves_named
from qtui.engine.worlds.schema import typed_definition

_ROWS = re.compile(r"""\brows *= *(\[[^]]*|"{3}[^"]*|'{3}[^']*|".*|'.*)""")
# These defaults are penalties, so in a cost world they have the other sign.
_PENALTIES = {key: getattr(Grid(()), key) for key in ("step_reward", "cliff_reward")}


def from_toml(text: str, source: str) -> Definition:
    for rows in _ROWS.findall(text):  # parsing megabytes of them would take many seconds
        count = max(rows.count("\n"), rows.count(",") // 2)
        if count > MOST_ROWS or len(rows) - sum(map(rows.count, " \t")) > 2 * MOST_CELLS:
            limits = f"{MOST_ROWS:,} rows and {MOST_CELLS:,} cells"
            raise InputError(f"{source}: grid.rows: past the limit of {limits}. Use a smaller map")
    try:
        data = tomllib.loads(without_fences(text))
    except (ValueError, RecursionError) as error:
        if found := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error)):
            line, column = int(found[2]), int(found[3])
            at = text.split("\n")[line - 1][column - 1 : column]
            advice = "" if at.isascii() else f". Retype the {at!r} there"
            raise error_at(source, line, f"not valid TOML: {found[1]}{advice}", column) from None
        raise InputError(f"{source}: not valid TOML: {error}") from None
    with located(source):
        changes = data.get("changes")
        for table in (data.get("grid"), *(changes if isinstance(changes, list) else ())):
            if isinstance(table, dict):
                _read_as_meant(table, data)
        if isinstance(data.get("grid"), dict) and str(data.get("costs")).lower() in ("true", "1"):
            data["grid"] = {key: -value for key, value in _PENALTIES.items()} | data["grid"]
        return typed_definition(data)


def to_toml(definition: Definition) -> str:
    """A file that loads back to the same definition, with nothing that a terminal acts on."""
    data = msgspec.to_builtins(definition)
    if definition.costs and definition.grid:
        data["grid"] |= {key: getattr(definition.grid, key) for key in _PENALTIES}
    text = msgspec.toml.encode(data).decode()
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text)


def _read_as_meant(table: dict[str, Any], data: dict[str, Any]) -> None:
    """A grid's words and cells in any letter case, and its rows as one text or with numbers."""
    if isinstance(slip_to := table.get("slip_to"), str):
        table["slip_to"] = slip_to.strip().lower()
    if _is_texts(table.get("actions")):
        with located("grid.actions"):
            table["actions"] = moves_named(tuple(name.strip() for name in table["actions"]))
    is_block = isinstance(table.get("rows"), str)
    if not (is_block or _is_texts(table.get("rows"))):
        return
    lines = list(filter(str.strip, table["rows"].splitlines())) if is_block else table["rows"]
    rows = [line.upper().split() for line in lines]
    if any(is_number(cell) for cell in set().union(*rows)):
        table["rows"], exits = with_exits(rows, costs=data.get("costs") is True)
        others = table.get("cell_rewards", [])
        table["cell_rewards"] = (
            [*msgspec.to_builtins(exits), *others] if isinstance(others, list) else others
        )
        if table is data.get("grid"):
            table.setdefault("step_reward", 0)
            table.setdefault("exits", True)
    elif is_block:
        table["rows"] = ["".join(row) for row in rows]
    else:  # a space inside a quoted row may be meant as a cell, so it stays, to be refused
        table["rows"] = [row.strip().upper() for row in lines]


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
