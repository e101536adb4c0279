"""Options declared once, as dataclass fields.

The command line, TOML files, the app's picker and Python keywords all read the same
declaration, so they accept the same values and refuse them in the same words.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Protocol, Self, TypeVar

from qtui.engine.errors import InputError, located, unknown

Value = TypeVar("Value", covariant=True)


class Verbatim(str):
    """The name of a value that is more than its text, such as a function. Pass it on as it is."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Kind(Protocol[Value]):
    """The values that an option takes. It is given text, unless it has `takes_objects`."""

    @property
    def placeholder(self) -> str: ...

    def parse(self, text: str) -> Value: ...


@dataclass(frozen=True)
class Number:
    low: float = -math.inf
    high: float = math.inf
    above_low: bool = False
    placeholder: str = "X"

    def parse(self, text: str) -> float:
        try:
            value = float(text.replace("−", "-"))
        except ValueError:
            value = math.nan
        in_range = self.low <= value <= self.high and not (self.above_low and value == self.low)
        if not (math.isfinite(value) and in_range):
            raise InputError(f"must be {self._range()}, not {text!r}")
        return value

    def _range(self) -> str:
        limits = []
        if self.low > -math.inf:
            limits.append(f"{'above' if self.above_low else 'at least'} {self.low:g}")
        if self.high < math.inf:
            limits.append(f"at most {self.high:g}")
        return f"a number {' and '.join(limits)}" if limits else "a finite number"


@dataclass(frozen=True)
class Count:
    """A whole number, also as people abbreviate one: 1e6, 1_000_000."""

    low: int = 0
    high: int = 10**15
    placeholder: str = "N"

    def parse(self, text: str) -> int:
        has_thousands = re.fullmatch(r"\d{1,3}(,\d{3})+", text)
        try:
            value = float(text.replace(",", "") if has_thousands else text)
        except ValueError:
            value = math.nan
        if not (value.is_integer() and self.low <= value <= self.high):
            limits = f"from {self.low:,} to {self.high:,}"
            raise InputError(f"must be a whole number {limits}, not {text!r}")
        return int(value)


@dataclass(frozen=True)
class Name:
    names: Collection[str]
    placeholder: str = "NAME"

    def parse(self, text: str) -> str:
        if text.lower() not in self.names:
            raise unknown("name", text, self.names)
        return text.lower()


class RowCol:
    """A cell of a grid."""

    placeholder = "ROW,COL"

    def parse(self, text: str) -> tuple[int, int] | str:
        if found := re.fullmatch(r"[(\[]?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*[)\]]?", text):
            return int(found[1]), int(found[2])
        raise InputError(f"must be ROW,COL, counted from 0, not {text!r}")


@dataclass(frozen=True)
class Text:
    """Kept as typed, since only the world can read it."""

    placeholder: str

    def parse(self, text: str) -> str:
        return text


class Pairs(Text):
    """key=value pairs. The option may be repeated."""

    def parse(self, text: str) -> str:
        if "=" not in text[1:]:
            raise InputError(f"must look like {self.placeholder}, not {text!r}")
        return text


def parsed(what: str, kind: Kind[Value], value: object) -> Value:
    """A value that is no declared option. A refusal begins with `what`."""
    with located(what):
        return kind.parse(str(value).strip())


@dataclass(frozen=True)
class Option:
    name: str  # the field's name
    default: Any
    kind: Kind[Any]
    help: str
    symbol: str  # in formulas, if it has one

    @property
    def key(self) -> str:
        """As files spell it: lambda, not lambda_."""
        return self.name.rstrip("_")

    @property
    def flag(self) -> str:
        return "--" + self.key.replace("_", "-")

    @property
    def label(self) -> str:
        """What stands before its value in a heading: α, or max-steps."""
        return self.symbol or self.flag.removeprefix("--")

    def parse(self, value: Any) -> Any:
        with located(self.flag):
            if isinstance(self.kind, Pairs):
                values = value if isinstance(value, list | tuple) else [value]
                return tuple(self.kind.parse(str(each)) for each in values)
            takes_objects = hasattr(self.kind, "takes_objects")
            return self.kind.parse(value if takes_objects else str(value).strip())


def option(default: Any, kind: Kind[Any], help: str, symbol: str = "") -> Any:
    """Declare a dataclass field as an option."""
    return field(default=default, metadata={"kind": kind, "help": help, "symbol": symbol})


@cache
def options_of(holder: type) -> Mapping[str, Option]:
    """Its own, and then those that it inherits."""
    declared = sorted(fields(holder), key=lambda each: each.name not in holder.__annotations__)
    return {each.name: Option(each.name, each.default, **each.metadata) for each in declared}


def field_name(spelling: str) -> str:
    """The field that a flag, a TOML key or a keyword stands for."""
    name = spelling.lstrip("-").lower().replace("-", "_")
    return "lambda_" if name == "lambda" else name


def find_option(options: Mapping[str, Option], spelling: str) -> Option:
    if (name := field_name(spelling)) not in options:
        raise unknown("option", spelling, (each.key for each in options.values()))
    return options[name]


def parse_options(holder: type, given: Mapping[str, object]) -> dict[str, Any]:
    """Check each given value against its declaration; None means not given."""
    values = {}
    for spelling, value in given.items():
        found = find_option(options_of(holder), spelling)
        if value is not None:
            values[found.name] = found.parse(value)
    return values
