"""The one error that users are meant to see."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MOST_LISTED = 24


class InputError(ValueError):
    """Bad input. The message is one line that says where it is and what to do."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one may be a slip for."""
    return next(iter(get_close_matches(name, list(known), n=1)), None)


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Refuse a name, offering the nearest known one, or else all of them."""
    names = list(known)
    listed = ", ".join(repr(each)[1:-1] for each in names[:MOST_LISTED])
    if len(names) > MOST_LISTED:
        listed += ", ..."
    meant = nearest(name.lower(), names)
    advice = f"Choose from: {listed}" if meant is None else f"Did you mean {meant!r}?"
    return InputError(f"unknown {what} {name!r}. {advice}")


def require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)


def not_installed(what: str, package: str) -> InputError:
    """pipx and uv leave no pip beside qtui, so their users need the second way."""
    ways = f'Run pip install {package} beside qtui, or reinstall from its clone as ".[gym,plot]"'
    return InputError(f"{what} needs {package}. {ways}")


def error_at(line: int | str, message: str, column: int | None = None) -> InputError:
    """A fault in a file that `located` will name. Data gives its place in words: "item 3"."""
    place = line if isinstance(line, str) else f"line {line}"
    place += f", column {column}" if column else ""
    return InputError(f"{place}: {message}" if place else message)


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put a place in front of an InputError's message, unless it is there. It keeps its class."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith((f"{where}: ", f"{where}, ")):
            joint = "," if re.match(r"(line|item) \d+[:,]", str(error)) else ":"
            error.args = (f"{where}{joint} {error}",)
        raise
