"""Read a log from CSV or JSON Lines, a block of rows at a time."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.errors import InputError, error_at, located
from qtui.engine.files import as_text_file, check_bytes, reading
from qtui.engine.formats import refuse_other_kinds
from qtui.engine.headings import bare
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.assembly import FileColumns, assemble
from qtui.engine.logs.columns import (
    LISTED_UPDATE,
    NOTES,
    REQUIRED,
    TRUTHS,
    Fields,
    columns_in,
)
from qtui.engine.logs.log import CELL, Log, Setup
from qtui.engine.separated import FENCE, LONGEST_LINE, Separated

MOST_BYTES = 2_000_000_000
MOST_ROWS = 10_000_000
MOST_WHOLE_BYTES = 50_000_000  # of JSON that is one value, and so is held whole
BLOCK = 2048
TOO_MANY_ROWS = f"more than the limit of {MOST_ROWS:,} rows. Keep the first"
CUT_SHORT = "The last line is cut short, as a crash leaves it, and was left out."

_COMMENTS = FENCE, "#", "//"


class Block(NamedTuple):
    lines: Sequence[int]  # the number of each row's line
    fields: dict[str, Sequence[Any]]  # by heading
    number: Callable[[str], float] = lambda text: float(text or "nan")
    plain: bool = True


def read_log(path: Path) -> list[Log]:
    """One log for each of the file's runs."""
    source, remarks = str(path), list[str]()
    with reading(path, MOST_BYTES) as opened:
        refuse_other_kinds(opened, path)
        file = as_text_file(opened)
        head = file.read(2**16).splitlines(keepends=True)
        start = "".join(line for line in head if not line.startswith(_COMMENTS)).lstrip()
        file.seek(0)
        if re.match(r'\[\s*\{|\{\s*"[^"]*"\s*:\s*\{\s*"0"', start):
            check_bytes(opened, MOST_WHOLE_BYTES)
            blocks = iter([_whole_json_block(file.read())])
        elif start.startswith("{"):
            blocks = _json_blocks(_bounded_lines(file), remarks)
        else:
            blocks = _csv_blocks(Separated(file), remarks)
        columns = _collect(blocks)
    return assemble(columns, source, remarks)


def _bounded_lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
        if len(line) == LONGEST_LINE:
            problem = f"longer than the limit of {LONGEST_LINE:,} characters"
            raise error_at(number, f"{problem}. Write one object a line")
        yield line


def _csv_blocks(table: Separated, remarks: list[str]) -> Iterator[Block]:
    if table.line_count > 2 * MOST_ROWS:  # with room for an empty line after each
        raise InputError(TOO_MANY_ROWS)
    headings: tuple[str, ...] = ()
    short: InputError | None = None  # for a row with too few fields, which only the last may be
    for lines, columns in table.blocks(BLOCK):
        if not headings:
            headings = _header(table, tuple(column[0] for column in columns))
            with located(_place(lines[0])):
                _require_columns(headings)
            needed = 1 + max(map(headings.index, columns_in(headings).values()))
        if short:
            raise short
        ragged = f"{len(columns)} fields, where the header has {len(headings)}"
        if len(columns) < needed:
            short = error_at(lines[0], ragged)
            if len(lines) > 1:
                raise short
            continue
        for column in filter(any, columns[len(headings) :]):
            raise error_at(next(compress(lines, column)), ragged)
        if headings[needed - 1] in columns[needed - 1]:  # a script that appends writes it again
            data = [row[:needed] != headings[:needed] for row in zip(*columns, strict=True)]
            lines, columns = list(compress(lines, data)), [list(compress(c, data)) for c in columns]
        if lines:
            fields = dict(zip(headings, columns, strict=False))
            yield Block(lines, fields, table.number, not table.decimal_comma)
    if short:
        remarks.append(CUT_SHORT)


def _header(table: Separated, first_row: tuple[str, ...]) -> tuple[str, ...]:
    """`np.savetxt` writes it as a comment."""
    comments = (line.lstrip("# ") for line in table.preamble[::-1] if line.startswith("#"))
    above = (tuple(table.split(line)) for line in comments)
    return next((row for row in (first_row, *above) if "reward" in columns_in(row)), first_row)


def _require_columns(headings: tuple[str, ...]) -> None:
    known = {*columns_in(headings), "action" if "v_after" in columns_in(headings) else ""}
    if missing := [column for column in REQUIRED if column not in known]:
        found = ", ".join(repr(heading[:20]) for heading in headings[:12])
        raise InputError(
            f"no column for {' or '.join(missing)} among {found}. "
            f"A log names at least {','.join(REQUIRED)} (or s,a,r,sp)"
        )


def _json_blocks(lines: Iterator[str], remarks: list[str]) -> Iterator[Block]:
    decoder, top = msgspec.json.Decoder(dict[str, Any]), 1
    while batch := list(islice(lines, BLOCK)):
        numbers: Sequence[int] = range(top, top + len(batch))
        try:
            records = list(map(decoder.decode, batch))
        except (msgspec.DecodeError, RecursionError):  # blank lines, NaN, or a real fault
            parsed = {n: _record(line, n) for n, line in zip(numbers, batch, strict=True)}
            if parsed[numbers[-1]] is None:
                remarks.append(CUT_SHORT)
            numbers = [n for n, record in parsed.items() if record]
            records = [record for record in parsed.values() if record]
        top += len(batch)
        if records:
            yield _transposed(numbers, records)


