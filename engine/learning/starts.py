"""What `--init` takes: a number, a method's name, a Q-table, or the user's own code."""

import hashlib
import os
from typing import Any, Self

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.own.code import names_code, own_code
from qtui.engine.options import Number, Verbatim
from qtui.engine.worlds.world import World

PROBING_STARTS = ("boundaries", "probed")
NAMED_STARTS = (*PROBING_STARTS, "world")


class GivenTable(Verbatim):
    """A Q-table from Python, in the units that users see. Its name tells it from others."""

    values: Floats

    def __new__(cls, values: Floats) -> Self:
        table = super().__new__(cls, f"array {hashlib.sha256(values.tobytes()).hexdigest()[:6]}")
        table.values = values
        return table


class StartingValues:
    placeholder = "NUMBER|boundaries|probed|FILE"
    takes_objects = True

    def parse(self, value: object) -> float | str:
        if isinstance(value, GivenTable):
            return value
        if is_table(value):
            return GivenTable(np.array(value, float))
        if names_code(value):
            return own_code(value, "init")
        if not (isinstance(value, str | os.PathLike) or np.isscalar(value)):
            wanted = "a number, a name, a file, a function or an array of states × actions"
            raise InputError(f"give {wanted}, not this {type(value).__name__}")
        if (text := str(value).strip()).lower() in NAMED_STARTS:
            return text.lower()
        try:
            float(text.replace("−", "-"))
        except ValueError:
            if "." in text or "/" in text:
                return text
            raise unknown("start", text, (*NAMED_STARTS, "a number", "a Q-table's file")) from None
        return Number().parse(text)


def is_table(value: object) -> bool:
    """Whether it is rows of numbers."""
    try:
        return np.asarray(value, float).ndim == 2
    except (TypeError, ValueError):
        return False


def table_for(world: World, rows: Any) -> Floats:
    """A checked copy. An action that no episode can take may have any value, or NaN."""
    if not (is_table(rows) and np.shape(rows) == world.shape):
        shape = np.shape(rows) if is_table(rows) else getattr(rows, "shape", type(rows).__name__)
        raise InputError(f"{world.name} needs an array of shape {world.shape}, not {shape}")
    q = np.array(rows, float)
    for state, action in np.argwhere(world.reachable_pairs & ~np.isfinite(q))[:1]:
        raise InputError(f"the value at [{state}, {action}] is not a finite number")
    return np.where(np.isfinite(q), q, 0.0)
