"""Read and write a definition as TOML."""

import re
import tomllib
from typing import Any

import msgspec

from qtui.engine.errors import InputError, error_at, located
from qtui.engine.separated import without_fences
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.layout import MOST_CELLS, MOST_ROWS
from qtui.engine.worlds.legend import is_number, with_exits
from qtui.engine.worlds.moves import moves_named
from qtui.engine.worlds.schema import typed_definition

_ROWS = re.compile(r"""\brows *= *(\[[^]]*|"{3}[^"]*|'{3}[^']*|".*|'.*)""")
# These defaults are penalties, so in a cost world they have the other sign.
_PENALTIES = {key: getattr(Grid(()), key) for key in ("step_reward", "cliff_reward")}


def from_toml(text: str) -> Definition:
    for rows in _ROWS.findall(text):  # parsing megabytes of them would take many seconds
        count = max(rows.count("\n"), rows.count(",") // 2)
        if count > MOST_ROWS or len(rows) - sum(map(rows.count, " \t")) > 2 * MOST_CELLS:
            limits = f"{MOST_ROWS:,} rows and {MOST_CELLS:,} cells"
            raise InputError(f"grid.rows: past the limit of {limits}. Use a smaller map")
    try:
        data = tomllib.loads(without_fences(text))
    except (ValueError, RecursionError) as error:
        if found := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error)):
            line, column = int(found[2]), int(found[3])
            at = text.split("\n")[line - 1][column - 1 : column]
            advice = "" if at.isascii() else f". Retype the {at!r} there"
            raise error_at(line, f"not valid TOML: {found[1]}{advice}", column) from None
        raise InputError(f"not valid TOML: {error}") from None
    grid, changes = data.get("grid"), data.get("changes")
    costs = str(data.get("costs")).lower() in ("true", "1")
    if isinstance(grid, dict):
        if _read_as_meant(grid, costs):
            grid = {"step_reward": 0, "exits": True} | grid
        data["grid"] = {key: -value for key, value in _PENALTIES.items() if costs} | grid
    for change in changes if isinstance(changes, list) else ():
        if isinstance(change, dict):
            _read_as_meant(change, costs)
    return typed_definition(data)


def to_toml(definition: Definition) -> str:
    """A file that loads back to the same definition, with nothing that a terminal acts on."""
    data = msgspec.to_builtins(definition)
    if definition.costs and definition.grid:
        data["grid"] |= {key: getattr(definition.grid, key) for key in _PENALTIES}
    text = msgspec.toml.encode(data).decode()
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text)


def _read_as_meant(table: dict[str, Any], costs: bool) -> bool:
    """Tidy a grid's words and cells, and turn its numbers into exits. Whether it had any."""
    if isinstance(slip_to := table.get("slip_to"), str):
        table["slip_to"] = slip_to.strip().lower()
    if _is_texts(table.get("actions")):
        with located("grid.actions"):
            table["actions"] = moves_named(tuple(name.strip() for name in table["actions"]))
    if isinstance(block := table.get("rows"), str):
        table["rows"] = list(filter(str.strip, block.splitlines()))
    if not _is_texts(table.get("rows")):
        return False
    rows = [row.upper().split() for row in table["rows"]]
    if not any(map(is_number, set().union(*rows))):
        gap = "" if isinstance(block, str) else " "  # in quotes it may be meant as a cell
        table["rows"] = list(map(gap.join, rows))
        return False
    # The cells beside a number may be packed: "#S.. 10".
    cells = [[c for word in row for c in ([word] if is_number(word) else word)] for row in rows]
    table["rows"], exits = with_exits(cells, costs)
    if isinstance(others := table.get("cell_rewards", []), list):
        table["cell_rewards"] = [*msgspec.to_builtins(exits), *others]
    return True


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
