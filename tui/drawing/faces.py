"""What a picture of a world is asked to show. Each kind of picture draws it in its own way."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from qtui.engine.arrays import Ints
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Paint
from qtui.tui.text import Line


class Face(NamedTuple):
    """What is written on a state."""

    actions: Sequence[int] = ()  # drawn as arrows, or named
    value: float = math.nan
    boundary: str = ""  # in the corner; in the middle, and large, if it is all there is


class Label(NamedTuple):
    """What is written on one action of a state: a number, or where the action led."""

    paint: Paint
    value: float = math.nan
    symbol: str = ""  # of the value, such as Q
    led_to: int | None = None
    strong: bool = False


class Contents(Protocol):
    least_tile: tuple[int, int]  # the columns and rows in which a state can still be read
    close_tile: tuple[int, int]  # and those to use when only a part of a grid can show
    symbol: str  # of a face's value, such as V
    costs: bool
    has_arrows: bool
    by_action: bool  # whether a tile shows its actions' labels, and not its face

    def grounds(self, states: Ints) -> Ints:
        """The paint of each of a list of states."""

    def face(self, state: int) -> Face: ...
    def label(self, state: int, action: int) -> Label | None: ...


class Mark(NamedTuple):
    """Singles a state out, without hiding it."""

    sign: str
    paint: Paint
    meaning: str
    framed: bool = False


UPDATED = Mark("s", paints.UPDATED, "the state updated", framed=True)
BOOTSTRAPPED = Mark("s′", paints.BOOTSTRAP, "the state bootstrapped from", framed=True)
PICKED = Mark("■", paints.PICKED, "the pick", framed=True)
FURTHER = Mark("•", paints.UPDATED, "updated too")
WAITING = Mark("r", paints.REWARD, "reward pending")
BREAKPOINT = Mark("◆", paints.MISHAP, "breakpoint")


class Move(NamedTuple):
    state: int
    action: int
    explored: bool
    next_state: int | None = None  # None until the world has answered
    slip: str = ""
    mishaps: Sequence[str] = ()  # in a word each: slipped, blown, blocked, fell

    @property
    def paint(self) -> Paint:
        return paints.EXPLORED if self.explored else paints.UPDATED


@dataclass(frozen=True)
class Overlay:
    """What is happening, drawn over what is known."""

    agent: int | None = None
    marks: Mapping[int, Mark] = field(default_factory=dict)
    move: Move | None = None
    route: Sequence[int] = ()  # the states that the greedy policy passes, from start to end
    updated: tuple[int, int] | None = None  # a state and an action
    read: Sequence[tuple[int, int]] = ()


class Picture(Protocol):
    def lines(self) -> list[Line]: ...
    def state_at(self, x: int, row: int) -> int | None: ...
