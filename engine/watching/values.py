"""The user's values, told apart without importing the libraries that they come from."""

from __future__ import annotations

import dataclasses
import enum
import numbers
from typing import Any

NAN = float("nan")
FLOAT, INTEGER, ARRAY, FRAME, LIST, DICT, OTHER = range(7)


class NotedInt(int):
    """A whole number read from a table. Small ints are shared, so a note needs its own object."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


class Kinds(dict[type, int]):
    def __missing__(self, of: type) -> int:
        names = {base.__name__ for base in of.__mro__}
        if issubclass(of, numbers.Real) and not issubclass(of, (bool, enum.Enum)):
            kind = INTEGER if issubclass(of, numbers.Integral) else FLOAT
        elif names & {"ndarray", "Tensor"}:
            kind = ARRAY
        elif names & {"DataFrame", "Series"}:
            kind = FRAME
        else:
            kind = DICT if issubclass(of, dict) else LIST if issubclass(of, list) else OTHER
        self[of] = kind
        return kind


KINDS = Kinds()


def as_array(value: Any) -> Any:
    """The NumPy array behind an array, a tensor or a frame."""
    if KINDS[type(value)] == FRAME:
        return value.to_numpy()
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def number_of(value: Any) -> float:
    """A number, or the first in an array, or else NaN."""
    kind = KINDS[type(value)]
    try:
        if kind in (ARRAY, FRAME):
            return float(as_array(value).flat[0])
        return float(value) if kind <= INTEGER or "bool" in type(value).__name__ else NAN
    except (ArithmeticError, IndexError, TypeError, ValueError):
        return NAN


def is_one_number(value: Any) -> bool:
    kind = KINDS[type(value)]
    return kind <= INTEGER or (kind == ARRAY and all(size == 1 for size in value.shape))


def fresh(number: Any) -> Any:
    """An equal number that is an object of its own."""
    if isinstance(number, int):
        return NotedInt(number)
    return -(-number) if number == number else number  # noqa: B002


def bare(value: Any) -> Any:
    return int(value) if type(value) is NotedInt else value


class Names:
    """States and actions as plain values, which any Python can unpickle."""

    def __init__(self) -> None:
        self._objects: dict[Any, str] = {}

    def plain(self, value: Any) -> Any:
        kind = KINDS[type(value)]
        if kind <= INTEGER:
            return int(value) if kind == INTEGER or float(value).is_integer() else float(value)
        if isinstance(value, enum.Enum):
            return int(value) if isinstance(value, int) else value.name
        if isinstance(value, str):
            return str(value)
        if value is None or value is ... or isinstance(value, (bool, bytes)):
            return value
        if isinstance(value, (tuple, list, range)):
            return tuple(map(self.plain, value))
        if isinstance(value, slice):
            return "slice", *map(self.plain, (value.start, value.stop, value.step))
        if hasattr(value, "tolist"):
            return self.plain(value.tolist())
        if isinstance(value, frozenset):
            return tuple(sorted(map(self.plain, value), key=repr))
        if dataclasses.is_dataclass(value):
            compared = (field.name for field in dataclasses.fields(value) if field.compare)
            return tuple(self.plain(getattr(value, name)) for name in compared)
        return self._objects.setdefault(value, f"{type(value).__name__} {len(self._objects) + 1}")