def _record(line: str, number: int) -> dict[str, Any] | None:
    """Empty for a line with nothing to read, and None for an unfinished last line."""
    if not line.strip() or line.startswith(_COMMENTS):
        return {}
    try:
        record = json.loads(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        if number > 1 and not line.endswith("\n"):
            return None
        advice = "Write one object a line, as json.dumps does"
        raise error_at(number, f"not JSON. {advice}", getattr(error, "colno", 1)) from None
    if not isinstance(record, dict):
        raise error_at(number, 'not an object such as {"state": 0, "action": 1, ...}')
    return record


def _whole_json_block(text: str) -> Block:
    """A list of objects, or an object of columns, as pandas writes by default."""
    try:
        whole = msgspec.convert(json.loads(text), list[dict[str, Any]] | dict[str, dict[str, Any]])
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"not a JSON list of objects ({error})") from None
    if isinstance(whole, list):
        return _transposed(range(-1, -len(whole) - 1, -1), whole)
    rows = next(iter(whole.values()))
    columns = {heading: list(map(column.get, rows)) for heading, column in whole.items()}
    return Block(range(-1, -len(rows) - 1, -1), dict(columns))


def _transposed(lines: Sequence[int], records: list[dict[str, Any]]) -> Block:
    keys = dict.fromkeys(sorted(set().union(*records)))
    known = set(columns_in(tuple(keys)).values())
    fields = {k: list(map(dict.get, records, repeat(k))) if k in known else [] for k in keys}
    return Block(lines, dict(fields))


def _collect(blocks: Iterator[Block]) -> FileColumns:
    fields, count, costs = Fields(), 0, False
    parts: dict[str, list[tuple[int, NDArray[Any]]]] = defaultdict(list)
    notes = {name: [np.zeros(0, CELL)] for name in ("seen", "written", "legal")}
    notes["updates"], setups = [np.zeros(0, LISTED_UPDATE)], dict[int, Setup]()
    for block in blocks:
        with located(_place(block.lines[0])):
            _require_columns(tuple(block.fields))
        headings = columns_in(tuple(block.fields))
        costs = bare(headings["reward"]) == "cost"
        for column, heading in headings.items():
            given = block.fields[heading]
            if column not in NOTES:
                parts[column].append((count, _read(fields, column, heading, block)))
            elif column == "setup":
                noted = compress(enumerate(given, count), given)
                setups |= {row: setup for row, note in noted if (setup := _setup(note))}
            elif isinstance(given[0], list) if column == "updates" else "setup" in headings:
                notes[column].append(_notes(fields, column, heading, block, count))
        count += len(block.lines)
        if count > MOST_ROWS:
            raise InputError(TOO_MANY_ROWS)
    if not count:
        raise InputError("no rows to check. Did the loop take a step?")
    fields.actions.read(range(min(setups[0].actions, fields.actions.most) if 0 in setups else 0))
    arrays = {name: _joined(parts.pop(name), count) for name in list(parts)}
    names = {column: tuple(labels.names) for column, labels in fields.labels.items()}
    joined = {name: np.concatenate(records) for name, records in notes.items()}
    return FileColumns(arrays, joined, names, setups, costs)


def _setup(note: Any) -> Setup | None:
    """None for a column of this name that `record` did not write."""
    try:
        return msgspec.convert(json.loads(note) if isinstance(note, str) else note, Setup)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None


def _read(fields: Fields, column: str, heading: str, block: Block) -> NDArray[Any]:
    """A block of one column. Only a fault makes it look at the rows one by one."""

    def read(given: Sequence[Any]) -> NDArray[Any] | None:
        try:
            values = fields.read(column, given, block.number, block.plain)
        except InputError:
            raise
        except (ValueError, TypeError, OverflowError):
            return None
        absent = ~np.isfinite(values) if column == "reward" else values < 0
        return None if column in ("state", "action", "reward") and absent.any() else values

    if (values := read(block.fields[heading])) is not None:
        return values
    line, field = next(
        pair
        for pair in zip(block.lines, block.fields[heading], strict=True)
        if read(pair[1:]) is None
    )
    kind = "true or false" if column in TRUTHS else "a finite number"
    problem = "is empty" if field in (None, "") else f"must be {kind}, not {str(field)[:40]!r}"
    raise error_at(_place(line), f"{heading[:40]!r} {problem}")


def _notes(fields: Fields, column: str, heading: str, block: Block, first: int) -> NDArray[Any]:
    read, dtype, form = fields.cells, CELL, 'values by state, such as {"36": [0.5, null]}'
    if column == "updates":
        read, dtype, form = fields.updates, LISTED_UPDATE, "objects with a state and an action"
    records, notes = [], block.fields[heading]
    for index in compress(range(len(notes)), notes):
        try:
            records += read(first + index, notes[index])
        except (ValueError, TypeError, AttributeError, KeyError, OverflowError, RecursionError):
            raise error_at(_place(block.lines[index]), f"{heading!r} must hold {form}") from None
    return np.array(records, dtype)


def _joined(parts: list[tuple[int, NDArray[Any]]], count: int) -> NDArray[Any]:
    """JSON may leave a key out of whole blocks."""
    dtype = parts[0][1].dtype
    column = np.full(count, math.nan if dtype.kind == "f" else NONE, dtype)
    for first, part in parts:
        column[first : first + len(part)] = part
    return column


def _place(line: int) -> str:
    """Below 0, a line stands for an item of a JSON array."""
    return f"line {line}" if line > 0 else f"item {-line}"
