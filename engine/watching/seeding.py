"""`--seed`: fix the random numbers that a script leaves to chance. Its own seeds still hold."""

from __future__ import annotations

import random
from typing import Any


def seed_python(seed: int) -> None:
    """Each generator that is made with no seed gets the next of a fixed series of seeds."""
    seeds, seed_plainly = random.Random(f"generators {seed}"), random.Random.seed

    def seed_always(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_plainly(self, seeds.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed_always  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed
    random.seed(seed)


def seed_library(module: Any, seed: int | None) -> None:
    """Call this as each module is imported. Gymnasium takes its seeds from NumPy."""
    if seed is None:
        return
    if module.__name__ == "numpy.random":
        module.bit_generator.randbits = random.Random(seed).getrandbits  # for `default_rng()`
        module.seed(seed % 2**32)
    elif module.__name__ == "torch":
        module.manual_seed(seed)
