"""Writing files: the run, its Q-table, a picture of the screen, or a lesson's stop."""

import re
from pathlib import Path

from qtui.engine.errors import InputError
from qtui.engine.outputs import Q_TABLE, SAVED_RUN
from qtui.engine.runs.saved import SUFFIX
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.typed import quoted, typed_path


async def save(debugger: Debugger, name: str = "") -> None:
    world = debugger.workspace.alone().run.world
    path = typed_path(name or re.sub(r"\W+", "-", Path(world.name).stem), SUFFIX)
    await debugger.confirm_overwrite(path, SAVED_RUN)
    await debugger.app.runner.call(lambda: debugger.workspace.save(path))
    debugger.say(f"saved; reopen it with qtui {quoted(path)}")


async def export(debugger: Debugger, name: str) -> None:
    from qtui.engine.worlds.q_files import write_q

    run, path = debugger.workspace.alone().run, typed_path(name)
    if path.suffix.lower() not in Q_TABLE.suffixes:
        raise InputError("name a file that ends in .npy or .csv")
    await debugger.confirm_overwrite(path, Q_TABLE)
    await debugger.app.runner.call(lambda: write_q(path, run.world_at(run.steps), run.q))
    debugger.say(f"wrote the Q-table to {path}")


async def snapshot(debugger: Debugger, text: str) -> None:
    from qtui.tui.exports.panes import bring_into_view, drawn_for, is_waiting, region_of
    from qtui.tui.exports.snapshot import SNAPSHOT, check_format, write_snapshot

    app, board = debugger.app, debugger.board
    name, _, pane = text.rpartition(" ")
    if not name or "." in pane:  # a file's name may hold spaces
        name, pane = text, ""
    check_format(path := typed_path(name))
    if pane:
        bring_into_view(board, pane)
    await debugger.confirm_overwrite(path, SNAPSHOT)
    async with app.runner.working():
        while is_waiting(board):
            await app.runner.rest(0.01)
        await app.settling.wait()  # until the prompt has gone
        with drawn_for(path, board):
            app.draw()
            await app.settling.wait()
            lines = app.frame.lines(region_of(board, pane))
    title, dark = debugger.view.world.name, debugger.options.dark
    warning = await app.runner.call(lambda: write_snapshot(path, lines, title, dark))
    debugger.say(warning or f"wrote {path}")


async def add_stop(debugger: Debugger, name: str) -> None:
    """Add what is on the screen to a lesson's file."""
    from qtui.tui.lessons.appending import append_stop

    path, workspace = typed_path(name, ".toml"), debugger.workspace
    caption = await debugger.prompt("its caption: ", advice="a fact in braces is filled in: {step}")
    number = await debugger.app.runner.call(
        lambda: append_stop(path, workspace.sessions, workspace.options, caption)
    )
    debugger.say(f"stop {number} of {path} is written; qtui learn {quoted(path)}")
