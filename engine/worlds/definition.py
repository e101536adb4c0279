"""The TOML format of a world. Rewards here are as users type them: costs, if `costs`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Probability = Annotated[float, Meta(ge=0, le=1)]
Reward = Annotated[float, Meta(ge=-1e300, le=1e300)]
Chances = Annotated[tuple[Probability, ...], Meta(max_length=100)]
Rewards = Annotated[tuple[Reward, ...], Meta(min_length=1, max_length=100)]
Direction = Literal["up", "right", "down", "left"]
SlipTo = Literal["sideways", "other", "stay"]


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Unreliable(Section, frozen=True):
    """Actions that succeed less often than the rest, dealt out at random."""

    success: Chances
    actions_each: Annotated[int, Meta(ge=0)]
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0


class CellReward(Section, frozen=True):
    cell: tuple[int, int]
    reward: Reward


class Grid(Section, frozen=True):
    rows: tuple[str, ...]
    actions: tuple[Direction, ...] = ("up", "right", "down", "left")
    random_start: bool = False
    slip: Probability = 0.0
    slip_to: SlipTo = "sideways"
    unreliable: Unreliable | None = None
    wind: tuple[Annotated[int, Meta(ge=0, le=20)], ...] = ()
    # A list is equally likely rewards. The others are paid in its place on entering.
    step_reward: Reward | Rewards = -1.0
    goal_reward: Reward | None = None
    hole_reward: Reward = -100.0
    cliff_reward: Reward = -100.0
    cell_rewards: tuple[CellReward, ...] = ()
    # If set, the goal pays and ends the episode on any action taken in it, not on entry.
    act_in_goal: bool = False

    @property
    def step_rewards(self) -> tuple[float, ...]:
        return self.step_reward if isinstance(self.step_reward, tuple) else (self.step_reward,)

    def count(self, *symbols: str) -> int:
        return sum(row.count(symbol) for row in self.rows for symbol in symbols)


class NamedOutcome(Section, frozen=True):
    """One outcome of an action, in a world of named states."""

    to: str
    reward: Reward = 0.0
    probability: Probability = 1.0
    noise: Annotated[float, Meta(ge=0, le=1e300)] = 0.0
    ends: bool = False


class Definition(Section, frozen=True):
    """Either a grid, or states with their actions. A state with no actions is an end."""

    summary: str = ""
    costs: bool = False
    start: str | dict[str, Probability] | None = None
    goals: tuple[str, ...] | None = None
    grid: Grid | None = None
    states: dict[str, dict[str, NamedOutcome | tuple[NamedOutcome, ...]]] = {}
    values: dict[str, dict[str, Reward]] = {}
    settings: dict[str, Any] = {}

    def results(self) -> Iterator[tuple[str, str, tuple[NamedOutcome, ...]]]:
        """Each state and action, with its outcomes."""
        for state, offered in self.states.items():
            for action, results in offered.items():
                yield state, action, (results,) if isinstance(results, NamedOutcome) else results

    @property
    def start_chances(self) -> dict[str, float]:
        start = next(iter(self.states)) if self.start is None else self.start
        return {start: 1.0} if isinstance(start, str) else start
