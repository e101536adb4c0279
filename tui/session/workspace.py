"""The open runs, how they are shown, and what would be lost if they were closed."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from qtui.engine.errors import InputError
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Timeline
from qtui.engine.worlds.definition import Definition
from qtui.tui.session.edited_map import EditedMap
from qtui.tui.session.session import Session
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView, ViewOptions, views_of


class _SavedView(msgspec.Struct):
    layer: str | None = None
    focus: str = "grid"
    zoomed: bool = False
    wants_exact: bool = False
    picked: int | None = None
    picked_action: int | None = None
    stages: Annotated[int, msgspec.Meta(ge=1)] | None = None  # of the step, that were revealed
    unsaved_map: bool = False
    edits: Definition | None = None  # that are still in the editor


class Workspace:
    def __init__(self, sessions: list[Session], options: ViewOptions) -> None:
        self.options = options
        self.editing: EditedMap | None = None  # from when the editor opens until its map is run
        self.has_unsaved_map = False  # whether the runs' world is in no file
        self.sessions = sessions
        self.replace(sessions, [session.shown() for session in sessions])
        self.look_as_saved()

    @property
    def view(self) -> RunView:
        return self.views[0]

    @property
    def first(self) -> Timeline:
        """The first timeline, for making another like it."""
        return self.sessions[0].variable

    @property
    def awaits_exact(self) -> bool:
        return any(view.awaits_exact for view in self.views)

    @property
    def notes(self) -> str:
        """What was assumed in opening the runs, such as the order of a file's actions."""
        return " ".join(dict.fromkeys(each.timeline.note for each in self.sessions)).strip()

    def alone(self) -> Session:
        """The session, for what makes sense only when there is one."""
        if len(self.sessions) > 1:
            raise InputError("that works on one run at a time. Press s to leave side by side")
        return self.sessions[0]

    def loss(self, *, same_map: bool = False) -> str:
        """What to ask before other runs replace these, if that loses work done by hand."""
        if not same_map and (self.has_unsaved_map or (self.editing and self.editing.is_changed)):
            return "Leave this world? Its edited map is not saved."
        if any(session.has_unsaved_work for session in (*self.sessions, *self.aside)):
            return "Leave this run? Its changes, bookmarks and breakpoints are not saved."
        return ""

    def replace(self, sessions: list[Session], steps: Sequence[ShownStep]) -> None:
        if sessions[0].timeline.world is not self.sessions[0].timeline.world:
            self.options.pick(None)
            self.editing = None
        self.sessions = sessions
        self.aside: list[Session] = []  # those that the user will come back to, after planning
        self.views: list[RunView] = views_of(steps, self.options)

    def show(self, steps: Sequence[ShownStep]) -> None:
        """Where the sessions now stand."""
        if _phase(steps[0]) != _phase(self.view.shown):
            self.options.layer = None  # each phase has the layer that shows it
        for view, step in zip(self.views, steps, strict=True):
            view.shown = step

    def save(self, path: Path) -> None:
        from qtui.engine.runs.saved import save_run

        session = self.alone()
        session.run.view = msgspec.to_builtins(self._as_saved())
        save_run(session.run, path)
        session.mark_saved()
        self.has_unsaved_map = False

    def fingerprint(self) -> object:
        """It differs whenever a rescue file would."""
        return [view.shown for view in self.views], self._as_saved()

    def runs_to_rescue(self) -> list[Run]:
        """The first one's view holds all else that is needed to go on."""
        runs = [s.timeline for s in self.aside or self.sessions if isinstance(s.timeline, Run)]
        for run in runs[:1]:
            run.view = msgspec.to_builtins(self._as_saved())
        return runs

    def resume(self) -> None:
        """These runs were rescued. Their file will be deleted, so their work is still unsaved."""
        self.has_unsaved_map = bool(self.sessions[0].run.view.get("unsaved_map"))
        for session in self.sessions:
            session.mark_unsaved()

    def look_as_saved(self) -> None:
        """Show a saved run as it was shown then. A view that does not fit it is passed over."""
        session, options, world = self.sessions[0], self.options, self.view.world
        if not (isinstance(session.timeline, Run) and session.timeline.view):
            return
        with suppress(msgspec.ValidationError, InputError):
            saved = msgspec.convert(session.timeline.view, _SavedView)
            options.layer, options.focus, options.zoomed = saved.layer, saved.focus, saved.zoomed
            options.wants_exact |= saved.wants_exact
            state, action = saved.picked, saved.picked_action
            if state is not None and 0 <= state < world.shape[0]:
                options.pick(state, action if action in world.offered(state) else None)
            session.revealed = saved.stages
            self.view.shown = session.shown()
            if saved.edits:
                edited = EditedMap(world)
                edited.add(saved.edits)
                self.editing = edited

    def _as_saved(self) -> _SavedView:
        editing, saved = self.editing, msgspec.convert(vars(self.options), _SavedView)
        saved.stages, saved.unsaved_map = self.sessions[0].revealed, self.has_unsaved_map
        saved.edits = editing.definition if editing and editing.is_changed else None
        return saved


def _phase(step: ShownStep) -> str | None:
    return step.snapshot.before.phase if step.snapshot.before else None
