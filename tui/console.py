"""The console outside the app: which characters it can show, and one-line messages on it."""

import locale
import os
import sys
from contextlib import AbstractContextManager, suppress

from qtui.tui.text import charset, spelled_text

STAND_IN_LOCALES = "C.UTF-8", "C.utf8", "UTF-8"


def complain(message: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        print(spelled_text(f"qtui: {message}"), file=sys.stderr)


def terminal_charset(*, asked_for_ascii: bool) -> AbstractContextManager[None]:
    """Outside UTF-8, symbols are spelled out, and names keep the letters that the encoding has."""
    if asked_for_ascii or not needs_ascii():
        return charset.set_to(is_ascii=asked_for_ascii)
    encoding = sys.stdout.encoding
    return charset.set_to(is_ascii=True, letters="ascii" if "utf" in encoding.lower() else encoding)


def needs_ascii() -> bool:
    """Whether the user has a locale other than UTF-8."""
    # Python replaces a C or missing locale by setting LC_CTYPE, unless LC_ALL is set.
    is_stand_in = os.environ.get("LC_CTYPE") in STAND_IN_LOCALES and not os.environ.get("LC_ALL")
    language = os.environ.get("LANG") or "utf"
    if sys.flags.utf8_mode and is_stand_in and "utf" not in language.lower():
        return True
    encodings = [sys.stdout.encoding]
    if os.name == "posix":
        encodings.append(locale.getencoding())
    return any(name.lower().replace("-", "") != "utf8" for name in encodings)


def is_notebook_cell() -> bool:
    """Jupyter gives `!qtui` a terminal that can only print. Its kernel sets these two."""
    return os.environ.get("TERM") == "xterm-color" and os.environ.get("GIT_PAGER") == "cat"
