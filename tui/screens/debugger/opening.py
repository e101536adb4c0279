"""Saving the run, and going on with others."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.outputs import Q_TABLE, SAVED_RUN, Output
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import SUFFIX
from qtui.engine.runs.sealed import SealedRun
from qtui.tui.screens.debugger.base import RunsScreen
from qtui.tui.session.run_options import natural_rival, opened, overrides, varied
from qtui.tui.session.runner import Turn
from qtui.tui.session.session import Move, Session
from qtui.tui.session.typed import split, typed_options, typed_path
from qtui.tui.text import Line

if TYPE_CHECKING:
    from qtui.tui.session.choices import Choices


class Opening(RunsScreen):
    """Other screens are imported when they first open, so that none delays the first frame."""

    def action_open(self, text: str) -> None:
        self.start(lambda: [opened(text)])

    def action_new_run(self, choices: "Choices | None" = None) -> None:
        from qtui.tui.screens.picker import Picked, Picker
        from qtui.tui.session.choices import Choices

        present = self._run.world
        form = choices or Choices(present, self._run.settings)

        def take(picked: Picked) -> None:
            if picked.is_beside:
                self._put_beside(lambda: picked.run)
            else:
                same_map = picked.run.world.name == present.name
                self.start(
                    lambda: [picked.run],
                    same_map=same_map,
                    otherwise=lambda: self.action_new_run(form),
                )

        self.open(Picker(self.options, form, present), take)

    def action_next_seed(self) -> None:
        runs, seed = [each.run for each in self.workspace.sessions], self._run.settings.seed + 1
        said = f"seed {seed}, probed afresh" if self._run.prelude else f"seed {seed}"
        self.start(lambda: [varied(run, {"seed": seed}) for run in runs], said, same_map=True)

    def action_side_by_side(self) -> None:
        def first_alone() -> Job[list[Session]]:
            yield Progress("opening")
            return self.workspace.sessions[:1]

        if len(self.workspace.sessions) > 1:
            self.replace(first_alone())
        else:
            self.action_command(f"versus {natural_rival(self._run.world, self._run.settings)}")

    def action_versus(self, text: str) -> None:
        self._put_beside(lambda: varied(self._run, typed_options(split(text))))

    def action_over_seeds(self) -> None:
        """Offer a comparison that is ready to run or to change."""
        if isinstance(self._run, SealedRun):  # the offer would name a file that the user has not
            raise InputError(self._run.advice)
        name, _, rival = natural_rival(self._run.world, self._run.settings).partition("=")
        own = getattr(self._run.settings, name)
        self.action_command(f"compare {name}={own},{rival} seeds=30 episodes=500")

    def action_compare(self, text: str) -> None:
        from qtui.engine.experiments.variants import Variant
        from qtui.tui.screens.comparison import ComparisonScreen, typed_plan

        def open_seed(chosen: tuple[Variant, int]) -> None:
            variant, seed = chosen
            said = f"{variant.label}, seed {seed}: the very run that was measured"
            self.start(lambda: [Run(variant.world, variant.settings_of(seed))], said, same_map=True)

        world = self._run.world
        plan = typed_plan(world, overrides(world, self._run.settings), text)
        self.open(ComparisonScreen(self.options, plan), open_seed)

    def action_save(self, name: str = "") -> None:
        world = self.workspace.alone().run.world
        path = typed_path(name or re.sub(r"\W+", "-", Path(world.name).stem), SUFFIX)
        said = f"saved; reopen it with qtui {shlex.quote(str(path))}"
        self._write(path, SAVED_RUN, lambda: self.workspace.save(path), said)

    def action_export(self, name: str) -> None:
        from qtui.engine.worlds.q_files import write_q

        run, path = self.workspace.alone().run, typed_path(name)
        if path.suffix.lower() not in Q_TABLE.suffixes:
            raise InputError("name a file that ends in .npy or .csv")
        said = f"wrote the Q-table to {path}"
        self._write(path, Q_TABLE, lambda: write_q(path, run.world_at(run.steps), run.q), said)

    def action_snapshot(self, text: str) -> None:
        from qtui.tui.exports.panes import bring_into_view, is_waiting, pane_of
        from qtui.tui.exports.snapshot import SNAPSHOT, check_format, write_snapshot

        name, _, pane = text.rpartition(" ")
        if not name or "." in pane:  # a file's name may hold spaces
            name, pane = text, ""
        check_format(path := typed_path(name))
        if pane:
            bring_into_view(self.board, pane)

        def move(screen: list[Line]) -> Move:
            yield Progress("saving")
            write_snapshot(path, screen, self.view.world.name, self.options.dark)
            return f"wrote {path}"

        async def work(turn: Turn) -> None:
            while is_waiting(self.board):
                await turn.rest(0.01)
            await self.app.settling.wait()  # until the prompt has gone
            self.app.draw()
            await self.app.settling.wait()
            screen = self.app.frame.lines()
            await self.perform(turn, move(pane_of(screen, self.board, pane) if pane else screen))

        self.confirm_overwrite(path, SNAPSHOT, lambda: self.app.runner.start(work))

    @property
    def _run(self) -> Run:
        return self.workspace.sessions[0].run

    def _put_beside(self, make: Callable[[], Run]) -> None:
        """A fresh run beside the first, and brought to the same step."""
        first = self.workspace.sessions[0]

        def making() -> Job[list[Session]]:
            yield Progress("opening")
            second = Session(make())
            second.timeline.breakpoints = dict(first.timeline.breakpoints)
            second.mark_saved()
            for session in (second, first):
                yield from session.goto(first.run.steps)
            return [first, second]

        self.replace(making())

    def _write(self, path: Path, kind: Output, write: Callable[[], None], said: str) -> None:
        def move() -> Move:
            yield Progress("saving")
            write()
            return said

        self.confirm_overwrite(path, kind, lambda: self.make(move()))
