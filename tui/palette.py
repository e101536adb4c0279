"""The styles, named for what they mean, as Rich style strings.

Text and background are the terminal's own, which suits light and dark alike and costs the
fewest bytes. Accents are mid-tones that read on both and stay apart for colour-blind eyes.
No meaning rests on colour alone.
"""

import re

BLUE, ORANGE, PURPLE, GREEN, RED = (f"color({n})" for n in (33, 166, 170, 35, 196))

# One colour ties each term of an update to its place in the table and the grid.
UPDATED = f"bold {BLUE}"
BOOTSTRAP = f"bold {ORANGE}"
REWARD = f"bold {PURPLE}"

STRONG = "bold"
FAINT = "color(244)"
GOOD = f"bold {GREEN}"
ALERT = f"bold {RED}"
KEY = f"bold {BLUE}"
TRAIL = BLUE
PICKED = "reverse"

SERIES = (BLUE, ORANGE, GREEN, PURPLE, "color(37)", "color(136)", RED, FAINT)

# From low to high, dark to light.
HEAT = (
    *(f"color(231) on color({n})" for n in (53, 54, 61, 25, 31, 30)),
    *(f"color(16) on color({n})" for n in (37, 72, 78, 114, 149, 185)),
)

# Where there are only 16 colours. The nearest ones would be too pale, or all alike.
_BASIC_SERIES = "bright_blue", "red", "green", "magenta", "cyan", "yellow", "bright_red", "default"
_BASIC_HEAT = "bright_white on blue", "black on cyan", "black on green", "black on bright_yellow"
_BASIC = dict(zip(SERIES, _BASIC_SERIES, strict=True))
_BASIC |= {style: _BASIC_HEAT[index // 3] for index, style in enumerate(HEAT)}


def basic(style: str) -> str:
    """A style for a terminal of 16 colours."""
    return re.sub(r"color\(\d+\)( on \S+)?", lambda found: _BASIC.get(found[0], found[0]), style)


def heat(share: float) -> str:
    """The style for a value that lies this far, from 0 to 1, along its range."""
    return HEAT[int(min(max(share, 0.0), 0.999) * len(HEAT))]
