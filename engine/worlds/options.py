"""Options that change a world, as against those that change how it is learned."""

from dataclasses import dataclass

from qtui.engine.options import Cell, Name, Number, Pairs, option
from qtui.engine.worlds.definition import SlipTo


@dataclass(frozen=True)
class WorldOptions:
    """None leaves the world as its definition has it."""

    start: tuple[int, int] | str | None = option(None, Cell(("random",)), "where episodes start")
    goal: tuple[int, int] | None = option(None, Cell(), "the goal cell, in place of the map's")
    slip: float | None = option(None, Number(0, 1), "chance that a move fails")
    slip_to: SlipTo | None = option(
        None, Name(("sideways", "other", "stay")), "where a failed move goes"
    )
    step_reward: float | None = option(None, Number(), "reward for a move")
    goal_reward: float | None = option(None, Number(), "reward for entering a goal")
    hole_reward: float | None = option(None, Number(), "reward for entering a hole")
    cliff_reward: float | None = option(None, Number(), "reward for falling off a cliff")
    legend: tuple[str, ...] = option((), Pairs("SYMBOL=KIND"), "what a map's symbol means")
    env_arg: tuple[str, ...] = option((), Pairs("KEY=VALUE"), "an argument to gymnasium.make")
