"""Read plain data from a pickle, a `.npy` or a `.npz`, and run nothing.

`pickle.load` imports and calls whatever a file names, and with an allow-list a few bytes can
still make it hash or allocate without end. So this reads the instructions into inert records,
and then builds lists, dicts and arrays from the few kinds of record that it knows.
"""

import io
import pickletools
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from qtui.engine.errors import InputError

MOST_BYTES = 160_000_000
MOST_PARTS = 1_000_000
SAVE_AGAIN = "Save a plain array with np.save('q.npy', q)"

# How .npy, .npz and pickles begin.
PACKED = re.compile(
    rb"(?s)\x93NUMPY|PK\x03\x04.{26}[^\0/]+\.npy"
    rb"|\x80[\2-\5]|\(*(\([dl]p\d+\n|[]}]q[\0\1]|c[\w.]+\n[\w.]+\n[pq(])"
)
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


def unpacked(raw: bytes) -> Any:
    """Tuples stay tuples, and a dict's keys become text, as in JSON."""
    allowance = Allowance()
    try:
        with warnings.catch_warnings(action="ignore"):
            if not raw.startswith(b"PK"):
                return _array_or_pickle(raw, allowance)
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                members = [m for m in archive.infolist() if m.compress_type <= zipfile.ZIP_DEFLATED]
                Allowance().spend(sum(member.file_size for member in members))
                stored = ((m.filename, archive.open(m).read(m.file_size)) for m in members)
                return {n.removesuffix(".npy"): _array_or_pickle(b, allowance) for n, b in stored}
    except InputError:
        raise
    except Exception:  # damage can make these readers raise nearly anything
        raise InputError(f"cut short or damaged. {SAVE_AGAIN}") from None


def _array_or_pickle(raw: bytes, allowance: Allowance) -> Any:
    """`np.save` writes a dict or an object array as a header and then a pickle."""
    file = io.BytesIO(raw)
    if raw.startswith(npy.MAGIC_PREFIX):
        is_first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        if not dtype.hasobject:
            data = memoryview(raw)[file.tell() :]
            return _array_of(data, dtype, shape, "F" if by_column else "C", allowance)
    return _built(_recorded(file, allowance), allowance)


def _array_of(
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
    return _array_of(_bytes(data), _dtype(dtype), tuple(built(shape)), order, allowance)


def _bytes(data: Any) -> Any:
    """Before protocol 3, bytes are written as text, or as a call that encodes text."""
    if isinstance(data, _Call):
        data = data.arguments[0] if data.arguments else b""
    return data.encode("latin-1") if isinstance(data, str) else data


def _dtype(call: Any) -> Any:
    match call:
        case _Call("numpy.dtype", (str(code), *_), _, (_, "<" | ">" | "|" as order, *_)):
            if re.fullmatch(r"[a-zA-Z]\d{1,6}", code):
                return np.dtype(order + code)
    raise ValueError
