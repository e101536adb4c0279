"""Find the cells of a map: in data, or in a text, whether packed or separated."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, dropwhile
from typing import Any, NamedTuple

from qtui.engine.errors import InputError, error_at
from qtui.engine.formats import is_list, is_nested
from qtui.engine.headings import counts_up, text_of
from qtui.engine.separated import FENCE, Separated
from qtui.engine.worlds.layout import FLOOR, MOST_CELLS, MOST_ROWS, WALL, check_size
from qtui.engine.worlds.legend import BORROWED, OWN, Legend, is_number, meanings, named

MOST_SYMBOLS = 10_000
MOVING_AI_HEADER = re.compile(r"(?i)\s*((type|height|width)[ \t]+\w+\s+){2,3}map[ \t]*\n")
# Rows and columns, on one line or on two. Above them may be blank lines, and lines with a word.
_SIZE = re.compile(
    r"(?:(?:[ \t]*|(?=.*(?:[a-z]{3}|```)).*)\n)*"
    r"[ \t]*(\d{1,7})(?:(?: ?[,;x×] ?|[ \t]+|[ \t]*\n)(\d{1,7}))?[,; \t]*\n"
)

Cells = list[list[str]]  # by row
Texts = dict[int, str]  # lines, by their numbers


class Line(NamedTuple):
    number: int
    cells: Sequence[str]  # a text if they are packed
    first_column: int = 1  # of its first cell: a character if packed, else a field


def cells_in(lines: Iterable[Line]) -> Counter[str]:
    return Counter(chain.from_iterable(line.cells for line in lines))


def map_in(data: Any) -> str | Cells:
    """A map's rows, perhaps under one key: as a text, or as cells. Empty for any other data."""
    if isinstance(data, Mapping) and len(data) == 1 and not data.keys() & {"P", "transitions"}:
        (data,) = data.values()
    if not (is_list(data) and all(isinstance(row, str | bytes) or is_list(row) for row in data)):
        return ""
    if not any(map(is_list, data)):
        return "\n".join(map(text_of, data))
    check_size(len(data), max(map(len, data)))
    is_flat = not any(is_nested(cell) for row in data for cell in row)
    return [[text_of(cell).strip() for cell in row] for row in data] if is_flat else ""


def map_lines(text: str | Cells, legend: Legend) -> list[Line]:
    """The rows of a map, without a header that gives their size."""
    if not isinstance(text, str):
        _check_variety(len(set(chain.from_iterable(text))))
        return [Line(*row) for row in enumerate(text, 1)]
    if header := MOVING_AI_HEADER.match(text):
        size = dict(re.findall(r"(height|width)\s+(\d{1,9})\b", header[0].lower()))
        height, width = int(size.get("height", 0)), int(size.get("width", 0))
        check_size(height, width)
    elif header := _SIZE.match(text[:300]):
        height, width = int(header[1]), int(header[2] or header[1])
    else:
        return _rows(text, legend)
    below = _rows("\n" * header[0].count("\n") + text[header.end() :], legend)
    found = len(below), len(below[0].cells) if below else 0
    if found in ((height, width), (width, height)):
        return below
    may_be_cells = found[1] <= 2 or not header[2] or set(header[1] + header[2]) <= set("01")
    if header.re is _SIZE and may_be_cells:
        return _rows(text, legend)
    problem = "the size is given as {} × {}, but the map is {} × {}".format(height, width, *found)
    raise error_at(text.count("\n", 0, header.start(1)) + 1, problem)


def _rows(text: str, legend: Legend) -> list[Line]:
    """The cells may be between separators, between spaces, or packed one to a character."""
    if text.count("\n") > MOST_ROWS:
        raise InputError(f"more than the limit of {MOST_ROWS:,} lines. Use a smaller map")
    fields = set(re.findall(r"[^\s,;|]+", text))  # each packed row may be a field of its own
    _check_variety(max(len(fields) - text.count("\n") - 1, len(set(text))))
    known = {**OWN, **BORROWED, **legend}
    table = Separated(io.StringIO(text), comments=False, bare_rows=True)
    if table.width > 1 and table.separator != " ":
        if text.count(table.separator) > 2 * MOST_CELLS:
            check_size(table.line_count, table.width)
        rows = [Line(*row) for row in table]
        if table.separator != "|" or _are_single(cells_in(rows), known):  # | also draws walls
            return _separated(rows, legend)
    texts = dict(enumerate(text.split("\n"), 1))
    if not (packed := _without_notes(texts, known)):
        return []
    spaced = [Line(number, row.split()) for number, row in packed.items()]
    words, counts = cells_in(spaced), {len(line.cells) for line in spaced}
    symbols = Counter("".join(packed.values()))
    spaces_are_floor = legend.get(" ") == FLOOR or not _has_floor(symbols, legend)
    has_words = any(len(word) > 1 or is_number(word) for word in words)
    is_even = len(set(map(len, packed.values()))) == 1
    lined_up = is_even and (len(counts) > 1 or (spaces_are_floor and not has_words))
    if counts != {1} and not lined_up and _are_single(words, known):
        return _separated(spaced, legend)
    blank = " " * len(packed[min(packed)])
    drawn = [number for number, row in texts.items() if number in packed or row == blank]
    lines = [Line(number, texts[number]) for number in range(drawn[0], drawn[-1] + 1)]
    if not spaces_are_floor or (len(drawn) == len(packed) and _is_walled(packed, legend)):
        return [Line(n, row.strip(), row.index(row.strip()) + 1) for n, row in packed.items()]
    if empty := next((line.number for line in lines if not line.cells), None):
        raise error_at(empty, "an empty line, in a map whose floor is spaces. Fill or delete it")
    return lines


