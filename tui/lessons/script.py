"""A lesson's file."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from qtui.engine.errors import InputError, located, unknown
from qtui.engine.files import read_text
from qtui.tui.lessons import LESSONS
from qtui.tui.session.typed import split

MOST_BYTES = 1_000_000
LANGUAGE_TAG = r"\A[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*\Z"

Places = int | str | tuple[int | str, ...]


class Stop(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One moment that the lesson stops at. It goes on from where the last stop was."""

    say: str
    open: str | None = None  # a new run, as after :open
    versus: str | None = None  # and one beside it, as after :versus
    goto: Places = ()  # as after :goto
    second_goto: Places = ()  # after that, for the second run alone
    play: Places = ()  # the same, but the user sees it happen
    seconds: Annotated[float, msgspec.Meta(gt=0, le=600)] = 5.0  # the most that the playing takes
    stage: str | Annotated[int, msgspec.Meta(ge=1)] | None = None  # the last one to show
    layer: str | None = None
    pick: str | None = None
    zoom: Literal["grid", "table", "update", "stats"] | None = None
    claims: tuple[str, ...] = ()


def listed(places: Places) -> list[str]:
    return [str(place) for place in (places if isinstance(places, tuple) else [places])]


class Lesson(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    stops: Annotated[tuple[Stop, ...], msgspec.Meta(min_length=1)] = msgspec.field(name="stop")
    summary: str = ""
    language: Annotated[str, msgspec.Meta(pattern=LANGUAGE_TAG)] = ""  # such as en, or pt-BR


def load_lesson(name: str) -> Lesson:
    path = LESSONS.get(name) or Path(name)
    if name not in LESSONS and not path.suffix and not os.path.lexists(path):
        raise unknown("lesson", name, LESSONS)
    try:
        lesson = msgspec.toml.decode(read_text(path, MOST_BYTES), type=Lesson)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path}: {error}. docs/reference/lessons.md has the format") from None
    if lesson.stops[0].open is None:
        raise InputError(f'{path}: the first [[stop]] must open a world, as in open = "cliff"')
    with located(str(path)):
        stops = (replace(stop, open=_beside(path, stop.open)) for stop in lesson.stops)
        return replace(lesson, stops=tuple(stops))


def _beside(lesson: Path, setup: str | None) -> str | None:
    """The same words, with any file that lies beside the lesson named in full."""

    def resolved(word: str) -> str:
        option, equals, name = word.rpartition("=")
        path = lesson.parent / name
        return f"{option}{equals}{path}" if path.suffix and os.path.lexists(path) else word

    return setup and shlex.join(map(resolved, split(setup)))
