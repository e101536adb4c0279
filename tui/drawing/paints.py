"""The colours of pictures, each chosen by hand for every kind of terminal.

Nearest matches are garish in 256 colours and all alike in 16. Heat grows lighter with value, so
it reads to colour-blind eyes, and all else that is painted also has a word or a sign.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from rich.color import Color

from qtui.engine.arrays import Floats, Ints

TRUE_COLOUR = 1 << 24
WHITE_INK, BLACK_INK = "color(231)", "color(16)"


class Display(NamedTuple):
    """What a terminal can show."""

    colours: int = 256  # 0, 16, 256 or TRUE_COLOUR
    is_ascii: bool = False
    dark: bool = True

    @property
    def has_half_blocks(self) -> bool:
        return bool(self.colours) and not self.is_ascii


class _Tones(NamedTuple):
    true: str
    indexed: int  # of 256
    basic: str  # text on it, and it, among 16
    texture: str  # with no colours: a character to fill with, or "reverse"
    on_light: int  # the paint that takes its place on a light background


# A paint is an index into this list, so that a picture can be an array.
Paint = int
_PAINTS: list[_Tones] = []


def _paint(true: str, indexed: int, basic: str, texture: str = " ", on_light: Paint = 0) -> Paint:
    _PAINTS.append(_Tones(true, indexed, basic, texture, on_light or len(_PAINTS)))
    return len(_PAINTS) - 1


PAPER = _paint("", 0, "")  # the terminal's own background
BLANK = _paint("#262a31", 235, "", on_light=_paint("#e9ebee", 255, ""))  # nothing known yet
BLANK_TOO = _paint("#2e333b", 236, "", on_light=_paint("#dfe2e6", 254, ""))  # its chessboard twin
WALL = _paint("#767b85", 243, "black on white", "░", _paint("#6b707a", 242, "black on white", "░"))
GOAL = _paint("#c4f26b", 191, "black on bright_green", "reverse")
HOLE = _paint("#b3261e", 124, "bright_white on red", "reverse")
CLIFF = _paint("#8f1d1d", 88, "bright_white on red", "~")
AGENT = _paint("#ffd83d", 220, "black on bright_yellow", "reverse")
EXPLORED = _paint("#ff9ad5", 218, "black on bright_magenta", "reverse")
MISHAP = _paint("#ff5c4d", 203, "black on bright_red", "reverse")
WIND = _paint("#9be7ff", 123, "black on bright_cyan", "reverse")
STRANDED = _paint("#a8248f", 126, "bright_white on magenta", "reverse")
UPDATED = _paint("#3d9bff", 33, "black on bright_blue", "reverse")
BOOTSTRAP = _paint("#ff8c1f", 208, "black on yellow", "reverse")
REWARD = _paint("#d787ff", 177, "black on bright_magenta", "reverse")
WHITE = _paint("#ffffff", 231, "black on bright_white", "reverse")
BLACK = _paint("#14161a", 233, "bright_white on black")
PICKED = _paint("#3df0ff", 51, "black on bright_cyan", "reverse")
ROUTE = _paint(*_PAINTS[WHITE][:4], on_light=_paint("#f2f4f7", 255, "black on bright_white"))
# For a thin line on the terminal's own background, where EXPLORED may be too pale.
EXPLORED_LINE = _paint(*_PAINTS[EXPLORED][:4], on_light=_paint("#d6339a", 162, "white on magenta"))
CALM = _paint("#35505e", 23, "bright_white on blue")  # for what went as expected
CALM_TOO = _paint("#2a414d", 238, "bright_white on blue")

# Along the ramp, from 0 to 1. It hurries past the lightness at which no ink reads well.
_RAMP = {
    0.0: "#231942",
    0.22: "#2b3a80",
    0.46: "#1f6391",
    0.7: "#12837f",
    0.73: "#2fae8f",
    1.0: "#74d68c",
}
_INDEXED_RAMP = (17, 18, 24, 29, 36, 78)
_DIM_INDEXED_RAMP = (233, 17, 17, 23, 23, 22)
_BASIC_RAMP = ("bright_white on blue", "black on cyan", "black on green")
_STEPS = 24


def _heat(step: int, dim: bool) -> Paint:
    stops = np.array([Color.parse(stop).get_truecolor() for stop in _RAMP.values()])
    true = [np.interp(step / (_STEPS - 1), list(_RAMP), each) for each in stops.T]
    red, green, blue = (round(0.5 * each + 6 if dim else each) for each in true)
    ramps = (_DIM_INDEXED_RAMP, ("",)) if dim else (_INDEXED_RAMP, _BASIC_RAMP)
    indexed, basic = (ramp[step * len(ramp) // _STEPS] for ramp in ramps)
    return _paint(f"#{red:02x}{green:02x}{blue:02x}", int(indexed), str(basic))


HEAT, _ = np.array([[_heat(step, dim) for step in range(_STEPS)] for dim in (False, True)])
COUNT = len(_PAINTS)


def heat(shares: Floats) -> Ints:
    """The paints of values that lie so far, from 0 to 1, along a scale. NaN is blank."""
    steps = np.clip(np.nan_to_num(shares) * _STEPS, 0, _STEPS - 1).astype(int)
    return np.where(np.isnan(shares), BLANK, HEAT[steps])


def dimmed(paint: Paint) -> Paint:
    return paint + _STEPS if HEAT[0] <= paint <= HEAT[-1] else paint


@cache
def colour(paint: Paint, display: Display) -> str:
    """As Rich names it; empty for the terminal's own background."""
    tones = _tones(paint, display)
    if paint == PAPER or not display.colours:
        return ""
    if display.colours == 16:
        return tones.basic.rpartition(" ")[2]
    return tones.true if display.colours == TRUE_COLOUR else f"color({tones.indexed})"


@cache
def ground(paint: Paint, display: Display, strong: bool = True) -> str:
    """The style of text on a paint: black or white, whichever contrasts more."""
    tones, bold = _tones(paint, display), "bold " * strong
    if not display.colours:
        return f"{bold}reverse" if tones.texture == "reverse" else ""
    if not colour(paint, display):
        return ""
    if display.colours == 16:  # where bold black is grey
        return tones.basic if tones.basic.startswith("black") else bold + tones.basic
    return (
        f"{bold}{BLACK_INK if is_light(paint, display) else WHITE_INK} on {colour(paint, display)}"
    )


def texture(paint: Paint, display: Display) -> str:
    """What fills a cell that has no text."""
    return " " if display.colours else _tones(paint, display).texture.replace("reverse", " ")


@cache
def is_light(paint: Paint, display: Display) -> bool:
    name = colour(paint, display)
    if not name:
        return not display.dark
    if display.colours == 16:
        return _tones(paint, display).basic.startswith("black")
    shares = np.array(Color.parse(name).get_truecolor()) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return bool(linear @ (0.2126, 0.7152, 0.0722) > 0.183)  # past this, white is below 4.5 to 1


def ink_on(paint: Paint, display: Display) -> Paint:
    """The paint of a shape that must stand out on another."""
    return BLACK if is_light(paint, display) else WHITE


def _tones(paint: Paint, display: Display) -> _Tones:
    return _PAINTS[paint if display.dark else _PAINTS[paint].on_light]
