"""How far a logged number may be from the one that was computed."""

from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Floats

FLOAT32 = 5e-7  # a few roundings, as a share of the value
FLOAT16 = 4e-3
TINY = 1e-37  # float32 has no digits below this
EXPONENTS = 1e-4  # smaller numbers are often printed with an exponent, and so with more decimals
SAMPLE = 20_000
ENOUGH_VALUES = 10  # distinct values; fewer may be short by chance, and not by rounding


@dataclass(frozen=True)
class Precision:
    unit: float = 0.0  # of the last decimal printed
    digits: int = 0  # significant ones printed, or 0 for all
    share: float = FLOAT32

    def error(self, values: Floats) -> Floats:
        size = np.nan_to_num(np.abs(values), posinf=0.0)
        unit: Floats | float = self.unit
        if self.digits:
            unit = np.maximum(unit, 10 ** (_magnitude(np.maximum(size, TINY)) + 1 - self.digits))
        return np.asarray(unit / 2 + self.share * size + TINY)


def precision_of(column: Floats, *, computed: bool = True) -> Precision:
    """Judged from the values themselves. Whole numbers are exact: an integer table is a mistake.

    A column that is not `computed` holds numbers that were typed, such as a reward of −0.04.
    """
    values = np.concatenate([column[:SAMPLE], column[:: len(column) // SAMPLE + 1]])
    values = np.unique(np.abs(values[np.isfinite(values) & (np.abs(values) > TINY)]))
    many, leading = len(values) >= ENOUGH_VALUES, values / 10 ** _magnitude(values)
    plain = values[(values >= EXPONENTS) & (values < 1e9)]
    decimals, digits = _decimals(plain if len(plain) else values), _decimals(leading) + 1
    # A spreadsheet gives a number so many characters, and so a negative one a decimal fewer.
    unit = 10.0 ** -min(decimals, 8) if 0 < decimals < 12 else 0.0
    if not many and decimals < 3:
        unit = (unit / 2 if decimals == 1 else unit) if computed else 0.0
    rounded = digits < 9 and (digits >= 6 or (many and digits >= 3 and decimals > 0))
    return Precision(unit, digits if rounded else 0)


def _decimals(values: Floats) -> int:
    """The fewest that state every value, up to 12."""
    exact = (np.allclose(values.round(d), values, rtol=1e-14, atol=0) for d in range(12))
    return next((decimals for decimals, enough in enumerate(exact) if enough), 12)


def _magnitude(sizes: Floats) -> Floats:
    return np.asarray(np.floor(np.log10(sizes)))
