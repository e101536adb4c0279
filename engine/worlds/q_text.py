"""Read a Q-table from separated text, with or without a header and an index."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError, located
from qtui.engine.separated import Row, Separated, as_text
from qtui.engine.worlds.world import World

_INDEX_TITLES = ("state", "s", "cell", "index", "unnamed: 0", "")  # the first found is used
_OTHER_NAMES = {
    "up": ("u", "north", "n", "↑"),
    "right": ("r", "east", "e", "→"),
    "down": ("d", "south", "s", "↓"),
    "left": ("l", "west", "w", "←"),
}
_SPARE_ROWS = 100_000  # beyond these, a wrong table is not read just to count it


@dataclass(frozen=True)
class _Body:
    """The rows below the header."""

    values: Floats  # NaN where a field is no number
    lines: Ints
    labels: list[str]  # the text of the column that may be an index
    bare: list[bool]  # rows of only separators, as pandas writes a state with no actions


def read_text_table(
    text: Iterable[str], source: str, world: World
) -> tuple[Floats, Ints, list[int]]:
    """The table, with the line that each state came from and the column of each action."""
    table = Separated(text, source, bare_rows=True)
    header, rows = _split_header(table, world)
    with located(source):
        columns = _named_columns(header or _comment_header(table, world), world)
    spare = [n for n, name in enumerate(header) if n not in (columns or ()) and (name or n == 0)]
    titles = {header[n].lower(): n for n in spare}
    index = next((titles[t] for t in _INDEX_TITLES if t in titles), None)
    body = _read_body(table, rows, index or 0, world)
    width = body.values.shape[1]
    if columns:
        indexed = index is not None or 0 not in columns
    else:
        indexed = index == 0 or _is_index(body, world)
        columns = list(range(indexed, width))
    kept = _data_rows(body, indexed, world)
    if len(columns) != world.shape[1] or not kept:
        raise wrong_shape(source, (len(kept), len(columns)), world)
    states = _states(body, kept, table, world) if indexed else np.arange(len(kept))
    complete = (
        np.isin(world.acting_states, states).all() if indexed else len(kept) == len(world.starts)
    )
    if not complete:
        raise wrong_shape(source, (len(kept), len(columns)), world)
    q, lines = np.full(world.shape, np.nan), np.zeros(world.shape[0], int)
    padded = np.pad(
        body.values[kept], ((0, 0), (0, max(*columns, width) + 1 - width)), constant_values=np.nan
    )
    q[states], lines[states] = padded[:, columns], body.lines[kept]
    return q, lines, columns


def wrong_shape(source: str, shape: tuple[int, ...], world: World) -> InputError:
    found = " × ".join(map(str, shape)) or "one number"
    needed = "{} × {} (states × actions)".format(*world.shape)
    advice = "Transpose it" if shape == world.shape[::-1] else "Is it for another world?"
    return InputError(f"{source}: the table is {found}, but {world.name} needs {needed}. {advice}")


def _split_header(table: Separated, world: World) -> tuple[list[str], Iterator[Row]]:
    rows = iter(table)
    head = list(islice(rows, 100))
    filled = [n for n, (_, fields) in enumerate(head) if any(fields)]
    fields = head[filled[0]][1] if filled else []
    is_header = _is_worded(table, fields) or _is_numbering(fields)
    whole = all(re.fullmatch(r"-?\d*", field) for _, row in head for field in row)
    if is_header and whole and fields[0]:  # 0,1,2,3 among whole numbers: only the length can tell
        head += islice(rows, world.shape[0] + 1)
        is_header = sum(any(row) for _, row in head) != world.shape[0]
    if not is_header:
        return [], chain(head, rows)
    below = head[filled[0] + 1 :]
    if len(fields) == table.width - 1 and any(row[-1] for _, row in below):
        fields = ["", *fields]  # R and pandas' to_string give the index no title
    return fields, chain(below, rows)


def _is_worded(table: Separated, fields: list[str]) -> bool:
    """Whether a row is mostly words, leaving out its first field, which may name a state."""
    rest = list(filter(None, fields[1:] or fields))
    words = [field for field in rest if _has_letter(field) and not _is_number(table, field)]
    return 2 * len(words) > len(rest)


def _is_numbering(fields: list[str]) -> bool:
    """Whether a row is the numbers that pandas gives columns, after any titles of an index."""
    numbers = list(dropwhile(lambda field: field.lower() in _INDEX_TITLES, fields))
    if len(numbers) > 2 and not numbers[-1]:  # a separator at the end of the line
        numbers.pop()
    return bool(numbers) and set(numbers) == set(map(str, range(len(numbers))))


def _comment_header(table: Separated, world: World) -> list[str]:
    """NumPy writes a header as a comment. Any comment that is not all actions is a remark."""
    for line in table.preamble:
        for names in (table.split(line.lstrip("# ")), re.findall(r"[^#\s,;]+", line)):
            if len(_actions(names, world)) == world.shape[1]:
                return names
    return []


def _actions(header: list[str], world: World) -> dict[int, int]:
    """The column of each action that the header names, however it is spelt."""
    exact = {name: column for column, name in enumerate(header)}
    loose = {
        re.sub(r"^(q|action)[\W_]+|\W+$", "", name.lower()) or name: column
        for column, name in enumerate(header)
    }
    found = {}
    for action, name in enumerate(world.action_names):
        others = (name.lower(), *_OTHER_NAMES.get(name, ()))
        spellings = [exact.get(name), exact.get(as_text(name)), *map(loose.get, others)]
        if columns := [column for column in spellings if column is not None]:
            found[action] = columns[0]
    return found


def _named_columns(header: list[str], world: World) -> list[int] | None:
    """The column of each action, or None if the header does not say."""
    count = world.shape[1]
    named = _actions(header, world)
    ends = {
        n: re.fullmatch(r"(?!unnamed)\D*(\d{1,9})\W?", name.lower())
        for n, name in enumerate(header)
    }
    numbered = sorted((int(end[1]), column) for column, end in ends.items() if end)
    others = len(header) - header.count("") - count
    if len(set(named.values())) == count and not (len(numbered) > count and others):
        return list(named.values())
    if [number for number, _ in numbered] in (list(range(count)), list(range(1, count + 1))):
        return [column for _, column in numbered]
    if len(named) > 1 and others >= 0 and not numbered:
        missing = next(name for a, name in enumerate(world.action_names) if a not in named)
        raise InputError(f"the header names some actions, but not {missing!r}. Name them all")
    return None


def _read_body(table: Separated, rows: Iterator[Row], index: int, world: World) -> _Body:
    values, lines, labels, bare, used = array("d"), array("q"), [], [], 0
    parse = table.number if table.decimal_comma else float
    for line, fields in rows:
        if len(lines) > world.shape[0] + _SPARE_ROWS:
            problem = f"far more rows than the {world.shape[0]} states of {world.name}"
            raise table.error(line, problem)
        if any(fields[table.width :]) or (len(fields) < table.width and any(fields)):
            raise table.error(line, f"{len(fields)} fields, but most rows have {table.width}")
        fields = (fields + [""] * table.width)[: table.width]
        try:
            values.extend(list(map(parse, fields)))
        except ValueError:
            values.extend(table.number(f) if _is_number(table, f) else math.nan for f in fields)
        while any(fields[used:]):
            used += 1
        lines.append(line)
        labels.append(fields[index] if index < len(fields) else "")
        bare.append(not any(fields))
    matrix = np.array(values).reshape(len(lines), table.width)
    return _Body(matrix[:, :used], np.array(lines), labels, bare)


def _is_index(body: _Body, world: World) -> bool:
    """Whether an untitled first column lists states, and is not the first action's values."""
    labels = [label for label, bare in zip(body.labels, body.bare, strict=True) if not bare]
    if len(labels) > 2 and all(label == str(n) for n, label in enumerate(labels)):
        return True
    first = body.values[:, :1]
    whole = (np.isnan(first) | ((first >= 0) & (first == np.floor(first)))).all()
    distinct = len(set(labels)) == len(labels)
    return bool(body.values.shape[1] == world.shape[1] + 1 and whole and distinct)


