"""Setting breakpoints and bookmarks, and the list of breakpoints."""

from collections.abc import Callable
from functools import partial
from itertools import count

from qtui.engine.errors import InputError, require_known
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.panes.lines import Drawn
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.session import Move, Session
from qtui.tui.session.typed import cell_condition, condition_words, entry_condition
from qtui.tui.text import Line, Part, Span, columns, line

EXAMPLES = {
    "reward <= -100": "a fall from the cliff",
    "explored and state == (2,5)": "a random action in one cell",
    "abs(td_error) > 10": "a large surprise",
    "episode == 50": "any step of that episode",
    "policy_changed": "an update that changes the greedy action",
}
PLANNING_EXAMPLES = {
    "state == (2,5)": "each backup of one cell",
    "abs(change) > 1": "a value that moves far",
    "v_before == 0 and v_after != 0": "a state's first news of a reward",
    "sweep == 50": "any backup of that sweep",
    "policy_changed": "a backup that changes a state's action",
}


class Breakpoints(QtuiScreen[None]):
    """Each change to the list takes effect at once."""

    def __init__(self, debugger: Debugger) -> None:
        super().__init__(debugger.options)
        self._view, self._keep = debugger.view, partial(_set_breakpoints, debugger)
        self._menu = Menu(self.options, "Breakpoints", self._rows, self._advice)
        listed = PLANNING_EXAMPLES if self._view.shown.plans else EXAMPLES
        rows = columns([(c, Span(what, palette.FAINT)) for c, what in listed.items()], "<<")
        self.content = [self._menu, Drawn(self.options, "examples", lambda *_: rows, "Examples")]

    def keymap(self) -> list[Key]:
        edits = [
            Key("space enter", self._switch, "on or off"),
            Key("d delete", self._delete, "delete"),
            *self._menu.keymap(),
        ]
        always = [Key("a", self._add, "add"), Key("q escape B", self.close, "close")]
        return edits + always if self._listed else always

    @property
    def _listed(self) -> dict[str, bool]:
        return dict(self._view.shown.breakpoints)

    async def _add(self) -> None:
        world, plans = self._view.world, self._view.shown.plans
        text = await self.prompt("stop when ", offers=lambda words: condition_words(world, plans))
        await self._keep(self._listed | {parse_condition(text, world, plans).text: True})

    async def _switch(self) -> None:
        condition, is_on = list(self._listed.items())[self._menu.cursor]
        await self._keep(self._listed | {condition: not is_on})

    async def _delete(self) -> None:
        listed = self._listed
        del listed[list(listed)[self._menu.cursor]]
        await self._keep(listed)
        self._menu.scroll(0)

    def _advice(self) -> list[Part]:
        return [] if self._listed else ["none yet. Press a to add one, or b on a cell or an entry"]

    def _rows(self, width: int) -> list[Line]:
        states = {True: Span("on   ", palette.GOOD), False: Span("off  ", palette.FAINT)}
        return [line(states[is_on], condition) for condition, is_on in self._listed.items()]


async def toggle_breakpoint(debugger: Debugger) -> None:
    """On the picked entry of the table, or else on the picked cell or the agent's."""
    view, action = debugger.view, debugger.options.picked_action
    world, state = view.world, view.centre
    if view.shown.plans:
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
    view = debugger.view
    if condition:
        text = parse_condition(condition, view.world, view.shown.plans).text
        await _set_breakpoints(debugger, {**view.shown.breakpoints, text: True})
        debugger.say(f"breakpoint: {text}; c continues to it")
    else:
        await debugger.open(Breakpoints(debugger))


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
    require_known("bookmark", [name], debugger.view.shown.bookmarks)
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
