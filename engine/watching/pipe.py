"""The script's end of the pipe to qtui. Unlike a file, a pipe works when the disk is full."""

from __future__ import annotations

import os
import pickle
import sys
from contextlib import suppress
from threading import RLock


class Pipe:
    def __init__(self, handle: int) -> None:
        if sys.platform == "win32":
            import msvcrt

            handle = msvcrt.open_osfhandle(handle, os.O_BINARY)
        else:
            os.register_at_fork(after_in_child=self.close)
        os.set_inheritable(handle, False)
        self._file, self._lock = os.fdopen(handle, "wb", buffering=0), RLock()

    def send(self, message: object) -> None:
        if self._file.closed:
            return
        unsent = memoryview(pickle.dumps(message, 4))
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
