"""Saving the run, and going on with another."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import SUFFIX, save_run
from qtui.engine.worlds.q_files import write_q
from qtui.tui.session.session import Move, Session
from qtui.tui.session.setups import (
    Options,
    opened,
    overrides,
    split,
    typed_options,
    typed_path,
    varied,
)

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger


def start(
    debugger: "Debugger",
    make: Callable[[], list[Run]],
    then: Callable[[], object] = lambda: None,
    *,
    same_map: bool = False,
) -> None:
    """Replace the present runs."""

    def making() -> Job[list[Session]]:
        yield Progress("opening")
        return [Session(run) for run in make()]

    def opened_now() -> None:
        debugger.tutor, debugger.options.layer = None, None
        debugger.has_unsaved_map &= same_map
        then()

    leave(debugger, lambda: debugger.replace(making(), opened_now), same_map=same_map)


def leave(debugger: "Debugger", go_on: Callable[[], None], *, same_map: bool = False) -> None:
    """Ask first, if leaving the present runs loses work done by hand."""
    ask = debugger.app.pages[-1].ask
    if debugger.has_unsaved_map and not same_map:
        ask("Leave this world? Its edited map is not saved.", go_on)
    elif any(session.has_unsaved_work for session in debugger.sessions):
        ask("Leave this run? Its changes, bookmarks and breakpoints are not saved.", go_on)
    else:
        go_on()


def open_(debugger: "Debugger", text: str) -> None:
    start(debugger, lambda: [opened(text)])


def next_seed(debugger: "Debugger") -> None:
    runs = [session.run for session in debugger.sessions]
    seed = runs[0].settings.seed + 1
    said = f"seed {seed}, probed afresh" if runs[0].prelude else f"seed {seed}"
    start(
        debugger,
        lambda: [varied(run, {"seed": seed}) for run in runs],
        lambda: debugger.say(said),
        same_map=True,
    )


def versus(debugger: "Debugger", text: str) -> None:
    beside(debugger, typed_options(split(text)))


def beside(debugger: "Debugger", changes: Options) -> None:
    """Put a fresh run with other settings beside this one, and bring it to the same step."""
    first = debugger.sessions[0]

    def making() -> Job[list[Session]]:
        yield Progress("opening")
        second = Session(varied(first.run, changes))
        second.timeline.breakpoints = dict(first.timeline.breakpoints)
        for session in (second, first):
            yield from session.goto(first.run.steps)
        return [first, second]

    debugger.replace(making())


def leave_side_by_side(debugger: "Debugger") -> None:
    def first_alone() -> Job[list[Session]]:
        yield Progress("opening")
        return debugger.sessions[:1]

    debugger.replace(first_alone())


def present_options(debugger: "Debugger") -> Options:
    return overrides(debugger.view.world, debugger.sessions[0].run.settings)


def save(debugger: "Debugger", text: str) -> None:
    session = debugger.alone()
    path = typed_path(text or re.sub(r"\W+", "-", Path(session.run.world.name).stem))
    path = path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)

    def write() -> str:
        save_run(session.run, path)
        session.mark_saved()
        debugger.has_unsaved_map = False
        return f"saved; reopen it with qtui {shlex.quote(str(path))}"

    _write(debugger, path, write)


def export(debugger: "Debugger", text: str) -> None:
    run, path = debugger.alone().run, typed_path(text)
    if path.suffix.lower() not in (".npy", ".csv"):
        raise InputError("name a file that ends in .npy or .csv")

    def write() -> str:
        write_q(path, run.world, run.q)
        return f"wrote the Q-table to {path}"

    _write(debugger, path, write)


def _write(debugger: "Debugger", path: Path, write: Callable[[], str]) -> None:
    def move(session: Session) -> Move:
        yield Progress("saving")
        return write()

    debugger.confirm_overwrite(path, lambda: debugger.act(move))
