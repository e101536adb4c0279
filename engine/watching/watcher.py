"""The watcher as a whole: it compiles the user's code, and sends on what the hooks have seen."""

from __future__ import annotations

import gc
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from types import CodeType
from typing import Any

from . import tape
from .containers import Path
from .recording import Recording
from .rewriting import watched_code
from .values import KINDS, SCALAR, TUPLE

LAST_TABLES = 4  # whose values are sent at the end: two learners with two tables each
MOST_CELLS = 200_000  # of each of them


class Watcher:
    def __init__(self, send: Callable[[Any], None], steps: int | None) -> None:
        self._send, self._recording = send, Recording(steps, self.flush)
        self._bursts, self._thresholds = self._recording.bursts, gc.get_threshold()

    def install(self) -> None:
        gc.set_threshold(50_000)  # nodes are many, and none of them is part of a cycle
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._bursts.end)

    def uninstall(self) -> None:
        """Code that was compiled here still runs afterwards, unwatched."""
        gc.set_threshold(*self._thresholds)
        self._bursts.end()
        self._recording.containers.boxes.clear()

    def compile(
        self, source: str, file: str, namespace: dict[str, Any], flags: int = 0
    ) -> CodeType:
        code: CodeType = compile(source, file, "exec", flags, dont_inherit=True)
        with suppress(Exception):  # then it runs unwatched
            code = watched_code(source, file, flags, self._recording)
        return code

    @property
    def updates(self) -> int:
        return max((switch.count for switch in self._bursts.updaters), default=0)

    @property
    def watching(self) -> bool:
        return not self._bursts.is_resting

    @property
    def stopped(self) -> bool:
        return self._bursts.stopped

    def flush(self) -> None:
        """A batch is pickled whole, so a node that several events share is still one node."""
        recording = self._recording
        events, recording.events = recording.events, []
        sites, recording.untold = recording.untold, []
        fractions = list(recording.fractions.items())
        unused = [(slot[1], held) for slot, held in fractions if slot not in recording.used]
        counts = {site.number: site.switch.count for site in recording.stores}
        try:
            packed = pickle.dumps(events, 4)
        except RecursionError:  # the script itself is nearly as deep as Python allows
            packed = pickle.dumps([tape.NOT_WATCHED], 4)
        self._send({"events": packed, "sites": sites, "unused": unused, "counts": counts})

    def finish(self) -> None:
        """After a rest, only the tables themselves can say what was learned."""
        recording = self._recording
        roots = {root for root, _ in recording.updates.most_common(LAST_TABLES)}
        for box in list(recording.containers.boxes.values()) if self._bursts.has_rested else ():
            if box.root in roots and not (box.path or box.within) and KINDS[type(box.held)] < TUPLE:
                with suppress(Exception):
                    cells = dict(islice(self._cells(box.held, ()), MOST_CELLS))
                    recording.events.append((tape.FINAL, *tape.NOT_WATCHED[1:], box.root, cells))
        self.flush()

    def _cells(self, container: Any, path: Path) -> Iterator[tuple[Path, float]]:
        for key, item in self._recording.containers.contents(container):
            if KINDS[type(item)] == SCALAR:
                yield path + key, float(item)
            elif KINDS[type(item)] < TUPLE:
                yield from self._cells(item, path + key)
