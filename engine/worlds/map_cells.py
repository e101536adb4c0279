"""Find the cells in the text of a map, whether packed, separated or pasted from code."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, dropwhile
from typing import NamedTuple

from qtui.engine.errors import InputError, located
from qtui.engine.separated import FENCE, Separated, error_at
from qtui.engine.worlds.layout import FLOOR, check_size
from qtui.engine.worlds.legend import BORROWED, OWN, Legend, meanings, named


class Line(NamedTuple):
    number: int
    cells: Sequence[str]
    first_column: int = 1  # of its first cell: a character if packed, else a field


def plain_lines(text: str, source: str, legend: Legend) -> list[Line]:
    known = {**OWN, **BORROWED, **legend}
    lines = _without_brackets(text).split("\n")
    table = Separated(lines, source, comments=False, bare_rows=True)
    if table.width > 1 and table.separator != " ":
        rows = [Line(*row) for row in table]
        if table.separator != "|" or _single_cells(rows, known):  # | also draws walls
            return _separated(rows, legend)
    packed = _without_notes([Line(n, line) for n, line in enumerate(lines, 1)], known)
    spaced = [Line(line.number, str(line.cells).split()) for line in packed]
    counts, lengths = ({len(line.cells) for line in each} for each in (spaced, packed))
    spaces_are_floor = len(counts) > 1 and len(lengths) == 1
    if counts - {1} and not spaces_are_floor and _single_cells(spaced, known):
        return _separated(spaced, legend)
    return _packed(packed)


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
    body = enumerate(text[header.end() :].split("\n"), header[0].count("\n") + 1)
    lines = [Line(number, line.strip()) for number, line in body if line.strip()]
    if len(lines) != height:
        raise InputError(f"{source}: the header says {height} rows, but {len(lines)} follow")
    for line in lines:
        if len(line.cells) != width:
            problem = f"{len(line.cells)} cells, but the header says {width}"
            raise error_at(source, line.number, problem, min(len(line.cells), width) + 1)
    return lines


def _without_brackets(text: str) -> str:
    """A list of strings or of lists, as Python, NumPy or JSON print it, as a row a line."""
    found = re.fullmatch(r"(\s*)(?:\w+ *= *)?\[(\s*[\[\"'].*)\],?\s*", text, re.DOTALL)
    if not found:
        return text
    if "[" in found[2]:
        return found[1] + re.sub(r"\],?|[\[\"']", "", re.sub(r"\],? *\[", "\n", found[2]))
    return found[1] + re.sub(r"[\"'],?", "", re.sub(r"[\"'], *[\"']", "\n", found[2]))


def _without_notes(lines: list[Line], known: Legend) -> list[Line]:
    """Drop blank lines, and prose above or below the map: a title, a comment, a key."""
    lines = [line for line in lines if (text := str(line.cells).strip()) and text[:3] != FENCE]
    lengths = Counter(len(str(line.cells).strip()) for line in lines)

    def is_prose(line: Line) -> bool:
        text = str(line.cells).strip()
        words = set(re.findall(r"[^\W\d_]{3,}", text[:200]))
        letters = set("".join(words))
        strange = letters - named(letters, known).keys()
        all_cells = _single_cells([Line(0, text.split())], known)
        return len(strange) > 1 and not all_cells and lengths[len(text)] < max(lengths.values())

    below_title = list(dropwhile(is_prose, lines))
    return list(dropwhile(is_prose, reversed(below_title)))[::-1]


def _single_cells(lines: list[Line], known: Legend) -> bool:
    """Whether each field is one cell, and not a run of them."""
    longer = {field for line in lines for field in line.cells if len(field) > 1}
    return all(map(_is_number, longer - named(longer, known).keys()))


def _is_number(field: str) -> bool:
    return bool(re.fullmatch(r"-?\d(\.\d*)?(e\+0+)?", field.lower()))


def _packed(lines: list[Line]) -> list[Line]:
    """Margins are dropped, unless spaces are floor and the rows need them to line up."""
    texts = [str(line.cells) for line in lines]
    indents = [len(text) - len(text.lstrip()) for text in texts]
    if any(" " in text.strip() for text in texts):
        indents = [min(indents)] * len(texts)
    trimmed = [text[indent:].rstrip() for text, indent in zip(texts, indents, strict=True)]
    if len(set(map(len, trimmed))) > 1 and len(set(map(len, texts))) == 1:
        return lines
    rows = zip(lines, trimmed, indents, strict=True)
    return [Line(line.number, _unquoted(text), indent + 1) for line, text, indent in rows]


def _unquoted(row: str) -> str:
    quoted = re.fullmatch(r"([\"'])(.+)\1", row)
    return quoted[2] if quoted else row


def _separated(lines: list[Line], legend: Legend) -> list[Line]:
    """Empty fields are floor if nothing else is. Otherwise they are a spreadsheet's padding."""
    filled = [line for line in lines if any(line.cells)]
    if filled and not any(any(line.cells[1:]) for line in filled):  # packed rows, in one column
        return [Line(line.number, line.cells[0].strip("'")) for line in filled]
    lines = _without_index(lines)
    counts = Counter(filter(None, chain.from_iterable(line.cells for line in lines)))
    if FLOOR not in meanings(counts, legend).values() and any("" in line.cells for line in lines):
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
