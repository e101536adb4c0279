"""How much evidence is enough. What is neither plainly right nor regularly wrong is unchecked."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

MOST = 0.5
ALL = 0.98  # nearly: the rest is left for the edges of bursts, and for a script's special cases
OFTEN = 0.1  # more than special cases account for
FEW = 10  # cases that make a habit, and not a coincidence
SAMPLE = 400  # updates on which a guess is tried, before it is checked on all of them
ROUNDING = 1e-5  # relative: float32 keeps seven digits, and a sum loses one or two of them
SLOPPY = 0.011  # how far chances may be from adding up to 1, as three times 0.33 is


def close(a: float, b: float, scale: float = 1e-3) -> bool:
    """`scale` is the size of the numbers that they were worked out from."""
    return abs(a - b) <= ROUNDING * max(abs(a), abs(b), scale)


def share(tests: Iterable[object]) -> float:
    """Of those that are true; 0 of none."""
    found = list(map(bool, tests))
    return sum(found) / len(found) if found else 0.0


def commonest(values: Iterable[T]) -> T | None:
    return next((value for value, _ in Counter(values).most_common(1)), None)


def sample(items: list[T]) -> list[T]:
    return items[:: len(items) // SAMPLE + 1]


def is_function(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether the first of each pair decides the second, with enough repeats to show it."""
    counts = Counter(pairs)
    firsts, seconds = ({pair[side] for pair in counts} for side in (0, 1))
    return len(counts) == len(firsts) <= counts.total() - FEW and len(seconds) > 1


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    found: dict[K, list[T]] = {}
    for key, item in pairs:
        found.setdefault(key, []).append(item)
    return found
