"""Tables of separated text and their numbers, as people and their spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice, repeat
from typing import Any, TextIO
from unicodedata import normalize

from qtui.engine.errors import InputError, error_at

Row = tuple[int, list[str]]  # the line's number, from 1, and its fields without their padding

SEPARATORS = {"\t": 1, ";": 1, ",": 0.9, "|": 1, " ": 0.4}  # less for those with other uses
SAMPLE_LINES = 200
LONGEST_LINE = 1 << 20
FENCE = "```"  # around text copied from a chat or a README
MISSING = {"", "na", "n/a", "#n/a", "none", "null"}

_COMMENT = re.compile(rf'{FENCE}|% |"?#(?!N/A|[A-Z/0]+[!?])')  # but #DIV/0! is a damaged row
_TUPLE = re.compile(r"(?<![\w\"])(\((?:[^()\"]|\([^()\"]*\)){1,200}+\)|\[[^\[\]\"]{1,200}+\])")
_SIGN, _POWER, _LEAD = "[-+−]?", r"(?:[eE][-+]?\d+)?", r"[1-9]\d{0,2}"
_POINTED = rf"(?:\d*|{_LEAD}(?:[,\s'’]\d{{3}})+)(?:\.\d+)?{_POWER}"
_WITH_COMMA = rf"(?:\d*|{_LEAD}(?:[.\s'’]\d{{3}})+)(?:,\d+)?{_POWER}"
_EITHER = rf"{_LEAD}[.,]\d{{3}}(?![\deE])"  # 1,125 and 1.125
_AS_POINTED, _AS_WITH_COMMA, _AS_EITHER = (
    re.compile(_SIGN + form).fullmatch for form in (_POINTED, _WITH_COMMA, _EITHER)
)
_HAS_POINT = re.compile(rf"(?<![\w.])(?!{_EITHER})\d+\.\d+{_POWER}(?![\w.])")


class Separated:
    """A table in a seekable file, which is never held whole.

    Iterating gives the header, if there is one, and the data. It passes over Excel's `sep=`
    line, titles above the table, comments and empty rows. With `bare_rows`, a row of only
    separators is kept. A printed tuple is one field, commas and all.
    """

    def __init__(self, file: TextIO, comments: bool = True, bare_rows: bool = False) -> None:
        self._file, self._bare_rows = file, bare_rows
        self._comment = _COMMENT if comments else re.compile(FENCE)
        head = next(self._chunks(), "").split("\n", 10 * SAMPLE_LINES)[:-1]
        declared = re.match(r'"?sep=([\t;,| ])"?[,;\s]*$', "".join(head[:1]), re.IGNORECASE)
        lines = [""] * bool(declared) + head[bool(declared) :]
        sample = [t for t in lines if t.strip() and not self._comment.match(t)][:SAMPLE_LINES]
        self._tuples = any('"' not in line and _TUPLE.search(line) for line in sample[1:])
        likeliest = max(SEPARATORS, key=lambda separator: self._fit(sample, separator))
        self.separator = declared[1] if declared else likeliest
        self.width = self._usual_width(sample, self.separator)[0]
        top = next((n for n, line in enumerate(lines) if self._is_row(line)), len(head))
        self.preamble = [line.strip() for line in head[:top]]  # the lines above the table

        self.line_count, mark = 0, DecimalMark(self.separator)
        for chunk in self._chunks():
            self.line_count += chunk.count("\n")
            mark.note(chunk)
        self.number, self.decimal_comma = mark.number, mark.is_comma

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self._lines(), len(self.preamble))

    def blocks(self, size: int) -> Iterator[tuple[Sequence[int], Sequence[Sequence[str]]]]:
        """The same rows in batches of one width, as their lines' numbers and their columns."""
        top, source = len(self.preamble), self._lines()
        while lines := list(islice(source, size)):
            text, width = "".join(lines), self.width
            if self._is_tidy(text, lines):  # this way is several times faster
                fields = text.removesuffix("\n").replace("\n", self.separator).split(self.separator)
                yield range(top + 1, top + 1 + len(lines)), [fields[c::width] for c in range(width)]
            elif not text.isspace():
                if text.count('"') % 2:  # a quoted field runs on into the next line
                    lines += islice(source, 1)
                for _, alike in groupby(self._rows(lines, top), lambda row: len(row[1])):
                    numbers, rows = zip(*alike, strict=True)
                    yield numbers, list(zip(*rows, strict=True))
            top += len(lines)

    def split(self, line: str, separator: str = "") -> list[str]:
        try:
            fields = next(self._reader([line], separator or self.separator))
            return [field.strip() for field in fields]
        except csv.Error:  # iterating names the fault, with its line
            return [line]

    def _chunks(self) -> Iterator[str]:
        """The whole text, in pieces that end with a line."""
        self._file.seek(0)
        while chunk := self._file.read(LONGEST_LINE // 8) + self._file.readline(LONGEST_LINE):
            if len(chunk) - chunk.rfind("\n", 0, -1) > LONGEST_LINE:
                problem = f"a line is longer than the limit of {LONGEST_LINE:,} characters"
                raise InputError(f"{problem}. Write one row a line")
            yield chunk.removesuffix("\n") + "\n"

    def _lines(self) -> Iterator[str]:
        self._file.seek(0)
        return islice(self._file, len(self.preamble), None)

    def _reader(self, lines: Iterable[str], separator: str) -> Any:
        if self._tuples:
            lines = (line if '"' in line else _TUPLE.sub(r'"\1"', line) for line in lines)
        if separator == " ":  # any run of blanks is one separator
            lines = (" ".join(line.split()) for line in lines)
        return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")

    def _rows(self, lines: Iterable[str], top: int) -> Iterator[Row]:
        reader = self._reader(("" if self._comment.match(t) else t for t in lines), self.separator)
        try:
            for padded in reader:
                fields = list(map(str.strip, padded))
                if any(fields) or (self._bare_rows and len(fields) > 1):
                    yield top + reader.line_num, fields
        except csv.Error as error:
            problem = f"{error}. Is a quotation mark left open?"
            raise error_at(top + reader.line_num, problem) from None

    def _is_tidy(self, text: str, lines: list[str]) -> bool:
        """Whether the lines are all full rows, with no quotes, padding or comments."""
        separator = self.separator
        marks = [*'"#`([ \t\r\xa0'.replace(separator, ""), "\n" + separator]
        if separator in (" ", text[0]) or self.width == 1 or any(mark in text for mark in marks):
            return False
        return set(map(str.count, lines, repeat(separator))) == {self.width - 1}

    def _usual_width(self, lines: list[str], separator: str) -> tuple[int, int]:
        """The commonest number of fields, and how many lines have it. Later lines win a tie."""
        widths = Counter(len(self.split(line, separator)) for line in reversed(lines))
        return widths.most_common(1)[0] if lines else (1, 0)

    def _fit(self, lines: list[str], separator: str) -> float:
        width, alike = self._usual_width(lines, separator)
        return 0 if width == 1 else alike * SEPARATORS[separator]

    def _is_row(self, line: str) -> bool:
        """Whether the table can start here. A title has a word, and not the table's shape."""
        fields = [] if self._comment.match(line) else self.split(line)
        if not any(fields):
            return self._bare_rows and len(fields) > 1
        worded = re.search(r"(?!nan|inf)\b[^\W\d]{2}", line, re.IGNORECASE)
        alone = self.width > 1 and not any(fields[1:])
        return not (worded and (alone or abs(len(fields) - self.width) > 1))


class DecimalMark:
    """Most numbers read only one way. Those of the whole table settle the rest, such as 1,125."""

    def __init__(self, separator: str) -> None:
        self._separator, self._points, self._commas = separator, False, False
        # A field with a mark that cannot be for thousands. A first field may be a cell, as 3,0.
        quote = '"' if separator == "," else '"?'
        comma = rf"{_SIGN}(?!{_EITHER}(?!,))[\d.\xa0]{{1,30}},\d+{_POWER}"
        self._has_comma = re.compile(rf"[{separator}] ?{quote}{comma}{quote} ?[{separator}\r\n]")

    def note(self, text: str) -> None:
        """Look at more of the table."""
        if not self._points and "." in text:
            self._points = bool(_HAS_POINT.search(text))
        if not self._commas and ('"' if self._separator == "," else ",") in text:
            self._commas = bool(self._has_comma.search(text))

    @property
    def is_comma(self) -> bool:
        """If not, `number` agrees with `float` wherever that succeeds."""
        return self._commas and not self._points

    def number(self, text: str) -> float:
        """A field's value: NaN if it is missing, ValueError if it is no number."""
        try:
            if not self.is_comma:
                return float(text)
        except ValueError:
            pass
        if (text := normalize("NFKC", text)).lower() in MISSING:
            return math.nan
        if printed := re.fullmatch(r"np\.\w+\((.*)\)", text):  # the repr of a NumPy scalar
            text = printed[1]
        if self._means_comma(text) if _AS_EITHER(text) else not _AS_POINTED(text):
            if _AS_WITH_COMMA(text):
                text = re.sub(r"[\s'’.]", "", text).replace(",", ".")
        else:
            text = re.sub(r"[\s'’,]", "", text)
        return float(text.replace("−", "-"))

    def _means_comma(self, text: str) -> bool:
        if "." in text or self._points != self._commas:
            return self.is_comma
        if self._separator == ";" and not self._points:  # semicolons make room for decimal commas
            return True
        readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        advice = "Save the table with decimal points, and no marks for thousands"
        raise InputError(f"{text} may mean {readings}, and the other numbers do not tell. {advice}")


def number_or_word(field: Any, number: Callable[[str], float] = float) -> Any:
    """A field as a number, if it is one. A word stays as it is, and all else is NaN."""
    try:
        return number(field)
    except InputError:
        raise
    except (ValueError, TypeError, OverflowError):
        return field if isinstance(field, str) else math.nan


def without_fences(text: str) -> str:
    return re.sub(rf"(?m)^{FENCE}\w*[ \t]*$", "", text)


def as_text(name: str) -> str:
    """A user's name for something, as a CSV field that is no formula and no terminal escape."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
    return "'" + shown if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
