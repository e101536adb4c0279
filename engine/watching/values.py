"""The user's values, told apart without importing the libraries that they come from."""

from __future__ import annotations

import dataclasses
import enum
import numbers
from collections import deque
from typing import Any

from .tape import NAN

# An object of the kind FRAGILE, such as a file, acts when its last reference goes.
SCALAR, ARRAY, FRAME, LIST, DICT, TUPLE, OTHER, FRAGILE = range(8)
LONGEST_STATE = 64  # items of an argument or a result that may be a state: a chessboard
AS_THEY_ARE = {int, float, str, bool, bytes, type(None)}


class Kinds(dict[type, int]):
    def __missing__(self, of: type) -> int:
        names = {base.__name__ for base in of.__mro__}
        if hasattr(of, "__del__"):
            kind = FRAGILE
        elif issubclass(of, numbers.Real) or of.__name__ in ("bool", "bool_"):
            kind = SCALAR
        elif names & {"ndarray", "Tensor"}:
            kind = ARRAY
        elif names & {"DataFrame", "Series"}:
            kind = FRAME
        elif of.__name__ in ("dict_values", "odict_values"):
            kind = LIST
        else:
            bases = ((list, deque), LIST), (dict, DICT), (tuple, TUPLE), (object, OTHER)
            kind = next(kind for base, kind in bases if issubclass(of, base))
        self[of] = kind
        return kind


KINDS = Kinds()


def as_array(value: Any) -> Any:
    """The NumPy array behind an array, a matrix, a tensor or a frame."""
    return (value.detach().cpu() if hasattr(type(value), "detach") else value).__array__()


def number_of(value: Any) -> float:
    """A number, or the only one in an array, or else NaN."""
    kind = KINDS[type(value)]
    try:
        if kind == SCALAR:
            return float(value)
        return float(value.item()) if kind == ARRAY and max(value.shape, default=1) == 1 else NAN
    except Exception:
        return NAN


def peek(container: Any, key: Any) -> Any:
    """Looking runs none of the user's code, and a defaultdict gains no key."""
    if isinstance(container, dict):
        return dict.get(container, key)
    return list.__getitem__(container, key) if isinstance(container, list) else container[key]


def field_of(owner: Any, name: str) -> Any:
    """An attribute, unless it is a property, whose code must not run again."""
    is_property = isinstance(getattr(type(owner), name, None), property)
    return None if is_property else object.__getattribute__(owner, name)


class Labels:
    """States and actions as plain values. An object stands for all those that hash as it does."""

    def __init__(self) -> None:
        self._objects: dict[tuple[type, int], str] = {}

    def of(self, value: Any, depth: int = 4) -> Any:
        """None for what is too large or too deep to be a state."""
        if type(value) in AS_THEY_ARE:
            return value
        kind = KINDS[type(value)]
        if isinstance(value, enum.Enum):
            return int(value) if isinstance(value, int) else value.name
        if kind == SCALAR:
            return value.item() if hasattr(value, "item") else float(value)
        if kind == ARRAY:
            array = as_array(value)
            return self.of(array.tolist(), depth) if array.size <= LONGEST_STATE else None
        if kind == TUPLE or (kind == LIST and len(value) <= LONGEST_STATE):
            return tuple([self.of(item, depth - 1) for item in value]) if depth else None
        if kind == DICT:  # the old Gym says in `info` that it cut an episode short
            return "truncated" if dict.get(value, "TimeLimit.truncated") else None
        if isinstance(value, str):
            return str.__str__(value[:])
        if isinstance(value, frozenset):
            return tuple(sorted(map(self.of, value), key=repr))
        if type(value).__hash__ is None or kind != OTHER:
            return None
        if dataclasses.is_dataclass(type(value)) and vars(type(value)).get("__hash__"):
            compared = [field.name for field in dataclasses.fields(value) if field.compare]
            return self.of(tuple(getattr(value, name) for name in compared), depth)
        label = f"{type(value).__name__} {len(self._objects) + 1}"
        return self._objects.setdefault((type(value), hash(value)), label)
