"""Tables of separated text, as people and their spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice, repeat
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

Row = tuple[int, list[str]]  # the line's number, from 1, and its fields without their padding

SEPARATORS = "\t;,| "
SAMPLE_LINES = 200

FENCE = "```"  # around text copied from a chat or a README
MISSING = {"", "na", "n/a", "#n/a", "none", "null"}
_SPREADSHEET_ERROR = re.compile(r'"?#(N/A|[A-Z/0]+[!?])')  # a damaged row, not a comment
_COMMA_DECIMAL = re.compile(r"[-+−]?(\d+|[1-9]\d{0,2}([.\s]\d{3})+)(,\d+)?([eE][-+]?\d+)?")
_COMMA_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


class Separated:
    """A table, read once and a row at a time, however long it is.

    The separator and the decimal mark are judged from the first lines. Iterating gives the
    header, if there is one, and the data. It passes over Excel's `sep=` line, titles above
    the table, comments and empty rows. With `bare_rows`, a row of only separators is kept.
    """

    def __init__(
        self, lines: Iterable[str], source: str, comments: bool = True, bare_rows: bool = False
    ) -> None:
        self.source = source
        self._comments = (FENCE, "#", '"#') if comments else (FENCE,)
        self._bare_rows = bare_rows
        lines = iter(lines)
        head = list(islice(lines, SAMPLE_LINES))
        declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE) if head else None
        if declared and declared[1] not in SEPARATORS:
            raise self.error(1, f"cannot split at {declared[1]!r}. Use commas, semicolons or tabs")
        sample = [line for line in head[bool(declared) :] if self._has_content(line)]
        self.separator = declared[1] if declared else max(SEPARATORS, key=partial(_fit, sample))
        rows = [self.split(line) for line in sample]
        self.width = _usual_width(rows)[0]
        self.decimal_comma = self._has_decimal_commas(list(chain.from_iterable(rows)))
        top = next(
            (n for n, line in enumerate(head) if n >= bool(declared) and self._is_row(line)),
            len(head),
        )
        self.preamble = [line.strip() for line in head[:top]]  # the lines above the table
        self._lines = chain(head[top:], lines)

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self._lines, len(self.preamble))

    def blocks(self, size: int) -> Iterator[tuple[Sequence[int], Sequence[Sequence[str]]]]:
        """The same rows in batches of one width, as their lines' numbers and their columns."""
        top = len(self.preamble)
        while lines := list(islice(self._lines, size)):
            if columns := self._tidy_columns(lines):
                yield range(top + 1, top + 1 + len(lines)), columns
            else:
                if "".join(lines).count('"') % 2:  # a quoted field runs on into the next line
                    lines += islice(self._lines, 1)
                for _, alike in groupby(self._rows(lines, top), lambda row: len(row[1])):
                    numbers, rows = zip(*alike, strict=True)
                    yield numbers, list(zip(*rows, strict=True))
            top += len(lines)

    def _tidy_columns(self, lines: list[str]) -> list[list[str]]:
        """Lines with no quotes, padding, comments or empty rows split several times faster."""
        text, separator, width = "".join(lines), self.separator, self.width
        marks = '"#` \t\r\xa0'.replace(separator, "")
        if separator == " " or width == 1 or any(mark in text for mark in marks):
            return []
        fields = text.removesuffix("\n").replace("\n", separator).split(separator)
        counts = set(map(str.count, lines, repeat(separator)))
        if counts != {width - 1} or len(fields) != width * len(lines) or "" in fields[::width]:
            return []
        return [fields[column::width] for column in range(width)]

    def _rows(self, source: Iterable[str], top: int) -> Iterator[Row]:
        lines = ("" if self._is_comment(line) else line for line in source)
        reader = _reader(lines, self.separator)
        try:
            for padded in reader:
                fields = list(map(str.strip, padded))
                if any(fields) or (self._bare_rows and len(fields) > 1):
                    yield top + reader.line_num, fields
        except csv.Error as error:
            line = top + reader.line_num
            raise self.error(line, f"{error}. Is a quotation mark left open?") from None

    def split(self, line: str) -> list[str]:
        return _split(line, self.separator)

    def number(self, text: str) -> float:
        """A field's value: NaN if it is missing, ValueError if it is no number.

        Unless `decimal_comma` is set, this agrees with `float` wherever that succeeds.
        """
        if self.decimal_comma and _COMMA_DECIMAL.fullmatch(text):
            text = re.sub(r"[.\s]", "", text).replace(",", ".")
        try:
            return float(text)
        except ValueError:
            return self._dressed_number(text)

    def error(self, line: int, message: str) -> InputError:
        return error_at(self.source, line, message)

    def _dressed_number(self, text: str) -> float:
        if text.lower() in MISSING:
            return math.nan
        if printed := re.fullmatch(r"np\.\w+\((.*)\)", text):  # the repr of a NumPy scalar
            text = printed[1]
        elif _COMMA_THOUSANDS.fullmatch(text):
            text = text.replace(",", "")
        elif _COMMA_DECIMAL.fullmatch(text) and "," in text:
            text = re.sub(r"[.\s]", "", text).replace(",", ".")
        return float(text.replace("−", "-"))

    def _has_decimal_commas(self, fields: list[str]) -> bool:
        """1,234 reads either way, so the other fields decide, or else the separator."""
        with_comma = [field for field in fields if "," in field and _COMMA_DECIMAL.fullmatch(field)]
        if not all(map(_COMMA_THOUSANDS.fullmatch, with_comma)):
            return True
        points = any(re.fullmatch(r"[-+−]?[\d,]+\.\d+", field) for field in fields)
        return bool(with_comma) and self.separator != "," and not points

    def _has_content(self, line: str) -> bool:
        return bool(line.strip()) and not self._is_comment(line)

    def _is_comment(self, line: str) -> bool:
        return line.startswith(self._comments) and not _SPREADSHEET_ERROR.match(line)

    def _is_row(self, line: str) -> bool:
        """Whether the table can start here. A title has a word, and not the table's shape."""
        fields = self.split(line) if self._has_content(line) else []
        if not any(fields):
            return self._bare_rows and len(fields) > 1
        worded = re.search(r"(?!nan|inf)\b[^\W\d]{2}", line, re.IGNORECASE)
        alone = self.width > 1 and not any(fields[1:])
        return not (worded and (alone or abs(len(fields) - self.width) > 1))


def error_at(source: str, line: int, message: str, column: int | None = None) -> InputError:
    place = f"line {line}" if column is None else f"line {line}, column {column}"
    return InputError(f"{source}, {place}: {message}")


def as_text(name: str) -> str:
    """A user's name for something, as a CSV field that is no formula and no terminal escape."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
    return "'" + shown if shown.lstrip().startswith(("=", "+", "-", "@")) else shown


def _reader(lines: Iterable[str], separator: str) -> "Reader":
    if separator == " ":  # any run of blanks is one separator
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _split(line: str, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(_reader([line], separator))]
    except csv.Error:  # iterating names the fault, with its line
        return [line]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it. Later rows win a tie."""
    return Counter(map(len, reversed(rows))).most_common(1)[0] if rows else (1, 0)


def _fit(sample: list[str], separator: str) -> float:
    """How many lines a separator splits alike. Commas and spaces, with other uses, count less."""
    width, lines = _usual_width([_split(line, separator) for line in sample])
    return 0 if width == 1 else lines * {",": 0.9, " ": 0.4}.get(separator, 1)
