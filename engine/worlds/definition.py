"""The TOML format of a world. Rewards here are as users type them: costs, if `costs`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from qtui.engine.worlds.moves import EXIT

Probability = Annotated[float, Meta(ge=0, le=1)]
Reward = Annotated[float, Meta(ge=-1e300, le=1e300)]
Chances = Annotated[tuple[Probability, ...], Meta(max_length=100)]
Rewards = Annotated[tuple[Reward, ...], Meta(min_length=1, max_length=100)]
MoveName = Literal[
    "up", "right", "down", "left", "up-right", "down-right", "down-left", "up-left", "stay"
]
Strength = Annotated[int, Meta(ge=0, le=20)]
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
    actions: tuple[MoveName, ...] = ("up", "right", "down", "left")
    random_start: bool = False
    slip: Probability = 0.0
    slip_to: SlipTo = "sideways"
    unreliable: Unreliable | None = None
    wind: tuple[Strength, ...] = ()
    gusts: Strength | tuple[Strength, ...] = 0  # one number is for the windy columns only
    # A list is equally likely rewards. The others are paid in its place on entering.
    step_reward: Reward | Rewards = -1.0
    goal_reward: Reward | None = None
    hole_reward: Reward | Literal["auto"] = "auto"
    cliff_reward: Reward = -100.0
    cell_rewards: tuple[CellReward, ...] = ()
    # If set, the goal pays and ends the episode on any action taken in it, not on entry.
    act_in_goal: bool = False
    # If set, goals and holes offer one action, "exit", which pays and ends the episode.
    exits: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def action_names(self) -> tuple[str, ...]:
        return (*self.actions, EXIT) if self.exits else self.actions

    @property
    def column_gusts(self) -> tuple[int, ...]:
        if isinstance(self.gusts, tuple):
            return self.gusts
        return tuple(self.gusts if wind else 0 for wind in self.wind) if self.gusts else ()

    @property
    def goal_pays(self) -> float | None:
        """None if that is left to chance."""
        is_certain = len(self.step_rewards) == 1 or self.act_in_goal or self.exits
        return self.step_rewards[0] if self.goal_reward is None and is_certain else self.goal_reward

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


States = dict[str, dict[str, NamedOutcome | tuple[NamedOutcome, ...]]]


class Gambler(Section, frozen=True):
    """Stake part of the capital on a coin, until it is gone or reaches the goal."""

    win: Probability = 0.4
    goal: Annotated[int, Meta(ge=2, le=255)] = 100


class Blackjack(Section, frozen=True):
    naturals: bool = True  # whether 21 from two cards beats the dealer's 21 from more


class Change(Section, frozen=True):
    """What is different after a step: keys of the grid, or the outcomes of some actions."""

    after: Annotated[int, Meta(ge=1, le=10**15)]
    rows: tuple[str, ...] | None = None
    slip: Probability | None = None
    wind: tuple[Strength, ...] | None = None
    gusts: Strength | tuple[Strength, ...] | None = None
    step_reward: Reward | Rewards | None = None
    goal_reward: Reward | None = None
    hole_reward: Reward | None = None
    cliff_reward: Reward | None = None
    cell_rewards: tuple[CellReward, ...] | None = None
    states: States = {}

    @property
    def of_grid(self) -> dict[str, Any]:
        given = {key: value for key, value in asdict(self).items() if value is not None}
        return {key: given[key] for key in Grid.__struct_fields__ if key in given}


class Chain(Section, frozen=True, tag_field="kind", tag="chain"):
    """States from left to right. An end may stand in several places."""

    order: tuple[str, ...]


class NumberLine(Section, frozen=True, tag_field="kind", tag="number-line"):
    """States and actions that are named by numbers, with a word for what each measures."""

    states: str
    actions: str


class Axis(Section, frozen=True):
    name: str
    labels: Annotated[tuple[str, ...], Meta(min_length=1)]


class Tables(Section, frozen=True, tag_field="kind", tag="tables"):
    """The first states fill the tables row by row. Any further states are in none."""

    panels: Axis
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.panels.labels), len(self.rows.labels), len(self.columns.labels)


Picture = Chain | NumberLine | Tables


class Definition(Section, frozen=True):
    """A grid, a game, or states with their actions. A state with no actions is an end."""

    summary: str = ""
    costs: bool = False
    start: str | dict[str, Probability] | None = None
    goals: tuple[str, ...] | None = None
    grid: Grid | None = None
    states: States = {}
    values: dict[str, dict[str, Reward]] = {}
    settings: dict[str, Any] = {}
    actions: tuple[str, ...] = ()  # their numbering, if not as they appear in `states`
    gambler: Gambler | None = None
    blackjack: Blackjack | None = None
    picture: Picture | None = None
    changes: Annotated[tuple[Change, ...], Meta(max_length=100)] = ()

    @property
    def action_names(self) -> tuple[str, ...]:
        """Of a world of named states."""
        return self.actions or tuple({a: None for each in self.states.values() for a in each})
