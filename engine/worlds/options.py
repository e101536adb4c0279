"""Options that change a world, as against those that change how it is learned."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from qtui.engine.errors import InputError
from qtui.engine.options import Count, Name, Number, Pairs, RowCol, option, options_of
from qtui.engine.worlds.definition import SlipTo


class Start(RowCol):
    """A cell, "random", or the name of a state."""

    placeholder = "ROW,COL|STATE|random"

    def parse(self, text: str) -> tuple[int, int] | str:
        with suppress(InputError):
            return super().parse(text)
        return "random" if text.lower() == "random" else text


@dataclass(frozen=True)
class Order:
    """Names in order, with commas or spaces between them. Together they are one value."""

    placeholder: str = "NAME,NAME,..."

    def parse(self, text: str) -> tuple[str, ...]:
        if names := tuple(re.findall(r"""[^\s,;"'()\[\]]+""", text.replace("g's", "gs"))):
            return names
        raise InputError(f"must list actions, such as left,down,right,up, not {text!r}")


@dataclass(frozen=True)
class WorldOptions:
    """None leaves the world as its definition has it."""

    start: tuple[int, int] | str | None = option(None, Start(), "where episodes start")
    goal: tuple[int, int] | None = option(None, RowCol(), "the goal cell, in place of the map's")
    slip: float | None = option(None, Number(0, 1), "chance that a move fails")
    slip_to: SlipTo | None = option(  # noqa: RUF009 (a field, like the others)
        None, Name(get_args(SlipTo)), "where a failed move goes"
    )
    actions: tuple[str, ...] | None = option(
        None, Order(), "the actions in their numbering; a grid also takes diagonals, kings and stay"
    )
    gusts: int | None = option(None, Count(0, 20), "how far the wind varies, in windy columns")
    step_reward: float | None = option(None, Number(), "reward for a move")
    goal_reward: float | None = option(None, Number(), "reward for entering a goal")
    hole_reward: float | None = option(None, Number(), "reward for entering a hole")
    cliff_reward: float | None = option(None, Number(), "reward for falling off a cliff")
    legend: tuple[str, ...] = option((), Pairs("SYMBOL=KIND"), "what a map's symbol means")
    env_arg: tuple[str, ...] = option((), Pairs("KEY=VALUE"), "an argument to gymnasium.make")

    def refuse(self, reason: str, *names: str) -> None:
        """Refuse the first of the named options that was given."""
        for name in names:
            if getattr(self, name) not in (None, ()):
                raise UnusedOption(name, reason)


class UnusedOption(InputError):
    """An option that would change nothing in this world. `option` is its field's name."""

    def __init__(self, option: str, reason: str) -> None:
        super().__init__(f"{options_of(WorldOptions)[option].flag} would change nothing: {reason}")
        self.option = option


_FOR_OTHERS_TOO = ("start", "actions", "legend", "env_arg")
# The options that only a grid described by a `Definition` can take.
GRID_OPTIONS = tuple(name for name in options_of(WorldOptions) if name not in _FOR_OTHERS_TOO)
