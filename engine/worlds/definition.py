"""The TOML format of a world. Rewards here are as users type them: costs, if `costs`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Probability = Annotated[float, Meta(ge=0, le=1)]
Reward = Annotated[float, Meta(ge=-1e300, le=1e300)]
Direction = Literal["up", "right", "down", "left"]
SlipTo = Literal["sideways", "other", "stay"]


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Unreliable(Section, frozen=True):
    """Actions that succeed less often than the rest, dealt out at random."""

    success: tuple[Probability, ...]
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
    wind: tuple[Annotated[int, Meta(ge=0, le=10_000)], ...] = ()
    # A list is equally likely rewards. The others are paid in its place on entering.
    step_reward: Reward | tuple[Reward, ...] = -1.0
    goal_reward: Reward | None = None
    hole_reward: Reward = -100.0
    cliff_reward: Reward = -100.0
    cell_rewards: tuple[CellReward, ...] = ()
    # If set, the goal pays and ends the episode on any action taken in it, not on entry.
    act_in_goal: bool = False


class Result(Section, frozen=True):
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
    states: dict[str, dict[str, Result | tuple[Result, ...]]] = {}
    values: dict[str, dict[str, Reward]] = {}
    settings: dict[str, Any] = {}
