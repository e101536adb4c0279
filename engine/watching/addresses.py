"""Which cells some keys pick out of a table, however it is built.

A cell's path is the same for `Q[s][a]`, `Q[s, a]` and `Q.loc[s, a]`: (s, a).
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from .values import ARRAY, DICT, FRAME, KINDS, LIST, NAN, as_array, number_of

Path = tuple[Any, ...]
Cell = tuple[Path, float]  # the value is NaN where the table does not hold the cell yet
Plain = Callable[[Any], Any]
WIDEST = 5000  # cells that are worth naming one by one


def cells_at(holder: Any, keys: Path, indexer: str, plain: Plain) -> list[Cell]:
    """Looking changes nothing: a defaultdict gains no key."""
    if indexer == "attribute":
        return [((), number_of(getattr(holder, keys[0], None)))]
    cells = []
    for cell in _walk(holder, keys, (), indexer, plain):
        cells.append(cell)
        if len(cells) > WIDEST:
            break
    return cells


def row_holding(holder: Any, keys: Path) -> Any:
    """The list, dict or array that the last key indexes, if the table keeps it as an object."""
    for key in keys[:-1]:
        kind = KINDS[type(holder)]
        holder = dict.get(holder, key) if kind == DICT else holder[key] if kind == LIST else None
    return holder if len(keys) > 1 else None


def _walk(holder: Any, keys: Path, path: Path, indexer: str, plain: Plain) -> Iterator[Cell]:
    kind = KINDS[type(holder)]
    if kind == ARRAY:
        yield from _in_array(as_array(holder), keys, path)
    elif kind == FRAME:
        yield from _in_frame(holder, keys, path, indexer, plain)
    elif kind == DICT:
        for key in keys[:1] or list(holder):
            yield from _walk(dict.get(holder, key), keys[1:], (*path, plain(key)), "", plain)
    elif kind == LIST:
        picked = range(len(holder))[_sliced(keys[0]) if keys else slice(None)]
        for index in picked if isinstance(picked, range) else [picked]:
            yield from _walk(holder[index], keys[1:], (*path, index), "", plain)
    else:
        yield (*path, *map(plain, keys)), NAN if keys else number_of(holder)


def _sliced(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_sliced, key))
    return slice(None) if key is ... else as_array(key)


def _in_array(array: Any, keys: Path, path: Path) -> Iterator[Cell]:
    """Index each axis's coordinates as the script indexed the values."""
    numpy, axes = sys.modules["numpy"], []
    for coordinates in numpy.indices(array.shape, sparse=True):
        picked = numpy.broadcast_to(coordinates, array.shape)
        for key in keys:
            picked = picked[_sliced(key)]
        axes.append(numpy.asarray(picked).flat[: WIDEST + 1].tolist())
    for place in zip(*axes) if axes else [()]:
        yield (*path, *place), number_of(array[place])


def _in_frame(frame: Any, keys: Path, path: Path, indexer: str, plain: Plain) -> Iterator[Cell]:
    if not keys:
        keys = (...,)
    if frame.ndim == 1:
        picks = [(frame.index, keys[0])]
    elif not indexer:  # frame[column][row]
        picks = [(frame.index, (*keys, ...)[1]), (frame.columns, keys[0])]
    else:
        both = isinstance(keys[0], tuple) and len(keys[0]) == 2 and len(keys) == 1
        row, column = keys[0] if both and keys[0] not in frame.index[:1] else (*keys, ...)[:2]
        picks = [(frame.index, row), (frame.columns, column)]
    positions = [_positions(labels, key, by_label=indexer != "iloc") for labels, key in picks]
    for place in product(*positions):
        labelled = (plain(labels[position]) for (labels, _), position in zip(picks, place))
        yield (*path, *labelled), number_of(frame.iat[place if frame.ndim > 1 else place[0]])


def _positions(labels: Any, key: Any, by_label: bool) -> list[int]:
    if key is ...:
        return list(range(len(labels)))
    several = KINDS[type(key)] in (LIST, ARRAY)
    wanted = list(key) if several else [key]
    return [labels.get_loc(each) if by_label else range(len(labels))[each] for each in wanted]
