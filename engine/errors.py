"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line that says where it is and what to do."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Refuse a name, offering the nearest known one, or else all of them."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    listed = ", ".join(repr(each)[1:-1] for each in names[:24]) + ", ..." * (len(names) > 24)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {listed}"
    return InputError(f"unknown {what} {name!r}. {advice}")


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put a place in front of the message of any InputError, which keeps its class."""
    try:
        yield
    except InputError as error:
        error.args = (f"{where}: {error}",)
        raise
