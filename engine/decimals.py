"""Numbers in a table, whose decimal mark may be a point or a comma."""

import math
import re
from unicodedata import normalize

from qtui.engine.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "none", "null"}

_SIGN, _POWER, _LEAD = "[-+−]?", r"(?:[eE][-+]?\d+)?", r"[1-9]\d{0,2}"
_POINTED = rf"(?:\d*|{_LEAD}(?:[,\s'’]\d{{3}})+)(?:\.\d+)?{_POWER}"
_WITH_COMMA = rf"(?:\d*|{_LEAD}(?:[.\s'’]\d{{3}})+)(?:,\d+)?{_POWER}"
_EITHER = rf"{_LEAD}[.,]\d{{3}}(?![\deE])"  # 1,125 and 1.125
_AS_POINTED, _AS_WITH_COMMA, _AS_EITHER = (
    re.compile(_SIGN + form).fullmatch for form in (_POINTED, _WITH_COMMA, _EITHER)
)
_HAS_POINT = re.compile(rf"(?<![\w.])(?!{_EITHER})\d+\.\d+{_POWER}(?![\w.])")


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
