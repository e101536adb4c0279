"""Read plain data from a pickle, and run nothing.

`pickle.load` imports and calls whatever a file names, and with an allow-list a few bytes can
still make it hash or allocate without end. So this reads the instructions into inert records,
and then builds lists, dicts and arrays from the few kinds of record that it knows.
"""

import pickletools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from qtui.engine.errors import InputError

MOST_BYTES = 160_000_000
MOST_PARTS = 1_000_000
SAVE_AGAIN = "Save a plain array with np.save('q.npy', q)"

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_ARRAY_MODULES = re.compile(r"numpy\._?core\.(multiarray|numeric)\.")  # NumPy 2 added the _


class Allowance:
    """What a file may still unpack to. A part that is used twice counts twice."""

    def __init__(self) -> None:
        self.bytes, self.parts = MOST_BYTES, MOST_PARTS

    def spend(self, size: int = 0) -> None:
        self.bytes, self.parts = self.bytes - size, self.parts - 1
        if self.bytes < 0:
            raise InputError(f"it unpacks to more than the limit of {MOST_BYTES // 10**6} MB")
        if self.parts < 0:
            raise InputError(f"it has more than the limit of {MOST_PARTS:,} parts. {SAVE_AGAIN}")


@dataclass(slots=True)
class _Call:
    """A call that the pickle asks for, and what it then puts into the result."""

    function: Any
    arguments: Sequence[Any] = ()
    items: list[Any] = field(default_factory=list)  # of a dict, keys and values in turn
    state: Any = None


def unpickle(file: BinaryIO, allowance: Allowance) -> Any:
    """Tuples stay tuples, and a dict's keys become text, as in JSON."""
    return _built(_recorded(file, allowance), allowance)


def array_of(
    data: Any, dtype: np.dtype[Any], shape: tuple[int, ...], order: Any, allowance: Allowance
) -> Any:
    """An array over these bytes. One with no axes, or no values, becomes plain Python."""
    if dtype.kind not in "biufU":
        raise InputError(f"holds {dtype.name}, not real numbers. {SAVE_AGAIN}")
    array = np.frombuffer(data, dtype).reshape(shape, order=order)
    allowance.spend(array.size * max(8, dtype.itemsize))
    return [] if not array.size else array if shape else array.item()


def _recorded(file: BinaryIO, allowance: Allowance) -> Any:
    stacks: list[list[Any]] = [[]]  # a mark begins another
    memo: dict[str, Any] = {}
    for code, argument, _ in pickletools.genops(file):
        allowance.spend()
        marked = stacks.pop() if pickletools.markobject in code.stack_before else None
        name, stack = code.name, stacks[-1]
        if name.endswith(("PUT", "MEMOIZE")):
            memo[str(len(memo) if argument is None else argument)] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[str(argument)])
        elif name == "MARK":
            stacks.append([])
        elif name.startswith(("APPEND", "SETITEM")):
            items = _popped(stack, len(code.stack_before) - 1) if marked is None else marked
            stack[-1].items += items
        elif name == "BUILD":
            state = stack.pop()
            stack[-1].state = state
        elif name not in ("PROTO", "FRAME", "STOP", "READONLY_BUFFER"):
            operands = _popped(stack, len(code.stack_before)) if marked is None else marked
            stack.append(_record(name, argument, operands))
    return stacks[0].pop()


def _popped(stack: list[Any], count: int) -> list[Any]:
    return [stack.pop() for _ in range(count)][::-1]


def _record(instruction: str, argument: Any, operands: list[Any]) -> Any:
    match instruction.removeprefix("EMPTY_").rstrip("123"), operands:
        case "TUPLE", _:
            return tuple(operands)
        case ("LIST" | "DICT") as kind, _:
            return _Call(kind.lower(), items=operands)
        case "GLOBAL", _:
            return argument.replace(" ", ".")
        case "STACK_GLOBAL", [str(module), str(name)]:
            return f"{module[:100]}.{name[:100]}"
        case "REDUCE" | "NEWOBJ", [function, tuple(arguments)]:
            return _Call(function, arguments)
        case _, [] if instruction in _CONSTANTS or argument is not None:
            return _CONSTANTS.get(instruction, argument)
    return _Call(instruction.removeprefix("EMPTY_").lower())


def _built(part: Any, allowance: Allowance) -> Any:
    def built(parts: Sequence[Any]) -> list[Any]:
        return [_built(each, allowance) for each in parts]

    allowance.spend(len(part) if isinstance(part, str | bytes | bytearray) else 0)
    if isinstance(part, tuple):
        return tuple(built(part))
    if not isinstance(part, _Call):
        return float(part) if isinstance(part, int) and part.bit_length() > 64 else part
    function = part.function if isinstance(part.function, str) else "a function's result"
    match _ARRAY_MODULES.sub("numpy.", function[:200]), part.arguments, part.state:
        case "list", _, None:
            return built(part.items)
        case "dict" | "collections.defaultdict" | "collections.OrderedDict", _, None:
            items = built(part.items)  # the maker of a defaultdict's defaults is never looked at
            return dict(zip(map(str, items[::2]), items[1::2], strict=True))
        case "collections.Counter", [counts], None:
            return _built(counts, allowance)
        case "numpy._reconstruct", _, (_, shape, _, _, _Call("list") as objects):
            array = np.fromiter(built(objects.items), object).reshape(built(shape))
            return array.tolist() if array.size else []
        case "numpy._reconstruct", _, (_, shape, dtype, by_column, data):
            order = "F" if by_column else "C"
        case "numpy._frombuffer", (data, dtype, shape, "C" | "F" as order), None:
            pass
        case "numpy._frombuffer", (data, dtype, shape, "K", axes), None:  # a transposed array
            stored = _built(_Call(function, (data, dtype, shape, "C")), allowance)
            return stored.transpose(built(axes))
        case "numpy.scalar", (dtype, data), None:
            shape, order = (), "C"
        case _:
            problem = f"a pickle of {function[:60]!r}, and only arrays, lists and dicts are read"
            raise InputError(f"{problem}, since others can run code. {SAVE_AGAIN}")
    return array_of(_bytes(data, allowance), _dtype(dtype), tuple(built(shape)), order, allowance)


def _bytes(data: Any, allowance: Allowance) -> Any:
    """Before protocol 3, bytes are written as text, or as a call that encodes text."""
    if isinstance(data, _Call):
        data = data.arguments[0] if data.arguments else b""
    if not isinstance(data, str):
        return data
    allowance.spend(len(data))
    return data.encode("latin-1")


def _dtype(call: Any) -> Any:
    match call:
        case _Call("numpy.dtype", (str(code), *_), _, (_, "<" | ">" | "|" as order, *_)):
            if re.fullmatch(r"[a-zA-Z]\d{1,6}", code):
                return np.dtype(order + code)
    raise ValueError
