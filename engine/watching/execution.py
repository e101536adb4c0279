"""One execution of a user's code: all that the watcher saw, and how the code ended."""

from __future__ import annotations

import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FINISHED, CRASHED = "finished", "crashed"
STOPPED = "stopped"  # by --steps
INTERRUPTED, TIMED_OUT = "interrupted", "timed-out"


@dataclass
class Execution:
    script: Path
    python: str
    batches: list[Any] = field(default_factory=list)  # as the watcher sent them
    updates: int = 0  # so far
    is_watched: bool = True  # at this moment
    sources: dict[str, str] = field(default_factory=dict)  # of each file or cell that was watched
    ending: str = FINISHED
    error: str = ""  # if it crashed
    ended_at: tuple[str, int] | None = None  # the user's file and line, if it ended early

    def receive(self, news: dict[str, Any]) -> None:
        """Take new values of some fields. Batches and sources add to those that came before."""
        self.batches += news.pop("batches", [])
        self.sources |= news.pop("sources", {})
        vars(self).update(news)


def ending_by(error: BaseException, files: set[str]) -> dict[str, Any]:
    """The fields of an execution that this error ended. `files` are the user's own."""
    places = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    ended_at = next((place for place in reversed(places) if place[0] in files), None)
    if isinstance(error, KeyboardInterrupt):
        return {"ending": INTERRUPTED, "ended_at": ended_at}
    message = error.msg if isinstance(error, SyntaxError) else str(error).strip().split("\n")[0]
    said = f"{type(error).__name__}: {message}".removesuffix(": ")
    return {"ending": CRASHED, "error": said, "ended_at": ended_at}
