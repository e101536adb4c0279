"""The one decision of whether code may run: only if the user has named it.

Text from the command line, from the app's prompt or from a Python call is marked as `Named` where
it comes in. Whatever executes a file or imports a module asks for that mark. Text that is read
from a world, a lesson or a saved run is a plain `str`, and so it can never run anything.
"""

import os
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from qtui.engine.errors import InputError


class Named(str):
    """Text that the user gave. Every string operation drops the mark, which is the safe side."""


def named(value: Any) -> Any:
    """Mark the names in an argument of a Python call."""

    def marked(item: Any) -> Any:
        is_text = type(item) is str or isinstance(item, os.PathLike)
        return Named(os.fspath(item)) if is_text else item

    if type(value) in (list, tuple, set):
        return type(value)(map(marked, value))
    return list(map(marked, value)) if isinstance(value, Iterator) else marked(value)


def called_by_user(function: Callable[..., Any]) -> Callable[..., Any]:
    """The public form of a function, whose arguments come from the user's own Python."""

    @wraps(function)
    def public(*arguments: Any, **keywords: Any) -> Any:
        return function(*map(named, arguments), **{k: named(v) for k, v in keywords.items()})

    return public


def part_of(whole: object, part: str) -> str:
    """A word of some text, which is named if the text was."""
    return Named(part) if isinstance(whole, Named) else part


def require_named(code: str) -> None:
    if not isinstance(code, Named):
        raise InputError(
            f"{code} is code, which a saved run, a world or a lesson never runs. "
            "If you trust it, name it yourself"
        )
