"""Read a log from CSV or JSON Lines, a block of rows at a time."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.checking.assembly import Columns, assemble
from qtui.engine.checking.columns import NOTES, REQUIRED, TRUTHS, Fields, bare, columns_in
from qtui.engine.checking.log import CELL, Log, Setup
from qtui.engine.errors import InputError, located
from qtui.engine.files import reading
from qtui.engine.learning.agent import NONE
from qtui.engine.separated import FENCE, SAMPLE_LINES, Separated, error_at

MOST_BYTES = 2_000_000_000
MOST_ROWS = 10_000_000
MOST_ARRAY_BYTES = 50_000_000  # of one JSON array, which cannot be read in blocks
BLOCK = 2048
CUT_SHORT = "The last line is cut short, as a crash leaves it, and was left out."
ONE_STEP = "check follows one-step rules: Q-learning, SARSA, Expected SARSA and Double Q"

_COMMENTS = FENCE, "#", "//"
_TUPLE = re.compile(r"(?<![\w\"])(\((?:[^()\"]|\([^()\"]*\)){1,200}+\)|\[[^\[\]\"]{1,200}+\])")


class Block(NamedTuple):
    lines: Sequence[int]  # the number of each row's line
    fields: dict[str, Sequence[Any]]  # by heading
    number: Callable[[str], float] = lambda text: float(text or "nan")
    plain: bool = True


def read_log(path: Path) -> Log:
    source, remarks = str(path), list[str]()
    with reading(path, MOST_BYTES), path.open(encoding="utf-8-sig") as file:
        head = list(islice(file, SAMPLE_LINES))
        lines = chain(head, file)
        content = "".join(line for line in head if not line.startswith(_COMMENTS)).lstrip()
        if re.match(r"\[\s*\{", content):
            with reading(path, MOST_ARRAY_BYTES):
                blocks = _array_blocks("".join(lines), source)
        elif content.startswith("{"):
            blocks = _json_blocks(lines, source, remarks)
        else:
            if any(_TUPLE.search(line) for line in head[1:] if '"' not in line):
                lines = map(_with_tuples_quoted, lines)  # type: ignore[assignment]
            blocks = _csv_blocks(Separated(lines, source), remarks)
        columns = _collect(blocks, source)
    return assemble(columns, source, remarks)


def _with_tuples_quoted(line: str) -> str:
    """A printed tuple is one field, commas and all."""
    return line if '"' in line else _TUPLE.sub(r'"\1"', line)


def _csv_blocks(table: Separated, remarks: list[str]) -> Iterator[Block]:
    headings: tuple[str, ...] = ()
    short: InputError | None = None  # for a row with too few fields, which only the last may be
    for lines, columns in table.blocks(BLOCK):
        if not headings:
            headings = tuple(column[0] for column in columns)
            with located(f"{table.source}, line {lines[0]}"):
                _require_columns(headings)
            needed = 1 + max(map(headings.index, columns_in(headings).values()))
        if short:
            raise short
        ragged = f"{len(columns)} fields, where the header has {len(headings)}"
        if len(columns) < needed:
            short = table.error(lines[0], ragged)
            if len(lines) > 1:
                raise short
            continue
        for column in filter(any, columns[len(headings) :]):
            raise table.error(next(compress(lines, column)), ragged)
        if headings[needed - 1] in columns[needed - 1]:  # a script that appends writes it again
            data = [row[:needed] != headings[:needed] for row in zip(*columns, strict=True)]
            lines, columns = list(compress(lines, data)), [list(compress(c, data)) for c in columns]
        if lines:
            fields = dict(zip(headings, columns, strict=False))
            yield Block(lines, fields, table.number, not table.decimal_comma)
    if short:
        remarks.append(CUT_SHORT)


def _require_columns(headings: tuple[str, ...]) -> None:
    if missing := [column for column in REQUIRED if column not in columns_in(headings)]:
        found = ", ".join(repr(heading[:20]) for heading in headings[:12])
        raise InputError(
            f"no column for {' or '.join(missing)} among {found}. "
            f"A log names at least {','.join(REQUIRED)} (or s,a,r,sp)"
        )


def _json_blocks(lines: Iterator[str], source: str, remarks: list[str]) -> Iterator[Block]:
    decoder, top = msgspec.json.Decoder(dict[str, Any]), 1
    while batch := list(islice(lines, BLOCK)):
        numbers: Sequence[int] = range(top, top + len(batch))
        try:
            records = list(map(decoder.decode, batch))
        except (msgspec.DecodeError, RecursionError):  # blank lines, NaN, or a real fault
            parsed = {n: _record(line, n, source) for n, line in zip(numbers, batch, strict=True)}
            if parsed[numbers[-1]] is None:
                remarks.append(CUT_SHORT)
            numbers = [n for n, record in parsed.items() if record]
            records = [record for record in parsed.values() if record]
        top += len(batch)
        if records:
            yield _transposed(numbers, records)


def _record(line: str, number: int, source: str) -> dict[str, Any] | None:
    """Empty for a line with nothing to read, and None for an unfinished last line."""
    if not line.strip() or line.startswith(_COMMENTS):
        return {}
    try:
        record = json.loads(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        if number > 1 and not line.endswith("\n"):
            return None
        advice = "Write one object a line, as json.dumps does"
        raise error_at(source, number, f"not JSON. {advice}", getattr(error, "colno", 1)) from None
    if not isinstance(record, dict):
        raise error_at(source, number, 'not an object such as {"state": 0, "action": 1, ...}')
    return record


def _array_blocks(text: str, source: str) -> Iterator[Block]:
    try:
        records = msgspec.convert(json.loads(text), list[dict[str, Any]])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{source}: not a JSON list of objects ({error})") from None
    return iter([_transposed(range(-1, -len(records) - 1, -1), records)])


def _transposed(lines: Sequence[int], records: list[dict[str, Any]]) -> Block:
    keys = dict.fromkeys(sorted(set().union(*records)))
    known = set(columns_in(tuple(keys)).values())
    fields = {k: list(map(dict.get, records, repeat(k))) if k in known else [] for k in keys}
    return Block(lines, dict(fields))


def _collect(blocks: Iterator[Block], source: str) -> Columns:
    fields, count = Fields(), 0
    parts: dict[str, list[tuple[int, NDArray[Any]]]] = defaultdict(list)
    setup, costs, point = None, False, False
    for block in blocks:
        with located(_place(source, block.lines[0])):
            _require_columns(tuple(block.fields))
        headings = columns_in(tuple(block.fields))
        costs = bare(headings["reward"]) == "cost"
        if "update_count" in headings or isinstance(_first(block, headings, "updates"), list):
            raise InputError(f"{source}: its steps make no update or several, and {ONE_STEP}")
        for column, heading in headings.items():
            if column not in NOTES:
                parts[column].append((count, _read(fields, column, heading, block, source)))
            elif column in ("seen", "written") and "setup" in headings:
                parts[column].append((count, _cells(fields, heading, block, count, source)))
        setup = setup or _setup(_first(block, headings, "setup"))
        point |= "." in str(_first(block, headings, "q_after"))
        count += len(block.lines)
        if count > MOST_ROWS:
            raise InputError(f"{source}: more than the limit of {MOST_ROWS:,} rows. Keep the first")
    if not count:
        raise InputError(f"{source}: no rows to check. Did the loop take a step?")
    for action in range(min(setup.actions, fields.actions.most) if setup else 0):
        with located(source):
            fields.actions.read([action])
    cells = {
        name: np.concatenate([np.zeros(0, CELL), *(part for _, part in parts.pop(name, ()))])
        for name in ("seen", "written")
    }
    arrays = {name: _joined(parts.pop(name), count) for name in list(parts)}
    names = {column: tuple(labels.names) for column, labels in fields.labels.items()}
    return Columns(arrays | cells, names, setup, costs, point)


def _first(block: Block, headings: Mapping[str, str], column: str) -> Any:
    return block.fields[headings[column]][0] if column in headings else None


def _setup(note: Any) -> Setup | None:
    """None for a column of this name that `record` did not write."""
    try:
        return msgspec.convert(json.loads(note) if isinstance(note, str) else note, Setup)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None


def _read(fields: Fields, column: str, heading: str, block: Block, source: str) -> NDArray[Any]:
    """A block of one column. Only a fault makes it look at the rows one by one."""

    def read(given: Sequence[Any]) -> NDArray[Any] | None:
        try:
            with located(source):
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
    raise InputError(f"{_place(source, line)}: {heading[:40]!r} {problem}")


def _cells(fields: Fields, heading: str, block: Block, first: int, source: str) -> NDArray[Any]:
    cells: list[tuple[int, int, int, float]] = []
    notes = block.fields[heading]
    for index in compress(range(len(notes)), notes):
        try:
            cells += fields.cells(first + index, notes[index])
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            form = 'values by state, such as {"36": [0.5, null]}'
            place = _place(source, block.lines[index])
            raise InputError(f"{place}: {heading!r} must hold {form}") from None
    return np.array(cells, CELL)


def _joined(parts: list[tuple[int, NDArray[Any]]], count: int) -> NDArray[Any]:
    """JSON may leave a key out of whole blocks."""
    dtype = parts[0][1].dtype
    column = np.full(count, math.nan if dtype.kind == "f" else NONE, dtype)
    for first, part in parts:
        column[first : first + len(part)] = part
    return column


def _place(source: str, line: int) -> str:
    """Below 0, a line stands for an item of a JSON array."""
    return f"{source}, line {line}" if line > 0 else f"{source}, item {-line}"
