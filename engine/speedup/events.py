"""What happens before learning, one step at a time."""

from dataclasses import dataclass

from qtui.engine.arrays import Ints


@dataclass(frozen=True)
class Probe:
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    slip: str
    number: int = 0  # in the walk, from 1
    continued: bool = False  # whether it starts where the probe before it ended


@dataclass(frozen=True, eq=False)
class BoundaryFound:
    """One whole boundary, with a probe that shows why its first state belongs."""

    number: int  # or STRANDED
    states: Ints
    example: Probe | None


@dataclass(frozen=True, eq=False)
class ValuesSet:
    """The starting values of one boundary's pairs, with the first of them worked out."""

    boundary: int
    states: Ints
    pairs: int
    example: Probe
    next_value: float
    value: float


@dataclass(frozen=True)
class FallbackSet:
    pairs: int
    steps: int
    median_reward: float
    value: float


@dataclass(frozen=True)
class ModelSolved:
    start_value: float  # in the sampled model
    trapped: int  # states with no probed way to an end, which are given the fallback
    fallback: float
    pooled: bool  # whether noisy rewards were drawn towards their common mean
    capped: bool  # whether gains before the end were left out, since a cycle of them never ends


@dataclass(frozen=True)
class MarginSet:
    pairs: int
    margin: float


@dataclass(frozen=True)
class ValuesReturned:
    """By the user's own start."""

    lowest: float
    highest: float


PreludeEvent = (
    Probe | BoundaryFound | ValuesSet | FallbackSet | ModelSolved | MarginSet | ValuesReturned
)
