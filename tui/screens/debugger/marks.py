"""Setting breakpoints and bookmarks."""

from typing import TYPE_CHECKING

from qtui.engine.errors import InputError, unknown
from qtui.engine.runs.conditions import parse_condition
from qtui.tui.session.breakpoints import cell_condition, entry_condition

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger


def toggle_breakpoint(debugger: "Debugger") -> None:
    """On the picked entry of the table, or else on the picked cell or the agent's."""
    world, state, action = debugger.view.world, debugger.view.centre, debugger.options.picked_action
    if not (
        world.available[state].any()
        or world.goals[state]
        or (world.outcomes["next_state"] == state).any()
    ):
        name = world.state_name(state)
        raise InputError(f"the agent is never in {name}. For a fall, try :break reward <= -100")
    text = cell_condition(world, state) if action is None else entry_condition(world, state, action)
    others = dict(debugger.view.shown.breakpoints)
    if others.pop(text, False):
        set_breakpoints(debugger, others, f"removed the breakpoint {text}")
    else:
        add_breakpoint(debugger, text)


def add_breakpoint(debugger: "Debugger", text: str) -> None:
    text = parse_condition(text, debugger.view.world).text
    said = f"breakpoint: {text}; c continues to it"
    set_breakpoints(debugger, {**debugger.view.shown.breakpoints, text: True}, said)


def set_breakpoints(debugger: "Debugger", breakpoints: dict[str, bool], said: str = "") -> None:
    debugger.edit(lambda timeline: setattr(timeline, "breakpoints", dict(breakpoints)), said)


def bookmark(debugger: "Debugger", name: str) -> None:
    marks = debugger.view.shown.bookmarks
    name = name or next(name for n in range(1, len(marks) + 2) if (name := f"m{n}") not in marks)
    if not name[0].isalpha() or name.split()[0] in ("episode", "step", "until"):
        raise InputError(f":goto would misread {name!r}. Begin the name with another word")
    if name in debugger.sessions[0].named_places().keys() - marks.keys():
        raise InputError(f":goto {name} already has a meaning. Choose another name")
    said = f"marked; :goto {name} comes back here"
    debugger.edit(lambda timeline: timeline.bookmarks.update({name: timeline.position}), said)


def remove_bookmark(debugger: "Debugger", name: str) -> None:
    if name not in debugger.view.shown.bookmarks:
        raise unknown("bookmark", name, debugger.view.shown.bookmarks)
    debugger.edit(
        lambda timeline: timeline.bookmarks.pop(name, None), f"removed the bookmark {name}"
    )
