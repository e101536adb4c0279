import numpy as np
import pytest

from qtui.engine.experiments.seeding import seeded_states
from qtui.engine.learning.uniform import live_state


@pytest.mark.parametrize("first", [0, 2**32 - 2, 10**15 - 4])
def test_a_generator_that_is_seeded_again_draws_what_numpys_would(first):
    seeds, used = range(first, first + 4), np.random.Generator(np.random.SFC64(1))
    for seed, state in zip(seeds, seeded_states(seeds), strict=True):
        used.integers(9, dtype=np.uint32)  # leaves half a draw behind
        live_state(used)[:] = state
        fresh = np.random.Generator(np.random.SFC64(seed))
        assert used.integers(2**31, size=9).tolist() == fresh.integers(2**31, size=9).tolist()
