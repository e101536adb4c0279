"""Read and write a definition as TOML. An error names the key at fault."""

import re
import tomllib
from collections.abc import Mapping
from functools import reduce
from typing import Any, get_args

import msgspec

from qtui.engine.errors import InputError, error_at, located, unknown
from qtui.engine.separated import without_fences
from qtui.engine.worlds.definition import Definition, Grid, Picture, Section
from qtui.engine.worlds.layout import MOST_CELLS, MOST_ROWS
from qtui.engine.worlds.legend import is_number, with_exits
from qtui.engine.worlds.moves import moves_named

_ROWS = re.compile(r"""\brows *= *(\[[^]]*|"{3}[^"]*|'{3}[^']*|".*|'.*)""")
# These defaults are penalties, so in a cost world they have the other sign.
_PENALTIES = {key: getattr(Grid(()), key) for key in ("step_reward", "cliff_reward")}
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


def from_toml(text: str) -> Definition:
    for rows in _ROWS.findall(text):  # parsing megabytes of them would take many seconds
        count = max(rows.count("\n"), rows.count(",") // 2)
        if count > MOST_ROWS or len(rows) - sum(map(rows.count, " \t")) > 2 * MOST_CELLS:
            limits = f"{MOST_ROWS:,} rows and {MOST_CELLS:,} cells"
            raise InputError(f"grid.rows: past the limit of {limits}. Use a smaller map")
    try:
        data = tomllib.loads(without_fences(text))
    except (ValueError, RecursionError) as error:
        if not (found := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error))):
            raise InputError(f"not valid TOML: {error}") from None
        line, column = int(found[2]), int(found[3])
        at = text.split("\n")[line - 1][column - 1 : column]
        advice = "" if at.isascii() else f". Retype the {at!r} there"
        raise error_at(line, f"not valid TOML: {found[1]}{advice}", column) from None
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


def typed_definition(data: Mapping[str, Any]) -> Definition:
    """Check plain data against the types of `Definition`."""
    try:
        return msgspec.convert(data, Definition, strict=False)  # lax: 2.0 is 2, "0.5" is 0.5
    except msgspec.ValidationError as error:
        problem, _, path = str(error).removesuffix("`").partition(" - at `$.")
    key = "".join(re.findall(r"[a-z_]+", path)[-1:])
    kinds = [section.__annotations__.get(key) for section in Section.__subclasses__()]
    known = [name for kind in (kinds if key else [Definition]) for name in _names_in(kind)]
    if stray := re.fullmatch(r"Object contains unknown field `(.*?)`?", problem, re.DOTALL):
        problem = str(unknown("key", stray[1], known))
    elif choice := re.fullmatch(r"Invalid (?:enum )?value .(.*).", problem):
        tags = [kind.__struct_config__.tag for kind in get_args(Picture)]
        problem = str(unknown("name", choice[1], tags if key == "kind" else known))
    else:
        for jargon, plain in _PLAIN_WORDS.items():
            problem = re.sub(jargon, plain, problem)
    raise error_at(_with_names(path, data), problem)


def _names_in(kind: Any) -> list[str]:
    """The keys that a type's tables take, and the words that it allows."""
    own = [kind] if isinstance(kind, str) else getattr(kind, "__struct_fields__", ())
    return list(dict.fromkeys([*own, *(name for k in get_args(kind) for name in _names_in(k))]))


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