def _check_variety(symbols: int) -> None:
    if symbols > MOST_SYMBOLS:
        raise InputError(f"more than {MOST_SYMBOLS:,} different cells. Is it a map?")


def _has_floor(symbols: Counter[str], legend: Legend) -> bool:
    """Whether anything but a blank stands for floor."""
    marks = Counter({symbol: count for symbol, count in symbols.items() if symbol.strip()})
    return FLOOR in meanings(marks, legend).values()


def _are_single(fields: Iterable[str], known: Legend) -> bool:
    """Whether each field is one cell, and not a run of them."""
    longer = {field for field in fields if len(field) > 1}
    return all(map(is_number, longer - named(longer, known).keys()))


def _without_notes(texts: Texts, known: Legend) -> Texts:
    """Drop blank lines, and prose above or below the map: a title, a comment, a key."""
    filled = {n: row for n, text in texts.items() if (row := text.strip()) and row[:3] != FENCE}
    lengths = Counter(map(len, filled.values()))

    def is_prose(number: int) -> bool:
        start = filled[number][:200]
        letters = set("".join(re.findall(r"[^\W\d_]{3,}", start)))
        strange = letters - named(letters, known).keys()
        is_odd = lengths[len(filled[number])] < max(lengths.values())
        return len(strange) > 1 and is_odd and not _are_single(start.split(), known)

    below_title = list(dropwhile(is_prose, filled))
    return {number: texts[number] for number in sorted(dropwhile(is_prose, below_title[::-1]))}


def _is_walled(packed: Texts, legend: Legend) -> bool:
    """Whether walls go all round, apart from two doors. Spaces outside them are a margin."""
    rows = [row.strip() for row in packed.values()]
    rim = Counter(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows))
    kinds = meanings(rim, legend)
    doors = sum(count for cell, count in rim.items() if kinds.get(cell) != WALL)
    return len(rows) > 2 >= doors and len(set(map(len, rows))) == 1


def _separated(lines: list[Line], legend: Legend) -> list[Line]:
    """Empty fields are floor if nothing else is. Otherwise they are a spreadsheet's padding."""
    has_runs = any(len(line.cells[0]) > 1 and not is_number(line.cells[0]) for line in lines)
    if has_runs and not any(any(line.cells[1:]) for line in lines):  # packed rows, in one column
        return [Line(number, cells[0].strip("'")) for number, cells, _ in lines if cells[0]]
    counts = cells_in(lines := _without_index(lines, legend))
    if "" in counts and not _has_floor(counts, legend):
        return lines
    filled = [line for line in lines if any(line.cells)]
    margin = min((next(n for n, c in enumerate(line.cells) if c) for line in filled), default=0)
    return [
        Line(number, list(dropwhile(lambda c: not c, cells[margin:][::-1]))[::-1], column + margin)
        for number, cells, column in filled
    ]


def _without_index(lines: list[Line], legend: Legend) -> list[Line]:
    """Drop the column and row numbers that pandas writes. 0,1 alone is floor and wall."""
    if lines and counts_up(lines[0].cells):
        _refuse_if_cells(lines[0], lines[1:], legend, "row")
        lines = lines[1:]
    corner = len(lines) > 1 and lines[0].cells[0] == "" and counts_up(lines[0].cells[1:], 2)
    below = lines[1:] if corner else lines
    if not counts_up(index := [line.cells[0] for line in below], 1 if corner else 3):
        return lines
    rest = [Line(line.number, line.cells[1:], 2) for line in below]
    if not corner:
        _refuse_if_cells(Line(lines[0].number, index), rest, legend, "column")
    return rest


def _refuse_if_cells(index: Line, rest: list[Line], legend: Legend, what: str) -> None:
    """The numbers may be cells if the map uses them elsewhere. One may be its only goal."""
    if len(set(index.cells) - cells_in(rest).keys() - legend.keys()) <= 1:
        doubt = f"the first {what} counts 0, 1, 2, so it may be cells or an index"
        raise error_at(index.number, f"{doubt}. Delete an index, or write . and # for 0 and 1")
