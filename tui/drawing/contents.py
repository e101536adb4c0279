"""What a picture of a world is asked to show. Each kind of picture draws it in its own way."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Display, Paint
from qtui.tui.drawing.sheet import Sheet, chip
from qtui.tui.text import Line, Span

Way = tuple[int, int]  # rows down and columns right


class Face(NamedTuple):
    """What is written on a state."""

    actions: Sequence[int] = ()  # drawn as arrows, or named
    value: float = math.nan
    corner: str = ""  # its boundary, or a sign
    is_guess: bool = False  # whether the value is a starting value, which learning has not tested


class Label(NamedTuple):
    """What is written on one action of a state: a number, or where the action led."""

    paint: Paint
    value: float = math.nan
    symbol: str = ""  # of the value, such as Q
    led_to: int | None = None
    is_greedy: bool = True


class Contents:
    """What is known of each state. As it stands, this is a world with nothing on it."""

    least_tile = 2, 1  # the columns and rows in which a state can still be read
    close_tile = 4, 1  # and those to use when only a part of a grid can show
    action_names: Sequence[str] = ()
    symbol = ""  # of a face's value, such as V
    costs = has_arrows = has_values = False
    is_mean = False  # whether values are the mean of two tables, which no update reads or writes
    by_action = False  # whether a tile shows its actions' labels
    counts_moves = False  # whether values are boundaries, which are drawn large and on goals too
    decimals: int | None = None  # of the values, if the picture is not to choose

    def grounds(self, states: Ints) -> Ints:
        """The paint of each of a list of states."""
        return np.full(states.shape, paints.BLANK)

    def faces(self, states: Ints) -> list[Face]:
        return [Face()] * len(states)

    def face(self, state: int) -> Face:
        return self.faces(np.array([state]))[0]

    def labels(self, state: int) -> dict[int, Label]:
        """By action."""
        return {}


def listed(actions: Bools) -> list[list[int]]:
    """From [state, action] to a list of actions for each state."""
    return [list(compress(count(), row)) for row in actions.tolist()]


class Mark(NamedTuple):
    """A sign that singles a state out without hiding it, or any other entry of a legend."""

    sign: str
    paint: Paint
    meaning: str

    def key(self, display: Display) -> Line:
        sign = chip(f" {self.sign} ", self.paint, display)
        sign = Span(self.sign, palette.STRONG) if self.paint == paints.PAPER else sign
        return [sign, Span(f" {self.meaning}", palette.FAINT)]


AGENT = Mark("●", paints.AGENT, "agent")
UPDATED = Mark("s", paints.UPDATED, "the state updated")
BOOTSTRAPPED = Mark("s′", paints.BOOTSTRAP, "the state bootstrapped from")
PICKED = Mark("■", paints.PICKED, "your pick")
FURTHER = Mark("•", paints.PAPER, "updated too")
TRACES = [Mark(sign, paint, "trace") for sign, paint in zip("··••", paints.TRACE, strict=True)]
WAITING = Mark("r", paints.REWARD, "reward pending")
BREAKPOINT = Mark("◆", paints.MISHAP, "breakpoint")
PASSENGER = Mark("P", paints.REWARD, "passenger")
DESTINATION = Mark("★", paints.GOAL, "destination")
STRANDED = Mark("!", paints.STRANDED, "stranded")


class Move(NamedTuple):
    state: int
    action: int
    paint: Paint  # which says whether it explored
    next_state: int | None = None  # None until the world has answered
    mishaps: Sequence[str] = ()  # in a word each: slipped, blown, blocked, fell
    slip: Way | None = None
    fell_at: int | None = None  # the part of a cliff


class Overlay(NamedTuple):
    """What is happening, as against what is known."""

    agent: int | None = None
    frames: Mapping[int, Mark] = {}  # later ones are drawn on top
    signs: Mapping[int, Mark] = {}  # for a corner
    move: Move | None = None
    route: Sequence[int] = ()  # the states that the greedy policy passes, from start to end
    updated: tuple[int, int] | None = None  # a state and an action
    read: Sequence[tuple[int, int]] = ()

    @property
    def marks(self) -> dict[int, Mark]:
        return {**self.signs, **self.frames}


class Scene(NamedTuple):
    """Where a picture is drawn, and what it shows."""

    sheet: Sheet
    contents: Contents
    overlay: Overlay = Overlay()
