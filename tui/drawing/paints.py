"""The colours of pictures. Each has a number, so that a picture can be an array of them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from rich.color import Color

from qtui.engine.arrays import Floats, Ints
from qtui.tui import palette
from qtui.tui.palette import indexed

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


Paint = int
# For each paint: a colour of 256 and a finer true colour, on a light background and on a dark one.
_TONES: list[tuple[tuple[str, str], ...]] = []
_TEXTURES: list[str] = []  # for a terminal with no colours: a character to fill with, or REVERSE


def _paint(tone: str, true: str = "", texture: str = REVERSE, light: tuple[str, ...] = ()) -> Paint:
    """`light` has the colour and the true colour for a light background, if they differ."""
    on_dark = tone, true or tone
    _TONES.append(((light[0], light[-1]) if light else on_dark, on_dark))
    _TEXTURES.append(texture)
    return len(_TONES) - 1


def _heat(step: int, is_guess: bool) -> Paint:
    stops = np.array([Color.parse(stop).get_truecolor() for stop in palette.TRUE_HEAT.values()])
    places = list(palette.TRUE_HEAT)
    true = np.array([np.interp(step / (HEAT_STEPS - 1), places, each) for each in stops.T])
    shades = (0.48 * true + 14, 0.4 * true + 148) if is_guess else (true, true)
    dark, light = (Color.from_rgb(*each).name for each in shades)
    tone = palette.HEAT[step * len(palette.HEAT) // HEAT_STEPS]
    return _paint(tone, dark, " ", light=(tone, light))


PAPER = _paint("", texture=" ")  # the terminal's own background
BLANK = _paint(indexed(235), "#262a31", " ", light=(indexed(255), "#e9ebee"))  # nothing known yet
BLANK_TOO = _paint(indexed(236), "#2e333b", " ", light=(indexed(254), "#dfe2e6"))
CALM = _paint(indexed(60, "blue"), "#35505e", " ")  # as expected
CALM_TOO = _paint(indexed(239, "blue"), "#2a414d", " ")  # these twins make a chessboard
WALL = _paint(indexed(242, "white"), "#666b75", "░")
GOAL = _paint(indexed(191, "bright_green"), "#c4f26b", light=("color(191)", "#a8e612"))
HOLE, CLIFF = _paint(indexed(124, "red"), "#b3261e"), _paint(indexed(124, "red"), "#8f1d1d", "~")
WIND = _paint(indexed(152, "bright_cyan"))
STRANDED = _paint(indexed(126, "magenta"), "#a8248f")
AGENT = _paint(indexed(220, "bright_yellow"))
PICKED = _paint(indexed(51, "bright_cyan"), light=(indexed(31, "cyan"),))
UPDATED, BOOTSTRAP, REWARD = map(_paint, (palette.BLUE, palette.ORANGE, palette.PURPLE))
EXPLORED, MISHAP = _paint(palette.PINK), _paint(palette.RED)
ROUTE = _paint(palette.WHITE, light=(palette.BLACK,))
WHITE, BLACK = _paint(palette.WHITE), _paint(palette.BLACK, "#14161a", " ")
TRACE = [_paint(indexed(n, "blue" if n < 30 else "bright_blue")) for n in (19, 26, 33, 75)]
HEAT = np.array([_heat(step, is_guess=False) for step in range(HEAT_STEPS)])
GUESSED_HEAT = np.array([_heat(step, is_guess=True) for step in range(HEAT_STEPS)])
COUNT = len(_TONES)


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
    tone, true = _TONES[paint][display.dark]
    basic = palette.basic(tone).replace("default", "")
    return {0: "", 16: basic, TRUE_COLOUR: true}.get(display.colours, tone)


@cache
def ground(paint: Paint, display: Display, strong: bool = True) -> str:
    """The style of text on a paint."""
    bold, background = "bold " * strong, colour(paint, display)
    if not display.colours:
        return bold + REVERSE if _TEXTURES[paint] == REVERSE else ""
    style = palette.on(background) if background else ""
    return style if style.startswith("black") or not style else bold + style  # bold black is grey


def texture(paint: Paint, display: Display) -> str:
    """What fills a cell that has no text."""
    return _TEXTURES[paint].replace(REVERSE, " ") if display.needs_texture else " "


def ink_on(paint: Paint, display: Display) -> Paint:
    """The paint of a shape that must stand out on another."""
    background = colour(paint, display)
    return BLACK if (palette.is_light(background) if background else not display.dark) else WHITE
