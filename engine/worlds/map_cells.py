"""Find the cells in the text of a map, whether packed or separated."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, dropwhile
from typing import NamedTuple

from qtui.engine.errors import InputError, located
from qtui.engine.separated import FENCE, Separated, error_at
from qtui.engine.worlds.layout import FLOOR, MOST_CELLS, MOST_ROWS, WALL, check_size
from qtui.engine.worlds.legend import BORROWED, OWN, Legend, is_number, meanings, named

MOST_SYMBOLS = 10_000
# Rows and columns, on one line or on two, perhaps below a title.
_SIZE = re.compile(r"(?m)^[ \t]*(\d{1,7})(?:(?: ?[,;x×] ?|[ \t]+|[ \t]*\n)(\d{1,7}))?[,; \t]*$")


class Line(NamedTuple):
    number: int
    cells: Sequence[str]  # a text if they are packed
    first_column: int = 1  # of its first cell: a character if packed, else a field


def map_lines(text: str, source: str, legend: Legend) -> list[Line]:
    """The rows of a plain map, without a line above them that gives their size."""
    size = _SIZE.search(text[:300].rpartition("\n")[0])
    if not size or not all(map(_has_word, text[: size.start()].split("\n")[:-1])):
        return _plain_lines(text, source, legend)
    below = _plain_lines(
        "\n" * text.count("\n", 0, size.end()) + text[size.end() :], source, legend
    )
    found = len(below), len(below[0].cells) if below else 0
    if sorted(found) == sorted((int(size[1]), int(size[2] or size[1]))):
        return below
    lines = _plain_lines(text, source, legend)
    is_row = isinstance(lines[0].cells, list) and len(lines[0].cells) == found[1]
    if size[2] and below and not is_row and not re.fullmatch(r"[01\s,;]*", size[0]):
        problem = "the size is given as {} × {}, but the map is {} × {}".format(
            *size.groups(), *found
        )
        raise error_at(source, text.count("\n", 0, size.start()) + 1, problem)
    return lines


def moving_ai_lines(text: str, source: str) -> list[Line] | None:
    """The rows below a MovingAI header, or None if there is no such header."""
    header = re.match(r"\s*((?:(?:type|height|width)[ \t]+\w+\s+){2,3})map[ \t]*\n", text, re.I)
    if not header:
        return None
    size = dict(re.findall(r"(height|width)\s+(\d{1,9})\b", header[1].lower()))
    if len(size) < 2:
        raise InputError(f"{source}: a MovingAI header needs a height and a width, as numbers")
    height, width = int(size["height"]), int(size["width"])
    with located(source):
        check_size(height, width)
    body = _numbered(text[header.end() :], source, header[0].count("\n") + 1)
    lines = [Line(number, str(row).strip()) for number, row, _ in body if str(row).strip()]
    if len(lines) != height:
        raise InputError(f"{source}: the header says {height} rows, but {len(lines)} follow")
    for line in lines:
        if len(line.cells) != width:
            problem = f"{len(line.cells)} cells, but the header says {width}"
            raise error_at(source, line.number, problem, min(len(line.cells), width) + 1)
    return lines


def _numbered(text: str, source: str, first: int = 1) -> list[Line]:
    if text.count("\n") > MOST_ROWS:
        raise InputError(f"{source}: more than the limit of {MOST_ROWS:,} lines. Use a smaller map")
    return [Line(number, line) for number, line in enumerate(text.split("\n"), first)]


def _plain_lines(text: str, source: str, legend: Legend) -> list[Line]:
    known = {**OWN, **BORROWED, **legend}
    lines = _numbered(text, source)
    if len(set(re.findall(r"[^\s,;|]+", text))) > MOST_SYMBOLS + len(lines):
        raise InputError(f"{source}: more than {MOST_SYMBOLS:,} different cells. Is it a map?")
    table = Separated(io.StringIO(text), source, comments=False, bare_rows=True)
    if table.width > 1 and table.separator != " ":
        if text.count(table.separator) > 2 * MOST_CELLS:
            with located(source):
                check_size(table.line_count, table.width)
        rows = [Line(*row) for row in table]
        if table.separator != "|" or _single_cells(rows, known):  # | also draws walls
            return _separated(rows, legend)
    packed = _without_notes(lines, known)
    spaced = [Line(line.number, str(line.cells).split()) for line in packed]
    symbols = Counter(chain.from_iterable(line.cells for line in packed))
    spaces_are_floor = legend.get(" ") == FLOOR or not _has_floor(symbols, legend)
    has_words = any(len(cell) > 1 or is_number(cell) for line in spaced for cell in line.cells)
    counts, lengths = ({len(line.cells) for line in each} for each in (spaced, packed))
    lined_up = len(lengths) == 1 and (len(counts) > 1 or (spaces_are_floor and not has_words))
    if counts - {1} and not lined_up and _single_cells(spaced, known):
        return _separated(spaced, legend)
    if spaces_are_floor and packed:
        return _with_spaces_as_floor(packed, lines, source, legend)
    return _trimmed(packed)


def _has_word(text: str) -> bool:
    """Or is blank. A row of cells has few kinds of letter, or capitals only."""
    return not text.strip() or bool(re.search(r"[a-z]{3}|```", text))


def _has_floor(symbols: Counter[str], legend: Legend) -> bool:
    """Whether anything but a blank stands for floor."""
    marks = Counter({symbol: count for symbol, count in symbols.items() if symbol.strip()})
    return FLOOR in meanings(marks, legend).values()


def _without_notes(lines: list[Line], known: Legend) -> list[Line]:
    """Drop blank lines, and prose above or below the map: a title, a comment, a key."""
    lines = [line for line in lines if (text := str(line.cells).strip()) and text[:3] != FENCE]
    lengths = Counter(len(str(line.cells).strip()) for line in lines)

    def is_prose(line: Line) -> bool:
        text = str(line.cells).strip()
        words = set(re.findall(r"[^\W\d_]{3,}", text[:200]))
        letters = set("".join(words))
        strange = letters - named(letters, known).keys()
        all_cells = _single_cells([Line(0, text[:200].split())], known)
        return len(strange) > 1 and not all_cells and lengths[len(text)] < max(lengths.values())

    below_title = list(dropwhile(is_prose, lines))
    return list(dropwhile(is_prose, reversed(below_title)))[::-1]


def _single_cells(lines: list[Line], known: Legend) -> bool:
    """Whether each field is one cell, and not a run of them."""
    longer = {field for line in lines for field in line.cells if len(field) > 1}
    return all(map(is_number, longer - named(longer, known).keys()))


def _trimmed(lines: list[Line]) -> list[Line]:
    """Without margins and quotation marks."""
    trimmed = []
    for number, cells, _ in lines:
        row = str(cells).strip()
        quoted = re.fullmatch(r"([\"'])(.+)\1", row)
        trimmed.append(Line(number, quoted[2] if quoted else row, str(cells).index(row) + 1))
    return trimmed


def _with_spaces_as_floor(
    marked: list[Line], lines: list[Line], source: str, legend: Legend
) -> list[Line]:
    """A row or a column of spaces is floor too. Only a margin outside walls is dropped."""
    trimmed = _trimmed(marked)
    first, last, blank = marked[0].number - 1, marked[-1].number - 1, " " * len(marked[0].cells)
    rows = [str(line.cells) for line in trimmed]
    rim = Counter(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows))
    kinds = meanings(rim, legend)
    doors = sum(count for cell, count in rim.items() if kinds.get(cell) != WALL)
    walled = len(rows) > 2 >= doors and len(set(map(len, rows))) == 1
    walled &= all(line.cells != blank for line in lines[first:last])
    if walled or all(re.fullmatch(r"\s*([\"']).+\1\s*", str(line.cells)) for line in marked):
        return trimmed
    while first > 0 and lines[first - 1].cells == blank:
        first -= 1
    while last + 1 < len(lines) and lines[last + 1].cells == blank:
        last += 1
    for line in lines[first : last + 1]:
        if not line.cells:
            problem = "an empty line, in a map whose floor is spaces. Fill it, or delete it"
            raise error_at(source, line.number, problem)
    return lines[first : last + 1]


def _separated(lines: list[Line], legend: Legend) -> list[Line]:
    """Empty fields are floor if nothing else is. Otherwise they are a spreadsheet's padding."""
    filled = [line for line in lines if any(line.cells)]
    only_first = filled and not any(any(line.cells[1:]) for line in filled)
    if only_first and any(
        len(line.cells[0]) > 1 and not is_number(line.cells[0]) for line in filled
    ):
        return [Line(line.number, line.cells[0].strip("'")) for line in filled]  # packed rows
    lines = _without_index(lines)
    counts = Counter(chain.from_iterable(line.cells for line in lines))
    if "" in counts and not _has_floor(counts, legend):
        return lines
    filled = [line for line in lines if any(line.cells)]
    margin = min((next(n for n, c in enumerate(line.cells) if c) for line in filled), default=0)
    return [
        Line(number, list(dropwhile(lambda c: not c, cells[margin:][::-1]))[::-1], column + margin)
        for number, cells, column in filled
    ]


def _without_index(lines: list[Line]) -> list[Line]:
    """Drop the column and row numbers that pandas writes. 0,1 alone is floor and wall."""

    def counts_up(fields: Sequence[str], least: int = 3) -> bool:
        return len(fields) >= least and all(field == str(n) for n, field in enumerate(fields))

    if lines and counts_up(lines[0].cells):
        lines = lines[1:]
    corner = len(lines) > 1 and lines[0].cells[0] == "" and counts_up(lines[0].cells[1:], 2)
    below = lines[1:] if corner else lines
    if counts_up([line.cells[0] for line in below], 1 if corner else 3):
        return [Line(line.number, line.cells[1:], 2) for line in below]
    return lines
