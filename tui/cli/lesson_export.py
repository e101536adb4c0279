"""qtui learn --export: go through a lesson with no terminal, and write what the screen shows."""

import asyncio
import math
from argparse import Namespace
from functools import partial

from qtui.engine.errors import InputError
from qtui.tui.app import QtuiApp
from qtui.tui.cli.destinations import write
from qtui.tui.cli.output import follow
from qtui.tui.exports import LESSON
from qtui.tui.exports.recording import FilmedStop, as_cast, as_page
from qtui.tui.exports.shapes import DARK, LIGHT
from qtui.tui.headless import headless_app, screen_of
from qtui.tui.lessons.script import Lesson
from qtui.tui.lessons.staging import staged
from qtui.tui.panes.bars import CaptionPane
from qtui.tui.screens.debugger.lessons import LessonPlayer
from qtui.tui.text import charset, plain

FRAMES_A_SECOND, MOST_FRAMES = 4, 40  # of a stop that plays


def export(lesson: Lesson, args: Namespace) -> None:
    for index in reversed(range(len(lesson.stops))):  # a fault shows before any filming
        first = follow(staged(lesson, index))

    async def film() -> list[FilmedStop]:
        columns, rows = args.size
        size = columns, rows + 1  # the line of keys is left out, since they would do nothing
        async with headless_app(first.sessions, size, light=args.light) as app:
            app.workspace.options.interactive = False
            player = LessonPlayer(app.debugger, lesson)
            return [await _filmed(app, player, index) for index in range(len(lesson.stops))]

    is_cast = args.export.suffix.lower() == ".cast"
    as_file = as_cast if is_cast else partial(as_page, language=lesson.language)
    with charset.set_to(is_ascii=args.ascii):  # a file is not limited by this terminal
        text = as_file(lesson.title, asyncio.run(film()), LIGHT if args.light else DARK)
    write(args.export, LESSON, text.encode())


async def _filmed(app: QtuiApp, player: LessonPlayer, index: int) -> FilmedStop:
    debugger, options = app.debugger, app.workspace.options
    stop = await player.show(index, still=True)
    last = await screen_of(app)
    if debugger.message or not options.caption:
        raise InputError(f"{player.lesson.title}, stop {index + 1}: {plain(debugger.message)}")
    layer, screens = options.layer, []
    frames = min(MOST_FRAMES, math.ceil(stop.seconds * FRAMES_A_SECOND))
    for frame in range(frames):
        await debugger.move(stop.shown_at(frame / frames))
        options.layer = layer  # a new phase clears it
        screens.append(await screen_of(app))
    rows = range(*debugger.board.panes[CaptionPane.NAME].region.line_span)
    pictures = [each[:-1] for each in (*screens, last)]
    return FilmedStop(pictures, stop.seconds, options.caption.text, rows)
