"""The palette's colours by number, so that a picture can be an array of them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from rich.color import Color

from qtui.engine.arrays import Floats, Ints
from qtui.tui import palette

TRUE_COLOUR = 1 << 24
REVERSE = "reverse"
HEAT_STEPS = 24


class Display(NamedTuple):
    """What a terminal can show."""

    colours: int = 256  # 0, 16, 256 or TRUE_COLOUR
    is_ascii: bool = False
    dark: bool = True
    may_be_plain: bool = False  # whether the colours may be lost, as in a pipe

    @property
    def needs_texture(self) -> bool:
        return self.may_be_plain or not self.colours

    @property
    def has_half_blocks(self) -> bool:
        return bool(self.colours) and not self.is_ascii


class _Tones(NamedTuple):
    colour: str
    true: str  # a finer shade of it, for terminals with true colour
    texture: str  # for those with no colour: a character to fill with, or REVERSE


Paint = int
_PAINTS: list[tuple[_Tones, _Tones]] = []  # on a light background, and on a dark one


def _paint(colour: str, texture: str = " ", true: str = "", light: tuple[str, ...] = ()) -> Paint:
    """`light` has the colour and the true colour for a light background, if they differ."""
    on_dark = _Tones(colour, true or colour, texture)
    _PAINTS.append((_Tones(light[0], light[-1], texture) if light else on_dark, on_dark))
    return len(_PAINTS) - 1


def _heat(step: int, is_guess: bool) -> Paint:
    stops = np.array([Color.parse(stop).get_truecolor() for stop in palette.TRUE_HEAT.values()])
    places = list(palette.TRUE_HEAT)
    true = np.array([np.interp(step / (HEAT_STEPS - 1), places, each) for each in stops.T])
    shades = (0.48 * true + 14, 0.4 * true + 148) if is_guess else (true, true)
    dark, light = (Color.from_rgb(*each).name for each in shades)
    colour = palette.HEAT[step * len(palette.HEAT) // HEAT_STEPS]
    return _paint(colour, true=dark, light=(colour, light))


PAPER = _paint("")  # the terminal's own background
BLANK = _paint(palette.DARK_GREYS[0], true="#262a31", light=(palette.LIGHT_GREYS[0], "#e9ebee"))
BLANK_TOO = _paint(palette.DARK_GREYS[1], true="#2e333b", light=(palette.LIGHT_GREYS[1], "#dfe2e6"))
CALM = _paint(palette.SLATE, true="#35505e")
CALM_TOO = _paint(palette.DARK_SLATE, true="#2a414d")  # these twins make a chessboard
WALL = _paint(palette.STONE, "░", "#666b75")
GOAL = _paint(palette.LIME, REVERSE, "#c4f26b")
HOLE = _paint(palette.CRIMSON, REVERSE, "#b3261e")
CLIFF = _paint(palette.CRIMSON, "~", "#8f1d1d")
WIND = _paint(palette.MIST, REVERSE)
STRANDED = _paint(palette.MAGENTA, REVERSE, "#a8248f")
AGENT = _paint(palette.YELLOW, REVERSE)
UPDATED, BOOTSTRAP, REWARD, EXPLORED, MISHAP = (
    _paint(colour, REVERSE)
    for colour in (palette.BLUE, palette.ORANGE, palette.PURPLE, palette.PINK, palette.RED)
)
PICKED = _paint(palette.CYAN, REVERSE, light=(palette.DARK_CYAN,))
ROUTE = _paint(palette.WHITE, REVERSE, light=(palette.BLACK,))
WHITE, BLACK = _paint(palette.WHITE, REVERSE), _paint(palette.BLACK, true="#14161a")
TRACE = [_paint(colour, REVERSE) for colour in palette.TRACE]
HEAT, GUESSED_HEAT = np.array(
    [[_heat(n, guess) for n in range(HEAT_STEPS)] for guess in (False, True)]
)
COUNT = len(_PAINTS)


def heat(shares: Floats) -> Ints:
    """The paints of values that lie so far, from 0 to 1, along an axis. NaN is blank."""
    steps = (np.nan_to_num(shares).clip(0, 0.999) * HEAT_STEPS).astype(int)
    return np.where(np.isnan(shares), BLANK, HEAT[steps])


def faded(grounds: Ints) -> Ints:
    """The heat of values that are only guesses. Other paints stay."""
    return grounds + HEAT_STEPS * np.isin(grounds, HEAT)


@cache
def colour(paint: Paint, display: Display) -> str:
    """As Rich names it; empty for the terminal's own background."""
    tones = _PAINTS[paint][display.dark]
    basic = palette.basic(tones.colour).replace("default", "")
    return {0: "", 16: basic, TRUE_COLOUR: tones.true}.get(display.colours, tones.colour)


@cache
def ground(paint: Paint, display: Display, strong: bool = True) -> str:
    """The style of text on a paint."""
    bold, background = "bold " * strong, colour(paint, display)
    if not display.colours:
        return bold + REVERSE if _PAINTS[paint][0].texture == REVERSE else ""
    style = palette.on(background) if background else ""
    return style if style.startswith("black") or not style else bold + style  # bold black is grey


def texture(paint: Paint, display: Display) -> str:
    """What fills a cell that has no text."""
    return _PAINTS[paint][0].texture.replace(REVERSE, " ") if display.needs_texture else " "


def ink_on(paint: Paint, display: Display) -> Paint:
    """The paint of a shape that must stand out on another."""
    background = colour(paint, display)
    return BLACK if (palette.is_light(background) if background else not display.dark) else WHITE
