"""Changing the run by hand: forcing actions, setting values, driving, editing its world."""

from collections.abc import Callable
from functools import partial

from qtui.engine.errors import InputError, located
from qtui.engine.learning.settings import Settings
from qtui.engine.options import Number, field_name, parse_options
from qtui.engine.runs.interventions import Change, ChangeWorld, Force, Intervention, SetValue
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.engine.worlds.world import World
from qtui.tui.explain.interventions import described
from qtui.tui.numbers import counted
from qtui.tui.screens.debugger.base import RunsScreen, Then, nothing
from qtui.tui.screens.foot import Hint
from qtui.tui.session.edited_map import EditedMap
from qtui.tui.session.session import Move, Session
from qtui.tui.session.typed import split, typed_entry

SYMBOLS = {"α": "alpha", "γ": "gamma", "ε": "epsilon"}


class Changing(RunsScreen):
    def action_force(self, text: str) -> None:
        action = self.view.world.find_action(" ".join(split(text)))
        self._intervene(lambda step: Force(step, action))

    def action_set(self, text: str) -> None:
        """`alpha 0.2`, or `q STATE ACTION VALUE`, or `q VALUE` for the picked entry."""
        world, picked = self.view.world, (self.options.picked, self.options.picked_action)
        match split(text.replace("=", " ")):
            case ["q" | "Q", *place, typed]:
                state, action = typed_entry(world, " ".join(place)) if place else picked
                if state is None or action is None:
                    raise InputError(
                        "pick an entry of the Q-table, or write set q STATE ACTION VALUE"
                    )
                with located("the value"):
                    value = world.convert(Number().parse(typed))
                self._intervene(lambda step: SetValue(step, state, action, value))
            case [spelling, typed]:
                name = field_name(SYMBOLS.get(spelling, spelling))
                number = parse_options(Settings, {name: typed})[name]
                self._intervene(lambda step: Change(step, name, number))
            case _:
                raise InputError("write it like set alpha 0.2, or set q (2,1) up -5")

    def action_undo(self) -> None:
        def move(session: Session) -> Move:
            undone = yield from session.run.undo()
            session.revealed = None
            return f"undone: {described(undone, session.words)}"

        self.make(move(self.workspace.alone()))

    def action_drive_by_hand(self) -> None:
        """The user chooses each action, and the agent learns from it."""
        steps = self.workspace.alone().run.steps
        self.options.pick(None)
        self.mode = "by hand"
        self.act(lambda session: session.goto(steps))

    def action_stop_driving(self) -> None:
        self.mode = ""

    def action_drive(self, key: str) -> None:
        action = self.driving_keys()[key]
        self._intervene(lambda step: Force(step, action), step=True)

    def driving_keys(self) -> dict[str, int]:
        """The action that each key takes."""
        world = self.view.world
        arrows = {name: a for a, name in enumerate(world.action_names) if name in DIRECTIONS}
        return (
            dict(zip("1234567890", world.offered(self.view.snapshot.state), strict=False)) | arrows
        )

    def driving_hints(self) -> list[Hint]:
        keys, names = self.driving_keys(), self.view.world.action_names
        arrows = [("arrows", "move the agent")] if DIRECTIONS.keys() & keys else []
        return arrows + [(key, names[a]) for key, a in keys.items() if names[a] not in DIRECTIONS]

    def action_edit(self) -> None:
        """The workspace holds the edits until they are run or thrown away, so none is lost."""
        from qtui.tui.screens.editor import Editor, How

        workspace = self.workspace
        workspace.alone().run  # noqa: B018 (it refuses a log)
        edited = workspace.editing = workspace.editing or EditedMap(
            self.view.world, self.view.centre
        )

        def closed() -> None:
            workspace.editing = None
            workspace.has_unsaved_map &= not edited.was_saved

        def started() -> None:
            closed()
            workspace.has_unsaved_map |= edited.is_changed
            self.say("e edits it again", "; S there saves it" if workspace.has_unsaved_map else "")

        def go_on(result: tuple[World, How]) -> None:
            (world, how), now = result, self.view.snapshot
            if how == "in mid-run":
                self._intervene(
                    partial(ChangeWorld, world=world), then=closed, otherwise=self.action_edit
                )
            else:
                q = now.q if how == "keeping Q" else None
                self.start(
                    lambda: [edited.run(world, now.settings, q)],
                    same_map=True,
                    then=started,
                    otherwise=self.action_edit,
                )

        editor = Editor(self.options, edited)
        editor.message = self.message  # such as why the edits could not be run
        self.open(editor, go_on, closed)

    def _intervene(
        self,
        at: Callable[[int], Intervention],
        *,
        step: bool = False,
        then: Then = nothing,
        otherwise: Then = nothing,
    ) -> None:
        """Make a change at the present step, asking first if that drops a future.

        `otherwise` is called if the user declines, or the change is refused.
        """
        run = self.workspace.alone().run

        def move(session: Session) -> Move:
            yield from session.goto(run.position)
            run.intervene(at(run.position))
            if step:
                return (yield from session.step())
            return f"{described(at(run.position), session.words)}; u undoes it"

        def make() -> None:
            self.make(move(self.workspace.alone()), then, otherwise)

        def ask_if_needed() -> None:
            if run.position >= 0 and run.has_future:
                ahead = counted(run.furthest - run.steps, "step")
                question = f"Drop the {ahead} ahead of this one? (u brings them back)"
                self.ask(question, make, otherwise)
            else:
                make()

        self.act(lambda session: session.goto(run.position), then=ask_if_needed)
