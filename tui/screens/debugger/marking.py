"""Setting breakpoints and bookmarks."""

from collections.abc import Callable
from functools import partial
from itertools import count

from qtui.engine.errors import InputError, unknown
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.timeline import Timeline
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.breakpoints import cell_condition, entry_condition
from qtui.tui.session.session import Move, Session


async def toggle_breakpoint(debugger: Debugger) -> None:
    """On the picked entry of the table, or else on the picked cell or the agent's."""
    view, action = debugger.view, debugger.options.picked_action
    world, state = view.world, view.centre
    if view.snapshot.plan:
        action = None  # a backup is of a whole state
        if not world.acting[state]:
            raise InputError(f"{world.state_name(state)} has no actions, so it has no backup")
    is_entered = world.goals[state] or (world.outcomes["next_state"] == state).any()
    if not (is_entered or world.available[state].any()):
        name = world.state_name(state)
        raise InputError(f"the agent is never in {name}. For a fall, try :break reward <= -100")
    text = cell_condition(world, state) if action is None else entry_condition(world, state, action)
    others = dict(view.shown.breakpoints)
    if others.pop(text, False):
        await _set_breakpoints(debugger, others)
        debugger.say(f"removed the breakpoint {text}")
    else:
        await add_breakpoint(debugger, text)


async def add_breakpoint(debugger: Debugger, condition: str = "") -> None:
    """With no condition, list them."""
    from qtui.tui.screens.breakpoints import Breakpoints

    view = debugger.view
    if condition:
        text = parse_condition(condition, view.world, bool(view.snapshot.plan)).text
        await _set_breakpoints(debugger, {**view.shown.breakpoints, text: True})
        debugger.say(f"breakpoint: {text}; c continues to it")
    else:
        await debugger.open(Breakpoints(view, partial(_set_breakpoints, debugger)))


async def mark(debugger: Debugger, name: str = "") -> None:
    marks = debugger.view.shown.bookmarks
    name = name or next(f"m{number}" for number in count(1) if f"m{number}" not in marks)
    if not name[0].isalpha() or name.split()[0] in ("episode", "sweep", "step", "until"):
        raise InputError(f":goto would misread {name!r}. Begin the name with another word")
    if name in debugger.workspace.sessions[0].named_places().keys() - marks.keys():
        raise InputError(f":goto {name} already has a meaning. Choose another name")
    await _edit(debugger, lambda timeline: timeline.bookmarks.update({name: timeline.position}))
    moved = f" (it was at step {marks[name]:,})" if name in marks else ""
    debugger.say(f"marked; :goto {name} comes back here{moved}")


async def unmark(debugger: Debugger, name: str) -> None:
    if name not in debugger.view.shown.bookmarks:
        raise unknown("bookmark", name, debugger.view.shown.bookmarks)
    await _edit(debugger, lambda timeline: timeline.bookmarks.pop(name, 0))
    debugger.say(f"removed the bookmark {name}")


async def _set_breakpoints(debugger: Debugger, breakpoints: dict[str, bool]) -> None:
    await _edit(debugger, lambda timeline: setattr(timeline, "breakpoints", dict(breakpoints)))


async def _edit(debugger: Debugger, change: Callable[[Timeline], object]) -> None:
    """Change each timeline's marks, once it has come to rest."""

    def move(session: Session) -> Move:
        change(session.timeline)
        yield from ()
        return None

    await debugger.move_each(move)