def _data_rows(body: _Body, indexed: bool, world: World) -> list[int]:
    """Bare rows are padding, unless the table needs them to have a row for each state."""
    filled = [row for row, bare in enumerate(body.bare) if not bare]
    states = world.shape[0]
    needed = len(filled) < states <= len(body.bare) and all(body.bare[states:])
    return list(range(states)) if needed and filled and not indexed else filled


def _states(body: _Body, kept: list[int], table: Separated, world: World) -> Ints:
    """The state that each row's label stands for: a name, a cell or a number."""
    labels = [body.labels[row] for row in kept]
    names = {
        spelt: n for n, name in enumerate(world.state_names) for spelt in (as_text(name), name)
    }
    numbers = [
        re.fullmatch(r"(?:s|state)?[ _]?(\d{1,9})(?:[.,]0*)?", label, re.I) for label in labels
    ]
    if all(label in names for label in labels):
        states = [names[label] for label in labels]
    elif all(numbers) and not any(label in names and not label.isdecimal() for label in labels):
        states = [int(number[1]) for number in numbers if number]
    elif np.isfinite(first := body.values[kept, 0]).all() and (first == first.round()).all():
        states = np.clip(first, -1, 1e9).astype(int).tolist()  # as savetxt writes whole numbers
    else:
        states = []
        for row, label in zip(kept, labels, strict=True):
            with located(f"{table.source}, line {body.lines[row]}"):
                states.append(names[label] if label in names else world.find_state(label))
    if sorted(states) == list(range(1, world.shape[0] + 1)):  # R and MATLAB count from 1
        return np.array([state - 1 for state in states])
    if min(states) < 0 or max(states) >= world.shape[0]:
        raise wrong_shape(table.source, (max(*states, len(states) - 1) + 1, world.shape[1]), world)
    seen = set()
    for row, state in zip(kept, states, strict=True):
        if state in seen:
            raise table.error(
                body.lines[row], f"a second row for state {world.state_name(state)!r}"
            )
        seen.add(state)
    return np.array(states)


def _is_number(table: Separated, field: str) -> bool:
    try:
        table.number(field)
    except ValueError:
        return False
    return True


def _has_letter(field: str) -> bool:
    return not field.isascii() or any(map(str.isalpha, field))
