"""Shapes made of pixels, for tiles that are large enough to be read from the back of a room."""

from functools import cache

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.tui.drawing.contents import Way

# From 0 to 9. Each is three pixels by five, a row to an octal digit.
_DIGITS = "75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717"


@cache
def digits(text: str, scale: int) -> Bools:
    rows = [" ".join(f"{int(_DIGITS[int(each)][row]):03b}" for each in text) for row in range(5)]
    shape = np.array([[pixel == "1" for pixel in row] for row in rows])
    return shape.repeat(scale, axis=0).repeat(scale, axis=1)


@cache
def wedges(width: int, height: int, ways: tuple[Way, ...]) -> Ints:
    """For each pixel, the way that it lies nearest to. Staying put has the middle."""
    down, right = np.indices((height, width))
    places = np.stack([(2 * down + 1) / height - 1, (2 * right + 1) / width - 1], axis=-1)
    if len(ways) > 4:  # nine squares: wedges would be too thin for their numbers
        return np.asarray(np.square(places[:, :, None] - np.array(ways) * 2 / 3).sum(-1).argmin(-1))
    return np.asarray((places @ np.array(ways).T).argmax(axis=-1))
