"""Writing files: the run, its Q-table, a picture of the screen, or a lesson's stop."""

import re
from pathlib import Path

from textual.geometry import Region

from qtui.engine.errors import unknown
from qtui.engine.outputs import Q_TABLE, SAVED_RUN, SUFFIX
from qtui.engine.worlds.q_files import write_q
from qtui.tui.exports.snapshot import SNAPSHOT, write_snapshot
from qtui.tui.lessons.appending import append_stop
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.typed import quoted, typed_path
from qtui.tui.text import Line


async def save(debugger: Debugger, name: str = "") -> None:
    world = debugger.workspace.alone().run.world
    path = typed_path(name or re.sub(r"\W+", "-", Path(world.name).stem), SUFFIX)
    await debugger.confirm_overwrite(path, SAVED_RUN)
    await debugger.app.runner.call(lambda: debugger.workspace.save(path))
    debugger.say(f"saved; reopen it with qtui {quoted(path)}")


async def export(debugger: Debugger, name: str) -> None:
    run, path = debugger.workspace.alone().run, typed_path(name)
    Q_TABLE.check_name(path)
    await debugger.confirm_overwrite(path, Q_TABLE)
    await debugger.app.runner.call(lambda: write_q(path, run.world_at(run.steps), run.q))
    debugger.say(f"wrote the Q-table to {path}")


async def snapshot(debugger: Debugger, text: str) -> None:
    name, _, pane = text.rpartition(" ")
    if not name or "." in pane:  # a file's name may hold spaces
        name, pane = text, ""
    SNAPSHOT.check_name(path := typed_path(name))
    lines = await picture(debugger, path, pane)
    await debugger.confirm_overwrite(path, SNAPSHOT)
    title, dark = debugger.view.world.name, debugger.options.dark
    warning = await debugger.app.runner.call(lambda: write_snapshot(path, lines, title, dark))
    debugger.say(warning or f"wrote {path}")


async def picture(debugger: Debugger, path: Path, pane: str = "") -> list[Line]:
    """All the panes, or one, as they look in a file: keys do nothing, and text has no colours."""
    app, board, options = debugger.app, debugger.board, debugger.options
    if pane and pane not in board.stops:
        raise unknown("pane", pane, board.stops)
    if pane and not board.panes[pane].display:
        options.focus = pane  # a pane that has no room of its own shows while it has the focus
    async with app.runner.working():
        app.draw()
        while debugger.workspace.awaits_exact:
            await app.runner.rest(0.01)
        await app.settle()  # until the prompt has gone
        before, is_text = (options.interactive, options.colours), path.suffix.lower() == ".txt"
        options.interactive, options.colours = False, 0 if is_text else options.colours
        app.draw()
        await app.settle()
        options.interactive, options.colours = before
        shown = (each for each in board.panes.values() if each.display and pane in ("", each.NAME))
        return app.frame.lines(Region.from_union([each.region for each in shown]))


async def add_stop(debugger: Debugger, name: str) -> None:
    """Add what is on the screen to a lesson's file."""
    path, workspace = typed_path(name, ".toml"), debugger.workspace
    caption = await debugger.prompt("its caption: ", advice="a fact in braces is filled in: {step}")
    number = await debugger.app.runner.call(
        lambda: append_stop(path, workspace.sessions, workspace.options, caption)
    )
    debugger.say(f"stop {number} of {path} is written; qtui learn {quoted(path)}")
