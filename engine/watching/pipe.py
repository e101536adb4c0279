"""The script's end of the pipe to qtui. Unlike a file, a pipe works when the disk is full."""

from __future__ import annotations

import os
import pickle
import sys
from contextlib import suppress
from threading import RLock

# A message is a pickled (kind, content).
BATCH = "batch"  # what the watcher saw, its count of updates, and whether it still watches
SOURCE = "source"  # a file's name and text
ENDING = "ending"  # fields of an `Execution`


class Pipe:
    def __init__(self, handle: int) -> None:
        if sys.platform == "win32":
            import msvcrt

            handle = msvcrt.open_osfhandle(handle, os.O_BINARY)
        else:
            os.register_at_fork(after_in_child=self.close)
        os.set_inheritable(handle, False)
        self._file, self._lock = open(handle, "wb", buffering=0), RLock()  # noqa: SIM115, PTH123

    def send(self, kind: str, content: object) -> None:
        if self._file.closed:
            return
        unsent = memoryview(pickle.dumps((kind, content), 4))
        # An OSError means that qtui has gone. The script goes on without it.
        with self._lock, suppress(OSError):
            try:
                while unsent and not self._file.closed:
                    unsent = unsent[self._file.write(unsent) :]
            finally:
                if unsent:  # whatever came next would be read as the rest of this message
                    self.close()

    def close(self) -> None:
        self._file.close()
