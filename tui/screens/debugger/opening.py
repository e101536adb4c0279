"""Going on with other runs: in place of these, or beside them.

The screens that choose them are imported late, so that the first frame does not wait for them.
"""

from collections.abc import Callable
from functools import partial

from qtui.engine.errors import InputError
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import Named
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.run_options import brought_beside, opened, overrides, varied
from qtui.tui.session.session import Session
from qtui.tui.session.typed import split, typed_options, typed_path


async def open_run(debugger: Debugger, text: str) -> None:
    await debugger.start(lambda: opened(Named(text)))


async def use_rule(debugger: Debugger, name: str) -> None:
    await debugger.start(partial(varied, _first(debugger), {"algo": name}), same_map=True)


async def new_run(debugger: Debugger) -> None:
    from qtui.tui.screens.picker import Picker
    from qtui.tui.session.choices import Choices

    present = _first(debugger)
    choices = Choices(present.world, present.settings)

    async def start() -> None:
        await debugger.start(choices.timeline, same_map=choices.world.name == present.world.name)

    async def put_beside() -> None:
        if choices.world is not present.world:
            raise InputError("side by side needs one world. Change only the settings")
        await _put_beside(debugger, choices.timeline)

    await debugger.open(Picker(debugger.options, choices, start, put_beside))


async def next_seed(debugger: Debugger) -> None:
    runs = [session.run for session in debugger.workspace.sessions]
    seed = runs[0].settings.seed + 1
    await debugger.start(*(partial(varied, run, {"seed": seed}) for run in runs), same_map=True)
    debugger.say(f"seed {seed}", ", probed afresh" if runs[0].prelude else "")


async def versus(debugger: Debugger, text: str) -> None:
    options = typed_options(split(Named(text)))
    await _put_beside(debugger, partial(varied, _first(debugger), options))


async def compare(debugger: Debugger, text: str) -> None:
    from qtui.tui.screens.comparison import ComparisonScreen, compared

    run = _first(debugger)
    present = overrides(run.world, run.settings)
    comparison = await debugger.app.runner.run(compared(run.world, present, Named(text)))
    variant, seed = await debugger.open(ComparisonScreen(debugger.options, comparison))
    await debugger.start(partial(Run, variant.world, variant.settings_of(seed)), same_map=True)
    debugger.say(f"{variant.label}, seed {seed}: the very run that was measured")


async def learn(debugger: Debugger, name: str = "") -> None:
    from qtui.tui.lessons.script import load_lesson
    from qtui.tui.screens.debugger.lesson_player import teach

    await teach(debugger, load_lesson(str(typed_path(name))) if name else None)


def _first(debugger: Debugger) -> Timeline:
    return debugger.workspace.sessions[0].variable


async def _put_beside(debugger: Debugger, make: Callable[[], Timeline]) -> None:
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
