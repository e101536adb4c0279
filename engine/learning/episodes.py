"""The return and length of episodes, in bounded memory however many there are."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.kernel import kernel

LATEST = 1024  # a power of two
BUCKETS = 512
RETURN, STEPS = 0, 1


class EpisodeLog(NamedTuple):
    """The latest episodes whole, and all of them summed in buckets that merge as they fill."""

    latest: Floats  # [episode % its length, RETURN or STEPS]
    buckets: Floats  # [episode >> merges, RETURN or STEPS]
    merges: Ints  # one number

    def last(self, count: int, finished: int) -> Floats:
        """[episode, RETURN or STEPS] for the last `count` of `finished` episodes, if kept."""
        room = len(self.latest)
        return self.latest[np.arange(finished - min(count, finished, room), finished) % room]

    def curve(self, finished: int) -> tuple[Ints, Floats]:
        """Each bucket's number of episodes, and their mean [bucket, RETURN or STEPS]."""
        sizes = np.diff([*range(0, finished, 1 << int(self.merges[0])), finished])
        return sizes, self.buckets[: len(sizes)] / sizes[:, None]


def empty_log() -> EpisodeLog:
    return EpisodeLog(np.zeros((LATEST, 2)), np.zeros((BUCKETS, 2)), np.zeros(1, np.int64))


def summing_log() -> EpisodeLog:
    """It holds the latest episode, and the sum of all in one bucket."""
    return EpisodeLog(np.zeros((1, 2)), np.zeros((1, 2)), np.array([62]))


@kernel
def log_episode(log: EpisodeLog, index: int, total: float, steps: int) -> None:
    row = index & (len(log.latest) - 1)
    log.latest[row, RETURN], log.latest[row, STEPS] = total, steps
    while index >> log.merges[0] >= BUCKETS:
        merge_buckets(log)
    log.buckets[index >> log.merges[0], RETURN] += total
    log.buckets[index >> log.merges[0], STEPS] += steps


@kernel
def merge_buckets(log: EpisodeLog) -> None:
    for bucket in range(1, BUCKETS):
        for measure in range(2):
            log.buckets[bucket // 2, measure] += log.buckets[bucket, measure]
            log.buckets[bucket, measure] = 0.0
    log.merges[0] += 1
