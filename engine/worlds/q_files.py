"""Read and write Q-tables, in the units that users see."""

import io
import math
import re
import tokenize
import warnings
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.files import reading, writing
from qtui.engine.outputs import Q_TABLE
from qtui.engine.worlds.map_cells import without_brackets
from qtui.engine.worlds.q_text import read_text_table, wrong_shape
from qtui.engine.worlds.world import World

MOST_BYTES = 400_000_000
_SAVE_AGAIN = "Save a plain array with np.save('q.npy', q)"
_LONGEST_LIST = 8_000_000
_ROWS_AT_ONCE = 10_000


class LoadedQ(NamedTuple):
    values: Floats  # states × actions, with 0 where unavailable
    note: str  # for the user: the order of actions that was assumed, if the file gave none


def read_q(path: Path, world: World) -> Floats:
    return load_q(path, world).values


def load_q(path: Path, world: World) -> LoadedQ:
    """Read `.npy` or separated text."""
    with reading(path, MOST_BYTES), path.open("rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read(MOST_BYTES))
        magic = file.read(6)
        if magic.startswith(b"\x80"):
            raise InputError(f"{path}: a pickle, which could run code. {_SAVE_AGAIN}")
        if magic.startswith(b"PK\x03\x04"):
            raise InputError(f"{path}: an archive or a workbook. {_SAVE_AGAIN}, or save as CSV")
        if magic == b"\x93NUMPY":
            q, lines, is_named = _read_array(path, world), np.zeros(world.shape, int), False
        else:
            with io.TextIOWrapper(file, encoding="utf-8-sig") as text:
                q, lines, is_named = read_text_table(_as_rows(text), str(path), world)
    for state, action in np.argwhere(world.available & ~np.isfinite(q))[:1].tolist():
        where = f"{path}, line {lines[state, action]}" if lines[state, action] else path
        pair = f"state {world.state_name(state)!r}, action {world.action_names[action]!r}"
        found = "missing or not a number" if math.isnan(q[state, action]) else "infinite"
        raise InputError(f"{where}: the value of {pair} is {found}. Give a finite number")
    return LoadedQ(np.where(world.available, q, 0.0), "" if is_named else _order(path, world))


def _as_rows(file: TextIO) -> TextIO:
    """A list of lists, as JSON or `print` writes it, becomes a row a line."""
    file.seek(0)
    start = file.read(_LONGEST_LIST)
    is_list = len(start) < _LONGEST_LIST and re.match(r"\s*\[\s*\[", start)
    return io.StringIO(without_brackets(" ".join(start.split()))) if is_list else file


def _order(path: Path, world: World) -> str:
    names = world.action_names
    if len(names) == 1 or names == tuple(map(str, range(len(names)))):
        return ""
    advice = " If yours differs, give it with --actions." if world.definition else ""
    return f"{path.name} names no actions, so their order was taken as {', '.join(names)}.{advice}"


def write_q(path: Path, world: World, q: Floats) -> None:
    """Write `.npy` if the name ends so, or else bare CSV. Unavailable pairs are NaN."""
    table = np.where(world.available, q, np.nan)
    with writing(path, Q_TABLE) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, table, allow_pickle=False)
            return
        for first in range(0, len(table), _ROWS_AT_ONCE):
            rows = table[first : first + _ROWS_AT_ONCE].tolist()
            file.write("".join(",".join(map(repr, row)) + "\n" for row in rows).encode())


def _read_array(path: Path, world: World) -> Floats:
    try:  # mapped, so that a false shape in the header costs no memory
        with warnings.catch_warnings(action="ignore"):
            array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        pickled = "Python objects" in str(error)
        problem = (
            "holds pickled objects, which could run code" if pickled else "cut short or damaged"
        )
        raise InputError(f"{path}: {problem}. {_SAVE_AGAIN}") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{path}: holds {array.dtype.name}, not real numbers. {_SAVE_AGAIN}")
    by_cell = (
        world.layout
        and array.shape[:2] == world.layout.shape
        and array.shape[2:][-1:] == world.shape[1:]
        and array.size == math.prod(world.shape)
    )
    if array.shape != world.shape and not by_cell:
        raise wrong_shape(str(path), array.shape, world)
    return np.array(array, np.float64).reshape(world.shape)
