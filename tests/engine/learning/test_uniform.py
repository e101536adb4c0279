import numpy as np
import pytest

from qtui.engine.kernel import compiled
from qtui.engine.learning.uniform import reseed


def seed_again(rng, seed):
    reseed(rng, seed)


@pytest.mark.parametrize("is_compiled", [False, True], ids=["plain", "compiled"])
def test_a_generator_that_is_seeded_again_draws_what_numpys_would(is_compiled):
    used = np.random.Generator(np.random.SFC64(1))
    loop = compiled(seed_again, (used, 0)) if is_compiled else seed_again
    for seed in (first + n for first in (0, 2**32 - 2, 10**15 - 4) for n in range(4)):
        used.integers(9, dtype=np.uint32)  # leaves half a draw behind
        loop(used, seed)
        fresh = np.random.Generator(np.random.SFC64(seed))
        assert used.integers(2**31, size=9).tolist() == fresh.integers(2**31, size=9).tolist()
