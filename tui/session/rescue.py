"""Keeping the open runs on disk, so that `qtui --resume` finds them however the app ends."""

import threading
from time import monotonic, sleep

from qtui.engine.errors import InputError
from qtui.tui.session.rescue_files import RescueFile, Writer
from qtui.tui.session.runner import ENGINE_LOCK
from qtui.tui.session.workspace import Workspace

GATHER_SECONDS = 2.0  # after a change, in case more follow
REST_FACTOR = 3  # a write is followed by a rest so many times as long, which large worlds need
SLICE_PATIENCE = 2.0  # seconds to wait for the engine to rest, since a slice may never end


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
            writers = self._writers() if keep else []
            with self._writing:
                path = self._file.replace(writers)
                self._last_words = f"saved in {path}; qtui --resume reopens it" if path else ""
        return self._last_words

    def _keep_up(self) -> None:
        while self._changed.wait():
            sleep(GATHER_SECONDS)
            self._changed.clear()
            writers, began = self._writers(), monotonic()
            with self._writing:
                if self._last_words is not None:
                    return
                try:
                    self._file.replace(writers)
                    self.failure = None
                except InputError as error:
                    self.failure = error
            sleep(REST_FACTOR * (monotonic() - began))

    def _writers(self) -> list[Writer]:
        from qtui.engine.runs.saved import prepared_save

        is_at_rest = ENGINE_LOCK.acquire(timeout=SLICE_PATIENCE)
        try:
            return [prepared_save(run) for run in self._workspace.runs_to_rescue()]
        finally:
            if is_at_rest:
                ENGINE_LOCK.release()
