"""A lesson's file."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from qtui.engine.errors import InputError, unknown
from qtui.engine.files import read_text
from qtui.tui.lessons import LESSONS

MOST_BYTES = 1_000_000


class Stop(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One moment that the lesson stops at. It goes on from where the last stop was."""

    say: str
    open: str | None = None  # a new run, as after :open
    versus: str | None = None  # and one beside it, as after :versus
    goto: str | tuple[str, ...] = ()  # as after :goto
    stage: Literal["choose", "observe", "pick a′", "target"] | None = None
    layer: str | None = None
    pick: str | None = None
    zoom: Literal["grid", "table", "update", "stats"] | None = None
    claims: tuple[str, ...] = ()


class Lesson(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    stops: Annotated[tuple[Stop, ...], msgspec.Meta(min_length=1)] = msgspec.field(name="stop")
    summary: str = ""


def load_lesson(name: str) -> Lesson:
    path = LESSONS.get(name) or Path(name)
    if name not in LESSONS and not path.suffix:
        raise unknown("lesson", name, LESSONS)
    try:
        lesson = msgspec.toml.decode(read_text(path, MOST_BYTES), type=Lesson)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path}: {error}. docs/teaching.md has the format") from None
    if lesson.stops[0].open is None:
        raise InputError(f'{path}: the first [[stop]] must open a world, as in open = "cliff"')
    return lesson
