"""How many colours the terminal has, and the shortest codes that ask it for a style."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from rich.color import Color, ColorSystem
from rich.style import Style

from qtui.tui import palette
from qtui.tui.drawing.paints import TRUE_COLOUR

EFFECTS = {"bold": "1", "dim": "2", "italic": "3", "underline": "4", "reverse": "7"}
SYSTEMS = {16: ColorSystem.STANDARD, 256: ColorSystem.EIGHT_BIT, TRUE_COLOUR: ColorSystem.TRUECOLOR}


def colour_depth() -> int:
    term = os.environ.get("TERM", "")
    if os.environ.get("NO_COLOR") or re.match(r"vt\d", term):
        return 0
    if features := _features_behind_tmux():
        is_true = "RGB" in features
    else:  # GNU screen passes COLORTERM on, but not the colours
        is_true = os.environ.get("COLORTERM") in ("truecolor", "24bit") and "STY" not in os.environ
    if is_true or os.name == "nt" or re.search("direct|kitty|ghostty|alacritty|wezterm|foot", term):
        return TRUE_COLOUR
    return 256 if features or "256color" in term else 16


def _features_behind_tmux() -> str:
    """tmux takes any colour, and shows the nearest that the terminal behind it has."""
    if os.environ.get("TMUX"):
        import subprocess

        with suppress(OSError, subprocess.SubprocessError):
            asking = ["tmux", "display-message", "-p", "#{client_termfeatures}"]
            return subprocess.run(asking, capture_output=True, text=True, timeout=1).stdout.strip()
    return ""


class Pen(NamedTuple):
    """A style as the terminal can show it."""

    ink: str = "default"
    paper: str = "default"
    effects: tuple[str, ...] = ()

    @property
    def style(self) -> str:
        ink = [] if self.ink == PLAIN.ink else [self.ink]
        paper = [] if self.paper == PLAIN.paper else ["on", self.paper]
        return " ".join([*self.effects, *ink, *paper])

    def on_a_space(self) -> "Pen":
        """As much of it as shows there, so that spaces which look alike are alike."""
        shows = "reverse" in self.effects or "underline" in self.effects
        return self if shows else Pen(paper=self.paper)


PLAIN = Pen()


@lru_cache(1 << 13)
def pen_for(style: Style | None, colours: int) -> Pen:
    if not style:
        return PLAIN
    effects = tuple(name for name in EFFECTS if getattr(style, name))
    if not colours:  # a widget that marks its cursor with a background must not lose it
        is_marked = _name(style.bgcolor, 256) != PLAIN.paper and not style.reverse
        return Pen(effects=effects + ("reverse",) * is_marked)
    pen = Pen(_name(style.color, max(colours, 256)), _name(style.bgcolor, max(colours, 256)))
    if colours == 16:  # the palette has its own choices, since the nearest would be too pale
        basic = Style.parse(palette.basic(pen.style) or "none")
        pen = Pen(_name(basic.color, 16), _name(basic.bgcolor, 16))
    return pen._replace(effects=effects)


def _name(colour: Color | None, colours: int) -> str:
    if colour is None or colour.is_default:
        return "default"
    colour = colour.downgrade(SYSTEMS[colours])
    return colour.triplet.hex if colour.triplet else f"color({colour.number})"


@lru_cache(1 << 13)
def switch(old: Pen, new: Pen) -> str:
    codes = []
    if new == PLAIN or set(old.effects) - set(new.effects):
        old, codes = PLAIN, ["0"]
    codes += [EFFECTS[name] for name in new.effects if name not in old.effects]
    if new.ink != old.ink:
        codes += Color.parse(new.ink).get_ansi_codes()
    if new.paper != old.paper:
        codes += Color.parse(new.paper).get_ansi_codes(foreground=False)
    return f"\x1b[{';'.join(codes)}m"
