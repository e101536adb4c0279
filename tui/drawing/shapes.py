"""Shapes made of pixels, for tiles that are large enough to be read from the back of a room."""

from functools import cache

import numpy as np

from qtui.engine.arrays import Bools, Ints

Offset = tuple[int, int]  # rows down and columns right

# Three pixels by five, a row to an octal digit.
_DIGITS = dict(
    zip(
        "0123456789!",
        "75557 26227 71747 71717 55711 74717 74757 71111 75757 75717 22202".split(),  # noqa: SIM905
        strict=True,
    )
)


def _from_middle(width: int, height: int) -> tuple[Ints, Ints]:
    """Twice each pixel's distance from the middle, down and right."""
    down, right = np.indices((height, width))
    return 2 * down - (height - 1), 2 * right - (width - 1)


@cache
def disc(width: int, height: int) -> Bools:
    down, right = _from_middle(width, height)
    return np.asarray((down / height) ** 2 + (right / width) ** 2 <= 1)


@cache
def arrowhead(size: int, way: Offset) -> Bools:
    """In a square of an odd size."""
    down, right = (each // 2 for each in _from_middle(size, size))
    ahead, aside, reach = down * way[0] + right * way[1], down * way[1] - right * way[0], size // 2
    if all(way):
        return np.asarray((ahead >= 0) & (np.maximum(abs(down), abs(right)) <= max(1, reach - 1)))
    tip = (reach + 1) // 2
    return np.asarray((abs(aside) <= tip - ahead) & (tip - ahead <= reach))


@cache
def frame(width: int, height: int) -> Bools:
    shape = np.ones((height, width), bool)
    shape[1:-1, 1:-1] = False
    return shape


@cache
def digits(text: str, scale: int) -> Bools:
    rows = [" ".join(f"{int(_DIGITS[each][row]):03b}" for each in text) for row in range(5)]
    shape = np.array([[pixel == "1" for pixel in row] for row in rows])
    return shape.repeat(scale, axis=0).repeat(scale, axis=1)


@cache
def wedges(width: int, height: int, ways: tuple[Offset, ...]) -> Ints:
    """For each pixel, the way that it lies nearest to. Staying put has the middle."""
    down, right = _from_middle(width, height)
    places = np.stack([down / height, right / width], axis=-1)
    if len(ways) > 4:  # nine squares: wedges would be too thin for their numbers
        return np.asarray(np.square(places[:, :, None] - np.array(ways) * 2 / 3).sum(-1).argmin(-1))
    return np.asarray((places @ np.array(ways).T).argmax(axis=-1))
