"""The themes: the terminal's own colours, or one of Textual's. The choice is remembered."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path
from textual.theme import BUILTIN_THEMES, Theme

from qtui.engine.errors import InputError, unknown

ACCENT, FAINT, OWN = "#0087ff", "#808080", "ansi_default"

# It must read on light and on dark.
TERMINAL = Theme(
    "terminal",
    primary=ACCENT,
    foreground=OWN,
    background=OWN,
    ansi=True,
    variables={
        "ansi-foreground": OWN,
        "ansi-background": OWN,
        "border": ACCENT,
        "border-blurred": FAINT,
        "block-cursor-foreground": "#ffffff",
        "block-cursor-background": "#005fd7",
        "input-selection-background": OWN,
        "scrollbar": FAINT,
        "scrollbar-background": OWN,
    },
)
THEMES = [TERMINAL.name, *sorted(name for name, theme in BUILTIN_THEMES.items() if not theme.ansi)]


def remembered(colours: int) -> str:
    with suppress(OSError, ValueError):
        if colours > 16 and (name := _file().read_text().strip()) in THEMES:
            return name
    return TERMINAL.name


def choose(name: str, colours: int) -> str:
    if name not in THEMES:
        raise unknown("theme", name, THEMES)
    if colours <= 16 and name != TERMINAL.name:
        raise InputError("themes need a terminal with 256 colours or more")
    with suppress(OSError):  # it then lasts until the app ends
        _file().parent.mkdir(parents=True, exist_ok=True)
        _file().write_text(name)
    return name


def _file() -> Path:
    return user_config_path("qtui") / "theme"
