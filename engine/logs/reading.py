"""Read a log from CSV or JSON, a block of rows at a time."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import compress, islice, repeat
from pathlib import Path
from typing import Any, TextIO

import msgspec

from qtui.engine.errors import InputError, error_at, located
from qtui.engine.files import as_text_file, check_bytes, reading
from qtui.engine.formats import refuse_other_kinds
from qtui.engine.headings import find_columns
from qtui.engine.logs.assembly import assemble
from qtui.engine.logs.columns import NAMES, Block, FileColumns, columns_in
from qtui.engine.logs.log import Log
from qtui.engine.separated import FENCE, LONGEST_LINE, Separated

MOST_BYTES = 2_000_000_000
MOST_ROWS = 10_000_000
MOST_WHOLE_BYTES = 50_000_000  # of JSON that is one value, and so is held whole
BLOCK = 2048
CUT_SHORT = "The last line is cut short, as a crash leaves it, and was left out."

_COMMENTS = FENCE, "#", "//"
_NOT_JSON = ValueError, RecursionError, msgspec.MsgspecError

Objects = Iterator[tuple[int, dict[str, Any]]]  # each with its number


def read_log(path: Path) -> list[Log]:
    """One log for each of the file's runs."""
    columns, remarks = FileColumns(), list[str]()
    with reading(path, MOST_BYTES) as opened:
        refuse_other_kinds(opened, path)
        file = as_text_file(opened)
        head = file.read(2**16).splitlines(keepends=True)
        start = "".join(line for line in head if not line.startswith(_COMMENTS)).lstrip()
        file.seek(0)
        if re.match(r'\[\s*\{|\{\s*"[^"]*"\s*:\s*\{\s*"0"', start):
            check_bytes(opened, MOST_WHOLE_BYTES)
            blocks = _json_blocks(_whole_json(file.read()), "item")
        elif start.startswith("{"):
            blocks = _json_blocks(_json_lines(file, remarks), "line")
        else:
            blocks = _csv_blocks(Separated(file), remarks)
        for block in blocks:
            columns.add(block)
            if columns.count > MOST_ROWS:
                raise InputError(f"more than the limit of {MOST_ROWS:,} rows. Keep the first")
        if not columns.count:
            raise InputError("no rows to check. Did the loop take a step?")
    return assemble(columns, str(path), remarks)


def _csv_blocks(table: Separated, remarks: list[str]) -> Iterator[Block]:
    headings: tuple[str, ...] = ()
    for lines, columns in table.blocks(BLOCK):
        if not headings:
            headings = _header(table, tuple(column[0] for column in columns))
            with located(f"line {lines[0]}"):
                needed = 1 + max(map(headings.index, columns_in(headings).values()))
        ragged = f"{len(columns)} fields, where the header has {len(headings)}"
        if len(columns) < needed:
            if lines[0] < table.line_count:
                raise error_at(lines[0], ragged)
            remarks.append(CUT_SHORT)
            return
        for column in filter(any, columns[len(headings) :]):
            raise error_at(next(compress(lines, column)), ragged)
        if headings[needed - 1] in columns[needed - 1]:  # a script that appends writes it again
            data = [row[:needed] != headings[:needed] for row in zip(*columns, strict=True)]
            lines, columns = list(compress(lines, data)), [list(compress(c, data)) for c in columns]
        if lines:
            fields = dict(zip(headings, columns, strict=False))
            yield Block(lines, fields, table.number, not table.decimal_comma)


def _header(table: Separated, first_row: tuple[str, ...]) -> tuple[str, ...]:
    """`np.savetxt` writes it as a comment."""
    comments = (line.lstrip("# ") for line in table.preamble[::-1] if line.startswith("#"))
    rows = first_row, *(tuple(table.split(line)) for line in comments)
    return next((row for row in rows if "reward" in find_columns(row, NAMES)), first_row)


def _json_blocks(objects: Objects, unit: str) -> Iterator[Block]:
    while batch := dict(islice(objects, BLOCK)):
        keys = sorted(set().union(*batch.values()))
        used = find_columns(keys, NAMES).values()
        fields = {key: list(map(dict.get, batch.values(), repeat(key))) for key in used}
        yield Block(list(batch), dict.fromkeys(keys, ()) | fields, unit=unit)


def _json_lines(file: TextIO, remarks: list[str]) -> Objects:
    decoder = msgspec.json.Decoder(dict[str, Any])
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
        try:
            try:
                yield number, decoder.decode(line)
            except msgspec.DecodeError:  # only the slower parser knows NaN
                if line.strip() and not line.startswith(_COMMENTS):
                    yield number, msgspec.convert(json.loads(line.rstrip(", \n")), dict)
        except _NOT_JSON as error:
            is_long = len(line) == LONGEST_LINE
            if number == 1 or is_long or line.endswith("\n"):
                problem = f"longer than the limit of {LONGEST_LINE:,} characters"
                problem = problem if is_long else 'not JSON such as {"state": 0, "action": 1}'
                advice = "Write one object a line, as json.dumps does"
                raise error_at(number, f"{problem}. {advice}", getattr(error, "colno", 1)) from None
            remarks.append(CUT_SHORT)


def _whole_json(text: str) -> Objects:
    """A list of objects, or an object of columns, as pandas writes by default."""
    try:
        whole = msgspec.convert(json.loads(text), list[dict[str, Any]] | dict[str, dict[str, Any]])
    except _NOT_JSON as error:
        raise InputError(f"not a JSON list of objects ({error})") from None
    if isinstance(whole, dict):
        rows = next(iter(whole.values()))
        whole = [{heading: column.get(row) for heading, column in whole.items()} for row in rows]
    return enumerate(whole, 1)
