"""Find a list of transitions in text: a table, or lines that start with a keyword."""

import io
import re
from contextlib import suppress
from itertools import chain

from qtui.engine.errors import InputError
from qtui.engine.separated import Separated, error_at
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.transitions import COLUMNS, FORM, Facts, Row, columns_of, definition_of

_REWARD_FIRST = (*COLUMNS[:3], "reward", "probability")


def read_transitions(text: str, source: str) -> Definition | None:
    """None if the text does not say that it is such a list."""
    if re.search(r"(?im)^transition[ \t]+\d", text[:100_000]):
        return _read_keyword_lines(text, source)
    if not re.search(r"(?i)\b(a|act)\b|action", text[:10_000]):
        return None
    table = Separated(io.StringIO(text), source)
    columns = columns_of(header := next(iter(table), (0, []))[1])
    is_clear = len(columns) > 2 or "action" in map(str.lower, header)
    if not ({"state", "action"} <= columns.keys() and is_clear):
        return None
    return definition_of(table, source, read_number=table.number)


def read_untitled_transitions(text: str, source: str) -> Definition | None:
    """Five columns with no header, if only one of the last two can be the probabilities."""
    table = Separated(io.StringIO(text), source)
    if table.width != 5 or not re.search(r"[2-9]", text):  # or a map of 0 and 1
        return None
    readings = []
    for header in (COLUMNS, _REWARD_FIRST):
        with suppress(InputError):
            readings.append(
                definition_of(chain([(0, header)], table), source, Facts(), table.number)
            )
    if len(readings) > 1 and readings[0] != readings[1]:
        raise InputError(f"{source}: which column is the reward? Add a header. {FORM}")
    return readings[0] if readings else None


def _read_keyword_lines(text: str, source: str) -> Definition:
    """Lines such as `transition 0 1 2 REWARD PROBABILITY`, `end 3`, `start 0`, `discount 0.9`."""
    rows, said = list[Row]([(0, _REWARD_FIRST)]), dict[str, list[str]]()
    for line, row in enumerate(text.lower().split("\n"), 1):
        match row.split():
            case ["transition", *fields] if len(fields) == len(COLUMNS):
                rows.append((line, fields))
            case ["transition", *_]:
                form = "write: transition STATE ACTION NEXT REWARD PROBABILITY"
                raise error_at(source, line, form)
            case [keyword, *values] if values:
                said[keyword] = values
    start, discount = (said[key][0] if key in said else None for key in ("start", "discount"))
    return definition_of(rows, source, Facts(start, frozenset(said.get("end", ())), discount))
