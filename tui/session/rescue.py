"""Keeping the open runs on disk, so that `qtui --resume` finds them however the app ends."""

import threading
from collections.abc import Iterable
from time import monotonic, sleep

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import prepared_save
from qtui.engine.runs.timeline import Timeline
from qtui.tui.session.rescue_files import RescueFile, Writer
from qtui.tui.session.runner import ENGINE_LOCK
from qtui.tui.session.workspace import Workspace

GATHER_SECONDS = 1.0  # after a change, in case more follow
REST_FACTOR = 3  # a write is followed by a rest so many times as long, which large worlds need
SLICE_PATIENCE, REPLAY_SECONDS = 2.0, 2.0  # at the end: for the engine to rest, and for a replay
POSITION = "resume_at"  # in a run's view: where the user was, if it is saved at step 0


class Rescue:
    """While the app runs, a thread rewrites the file after each change, and otherwise sleeps."""

    def __init__(self, workspace: Workspace) -> None:
        self.failure: InputError | None = None  # of the thread's last write
        self._workspace, self._file = workspace, RescueFile()
        self._seen: object = None
        self._changed, self._writing = threading.Event(), threading.Lock()
        self._last_words: str | None = None  # once the file is final

    def begin(self) -> None:
        self._seen = self._workspace.fingerprint()
        threading.Thread(target=self._keep_up, daemon=True).start()

    def notice(self) -> None:
        """Something may have changed."""
        if (now := self._workspace.fingerprint()) != self._seen:
            self._seen = now
            self._changed.set()

    def finish(self, *, keep: bool) -> str:
        """Write the file for the last time, or delete it. Returns what to tell the user."""
        if self._last_words is None:
            writers = self._final_writers() if keep else []
            with self._writing:
                path = self._file.replace(writers)
                self._last_words = f"saved in {path}; qtui --resume reopens it" if path else ""
        return self._last_words

    def _keep_up(self) -> None:
        while self._changed.wait():
            sleep(GATHER_SECONDS)
            self._changed.clear()
            with ENGINE_LOCK:
                writers = [_at_step_zero(run) for run in self._workspace.runs_to_rescue()]
            began = monotonic()
            with self._writing:
                if self._last_words is not None:
                    return
                try:
                    self._file.replace(writers)
                    self.failure = None
                except InputError as error:
                    self.failure = error
            sleep(REST_FACTOR * (monotonic() - began))

    def _final_writers(self) -> list[Writer]:
        """If there is time, each run is saved at its own step, like any other save."""
        is_at_rest = ENGINE_LOCK.acquire(timeout=SLICE_PATIENCE)
        try:
            return [
                prepared_save(run)
                if is_at_rest and run.settle(REPLAY_SECONDS)
                else _at_step_zero(run)
                for run in self._workspace.runs_to_rescue()
            ]
        finally:
            if is_at_rest:
                ENGINE_LOCK.release()


def _at_step_zero(run: Run) -> Writer:
    """A save that needs no replay, and so neither takes time nor moves the learner."""
    run.view[POSITION] = run.position
    writer = prepared_save(run, position=0)
    del run.view[POSITION]
    return writer


def back_to_positions(runs: Iterable[Timeline]) -> Job[None]:
    """Take each run that was rescued at step 0 to where its user was."""
    for run in runs:
        position = run.view.pop(POSITION, None) if isinstance(run, Run) else None
        if isinstance(position, int) and position <= run.furthest:
            yield from run.seek(position)
