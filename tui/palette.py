"""Every colour, and what it means. A style is a Rich style string.

Text and background are the terminal's own, which suits light and dark alike and costs the
fewest bytes. Colours for text are mid-tones that read on both. No meaning rests on colour alone.
"""

import re
from functools import cache

from rich.color import Color

_BASIC: dict[str, str] = {}
_DARK_BASIC = "black", "red", "blue", "magenta"


def _colour(number: int, basic: str) -> str:
    """One of 256, with its stand-in among 16. The nearest would be too pale, or all alike."""
    _BASIC[name := f"color({number})"] = basic
    return name


BLUE = _colour(33, "bright_blue")  # s, and the value being updated
ORANGE = _colour(166, "red")  # s′, and the value bootstrapped from
PURPLE = _colour(135, "magenta")  # a reward
PINK = _colour(205, "bright_magenta")  # exploring
GREEN = _colour(35, "green")  # right, or optimal
RED = _colour(196, "bright_red")  # wrong: a mistake, a slip or a fall
FAINT = _colour(244, "default")
WHITE, BLACK = _colour(231, "bright_white"), _colour(16, "black")

UPDATED, BOOTSTRAP, REWARD = f"bold {BLUE}", f"bold {ORANGE}", f"bold {PURPLE}"
EXPLORED, GOOD, ALERT = f"bold {PINK}", f"bold {GREEN}", f"bold {RED}"
STRONG = "bold"
KEY = f"bold {BLUE}"
PICKED = "reverse"

# Runs and their curves have colours of their own, so that none is taken for s or s′.
SERIES = (
    *(_colour(37, "cyan"), _colour(136, "yellow"), _colour(168, "magenta"), _colour(64, "green")),
    *(_colour(63, "bright_blue"), _colour(131, "red"), _colour(66, "bright_cyan"), FAINT),
)

# Only for backgrounds.
YELLOW = _colour(220, "bright_yellow")  # the agent
LIME = _colour(191, "bright_green")  # a goal
CRIMSON = _colour(124, "red")  # a hole or a cliff
MAGENTA = _colour(126, "magenta")  # stranded
MIST = _colour(152, "bright_cyan")  # wind
CYAN, DARK_CYAN = _colour(51, "bright_cyan"), _colour(31, "cyan")  # the user's pick
STONE = _colour(242, "white")  # a wall
SLATE, DARK_SLATE = _colour(60, "blue"), _colour(239, "blue")  # as expected
DARK_GREYS = _colour(235, "default"), _colour(236, "default")  # nothing known yet
LIGHT_GREYS = _colour(255, "default"), _colour(254, "default")
BLAMED = _colour(52, "default"), _colour(224, "default")  # a wrong line, on dark and on light
TRACE = _colour(19, "blue"), _colour(26, "blue"), BLUE, _colour(75, "bright_blue")  # weak first

# From low to high. It grows lighter, so that colour-blind eyes can read it too.
HEAT = (
    *(_colour(17, "blue"), _colour(18, "blue"), _colour(24, "cyan")),
    *(_colour(29, "cyan"), _colour(36, "green"), _colour(78, "green")),
)
# The same in true colour. It hurries past the lightness on which no text reads well.
TRUE_HEAT = {
    0.0: "#231942",
    0.22: "#2b3a80",
    0.46: "#1f6391",
    0.7: "#12837f",
    0.73: "#2fae8f",
    1.0: "#74d68c",
}


def heat(share: float) -> str:
    """The style of a value that lies this far, from 0 to 1, along its axis."""
    return on(HEAT[int(min(max(share, 0.0), 0.999) * len(HEAT))])


def on(background: str) -> str:
    """The style of text on a colour: black or white, whichever contrasts more."""
    if background in _BASIC.values():
        return f"{'black' if is_light(background) else 'bright_white'} on {background}"
    return f"{BLACK if is_light(background) else WHITE} on {background}"


@cache
def is_light(colour: str) -> bool:
    if colour in _BASIC.values():
        return colour not in _DARK_BASIC
    shares = (each / 255 for each in Color.parse(colour).get_truecolor())
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.183  # white is then below 4.5 to 1


def basic(style: str) -> str:
    """A style for a terminal of 16 colours."""
    style = re.sub(r"color\(\d+\)", lambda found: _BASIC.get(found[0], found[0]), style)
    style = re.sub(r"\b(?:black|bright_white) on (\w+)$", lambda found: on(found[1]), style)
    return style.replace("black on default", "default")
