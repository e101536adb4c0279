"""One line on standard error, in characters that the terminal can show."""

import locale
import os
import sys
from contextlib import suppress

from qtui.tui.text import spelled_text


def complain(message: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        print(spelled_text(f"qtui: {message}"), file=sys.stderr)


def needs_ascii() -> bool:
    """Whether the user has a locale other than UTF-8."""
    # Python replaces a C or missing locale with C.UTF-8, and switches on its UTF-8 mode to say so.
    replaced = sys.flags.utf8_mode and "utf" not in (os.environ.get("LANG") or "utf").lower()
    encodings = [sys.stdout.encoding]
    if os.name == "posix":
        encodings.append(locale.getencoding())
    return bool(replaced) or any(name.lower().replace("-", "") != "utf8" for name in encodings)
