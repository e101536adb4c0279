"""The colours of text, and what they mean. A style is a Rich style string.

Text and background are the terminal's own, which suits light and dark alike and costs the
fewest bytes. Colours for text are mid-tones that read on both. No meaning rests on colour alone.
"""

import re
from functools import cache

from rich.color import Color

_BASIC: dict[str, str] = {}
_DARK_BASIC = "black", "red", "blue", "magenta"


def indexed(number: int, basic: str = "default") -> str:
    """One of 256, with its stand-in among 16. The nearest would be too pale, or all alike."""
    _BASIC[name := f"color({number})"] = basic
    return name


BLUE = indexed(33, "bright_blue")  # s, and the value being updated
ORANGE = indexed(166, "red")  # s′, and the value bootstrapped from
PURPLE = indexed(135, "magenta")  # a reward
PINK = indexed(205, "bright_magenta")  # exploring
GREEN = indexed(35, "green")  # right, or optimal
RED = indexed(196, "bright_red")  # wrong: a mistake, a slip or a fall
FAINT = indexed(244)
WHITE, BLACK = indexed(231, "bright_white"), indexed(16, "black")

UPDATED, BOOTSTRAP, REWARD = f"bold {BLUE}", f"bold {ORANGE}", f"bold {PURPLE}"
EXPLORED, GOOD, ALERT = f"bold {PINK}", f"bold {GREEN}", f"bold {RED}"
STRONG = "bold"
KEY = f"bold {BLUE}"
PICKED = "reverse"

# Runs and their curves have colours of their own, so that none is taken for s or s′.
SERIES = (
    *(indexed(37, "cyan"), indexed(136, "yellow"), indexed(168, "magenta"), indexed(64, "green")),
    *(indexed(63, "bright_blue"), indexed(131, "red"), indexed(66, "bright_cyan"), FAINT),
)

BLAMED = indexed(52), indexed(224)  # behind a wrong line, on dark and on light

# From low to high. It grows lighter, so that colour-blind eyes can read it too.
HEAT = (
    *(indexed(17, "blue"), indexed(18, "blue"), indexed(24, "cyan")),
    *(indexed(29, "cyan"), indexed(36, "green"), indexed(78, "green")),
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


def on(background: str) -> str:
    """The style of text on a colour: black or white, whichever contrasts more."""
    if background in _BASIC.values():
        return f"{'black' if is_light(background) else 'bright_white'} on {background}"
    return f"{BLACK if is_light(background) else WHITE} on {background}"


@cache
def is_light(name: str) -> bool:
    if name in _BASIC.values():
        return name not in _DARK_BASIC
    shares = (each / 255 for each in Color.parse(name).get_truecolor())
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.183  # white is then below 4.5 to 1


def basic(style: str) -> str:
    """A style for a terminal of 16 colours."""
    style = re.sub(r"color\(\d+\)", lambda found: _BASIC.get(found[0], found[0]), style)
    style = re.sub(r"\b(?:black|bright_white) on (\w+)$", lambda found: on(found[1]), style)
    return style.replace("black on default", "default")
