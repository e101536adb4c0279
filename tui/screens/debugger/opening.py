"""Going on with other runs: in place of these, or beside them."""

from collections.abc import Callable
from functools import partial

from qtui.engine.errors import InputError
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import Named
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.run_options import brought_beside, opened, varied
from qtui.tui.session.session import Session
from qtui.tui.session.typed import split, typed_options


async def open_run(debugger: Debugger, text: str) -> None:
    await debugger.start(lambda: opened(Named(text)))
    if debugger.workspace.editing:
        debugger.say("e shows the edits to its map, which were kept with it")


async def use_rule(debugger: Debugger, name: str) -> None:
    await debugger.start(partial(varied, debugger.workspace.first, {"algo": name}), same_map=True)


async def next_seed(debugger: Debugger) -> None:
    runs = [session.run for session in debugger.workspace.sessions]
    seed = runs[0].settings.seed + 1
    await debugger.start(*(partial(varied, run, {"seed": seed}) for run in runs), same_map=True)
    debugger.say(f"seed {seed}", ", probed afresh" if runs[0].prelude else "")


async def versus(debugger: Debugger, text: str) -> None:
    options = typed_options(split(Named(text)))
    await put_beside(debugger, partial(varied, debugger.workspace.first, options))


async def put_beside(debugger: Debugger, make: Callable[[], Timeline]) -> None:
    """A fresh run beside the first, and brought to the same step."""
    first = debugger.workspace.sessions[0]
    if debugger.workspace.aside:
        raise InputError("a run waits behind this. Press q, and choose a way to plan with o")
    rival = await debugger.app.runner.call(make)
    rival.breakpoints = dict(first.timeline.breakpoints)
    await debugger.app.runner.run(brought_beside(first.timeline, rival))
    await debugger.app.runner.run(first.goto(max(0, first.timeline.position)))
    await debugger.replace([first, Session(rival)])
    debugger.say(debugger.workspace.notes)
