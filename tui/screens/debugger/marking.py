"""Setting breakpoints and bookmarks."""

from collections.abc import Callable

from qtui.engine.errors import InputError, unknown
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.timeline import Timeline
from qtui.tui.screens.debugger.base import RunsScreen
from qtui.tui.session.breakpoints import cell_condition, entry_condition
from qtui.tui.session.session import Move, Session


class Marking(RunsScreen):
    def action_toggle_breakpoint(self) -> None:
        """On the picked entry of the table, or else on the picked cell or the agent's."""
        world, state, action = self.view.world, self.view.centre, self.options.picked_action
        is_entered = world.goals[state] or (world.outcomes["next_state"] == state).any()
        if not (is_entered or world.available[state].any()):
            name = world.state_name(state)
            raise InputError(f"the agent is never in {name}. For a fall, try :break reward <= -100")
        text = (
            cell_condition(world, state)
            if action is None
            else entry_condition(world, state, action)
        )
        others = dict(self.view.shown.breakpoints)
        if others.pop(text, False):
            self._set_breakpoints(others, f"removed the breakpoint {text}")
        else:
            self.action_break(text)

    def action_break(self, condition: str = "") -> None:
        from qtui.tui.screens.breakpoints import Breakpoints

        listed = dict(self.view.shown.breakpoints)

        def take(wants_another: bool) -> None:
            self._set_breakpoints(listed)
            if wants_another:
                self.action_command("break ")

        if condition:
            text = parse_condition(condition, self.view.world).text
            self._set_breakpoints(listed | {text: True}, f"breakpoint: {text}; c continues to it")
        else:
            self.open(Breakpoints(self.options, listed), take)

    def action_mark(self, name: str = "") -> None:
        marks = self.view.shown.bookmarks
        name = name or next(
            name for n in range(1, len(marks) + 2) if (name := f"m{n}") not in marks
        )
        if not name[0].isalpha() or name.split()[0] in ("episode", "step", "until"):
            raise InputError(f":goto would misread {name!r}. Begin the name with another word")
        if name in self.workspace.sessions[0].named_places().keys() - marks.keys():
            raise InputError(f":goto {name} already has a meaning. Choose another name")
        said = f"marked; :goto {name} comes back here"
        self._edit(lambda timeline: timeline.bookmarks.update({name: timeline.position}), said)

    def action_unmark(self, name: str) -> None:
        if name not in self.view.shown.bookmarks:
            raise unknown("bookmark", name, self.view.shown.bookmarks)
        self._edit(lambda timeline: timeline.bookmarks.pop(name, 0), f"removed the bookmark {name}")

    def _set_breakpoints(self, breakpoints: dict[str, bool], said: str = "") -> None:
        self._edit(lambda timeline: setattr(timeline, "breakpoints", dict(breakpoints)), said)

    def _edit(self, change: Callable[[Timeline], object], said: str) -> None:
        """Change each timeline's marks, once it has come to rest."""

        def move(session: Session) -> Move:
            change(session.timeline)
            yield from ()
            return said

        self.act(move)
