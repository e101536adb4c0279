"""The hooks that a rewritten script calls, and the limits on how much they watch."""

from __future__ import annotations

import ast
import builtins
import gc
import os
import sys
from collections import Counter
from collections.abc import Callable
from time import monotonic
from types import CodeType
from typing import Any

from . import messages
from .expressions import PREFIX
from .notes import Notes
from .outbox import Outbox
from .rewriting import rewritten
from .sites import Sites
from .steps import Steps
from .tables import Tables
from .updates import Updates
from .values import Names, bare

MOST_UPDATES = 1_000_000
MOST_EVENTS = 4_000_000  # of steps, or of the further writes that traces make
MOST_CELLS = 1_000_000
PRELUDE = 20  # times the steps asked for, that may pass before the first update
PATIENCE = 5_000  # calls from a statement that plays no part in learning
FLUSH_SECONDS = 0.25


class Stop(SystemExit):
    """The script has taken as many steps as were asked for."""


class Watcher:
    def __init__(self, send: Callable[[Any], None], steps: int | None) -> None:
        self.sites, self.outbox, names = Sites(), Outbox(send), Names()
        self._tables = Tables(self.outbox, names)
        self._notes = Notes(self.sites, self._tables, self._review)
        self._updates = Updates(self.sites, self._tables, self._notes, self._on_update)
        self._steps = Steps(self.sites, self.outbox, names, self._on_step)
        self._last_step = steps
        self._idle: Counter[int] = Counter()
        self._flush_at, self._process, self.stopped = 0.0, os.getpid(), False
        self._reviewed_at = self._reviews = 0

    def install(self) -> None:
        gc.set_threshold(20_000)  # notes are many, and none of them is part of a cycle
        hooks = {"slice": slice, "bare": bare}
        for holder, names in (
            (self._notes, "read each computed called"),
            (self._updates, "storing stored sweeping swept"),
            (self._steps, "stepped reset"),
        ):
            hooks.update({name: getattr(holder, name) for name in names.split()})
        for name, function in hooks.items():
            setattr(builtins, PREFIX + name, function)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.sites.switch_off)

    def uninstall(self) -> None:
        self.sites.switch_off()

    def compile(
        self, source: str, file: str, namespace: dict[str, Any], flags: int = 0
    ) -> CodeType:
        namespace[PREFIX + "on"] = self.sites.on
        tree = ast.parse(source, file)
        try:
            code: CodeType = compile(rewritten(tree, file, self.sites), file, "exec", flags, True)
        except Exception:  # then it runs unwatched, or says what is wrong with it
            code = compile(source, file, "exec", flags, True)
        return code

    @property
    def updates(self) -> int:
        return self._updates.count

    @property
    def watching(self) -> bool:
        return self.sites.watching

    def _on_update(self) -> None:
        if self._updates.count == 1 and self._last_step is not None:
            counts = self._steps.counts
            counts.update({site: 1 for site in counts if counts[site] > self._last_step})
        if self._last_step is not None and not self._steps.counts:
            self._stop_after(self._updates.count + 1)
        if monotonic() > self._flush_at:
            self.flush()

    def _on_step(self, count: int) -> None:
        if self._last_step is not None:  # a script may try a random agent first
            self._stop_after(count if self._updates.count else count // PRELUDE)
        if not count % 1024:
            self.flush()

    def _stop_after(self, next_step: int) -> None:
        if self._last_step is None or next_step <= self._last_step:
            return
        if self.stopped:  # the script caught it, and went on
            self.flush()
            sys.stdout.flush()
            os._exit(0)
        self.stopped = True
        raise Stop

    def flush(self) -> None:
        if os.getpid() != self._process:
            return
        updates, steps = self._updates, sum(self._steps.counts.values())
        if self.sites.watching and (
            (updates.count > MOST_UPDATES and self._last_step is None)
            or max(updates.count, updates.writes, steps) > MOST_EVENTS
            or self.outbox.count(messages.CELLS) > MOST_CELLS
        ):
            self.sites.switch_off()
            self.outbox.fact(messages.FULL, None, True)
            if self._last_step is not None:
                self._last_step = 0
        self._flush_at = monotonic() + FLUSH_SECONDS
        self.outbox.flush()
        if not self.sites.watching and self._last_step == 0 and not self.stopped:
            self._stop_after(1)

    def _review(self) -> None:
        """Switch off the statements that run often while the table learns, and never help it."""
        calls = self._notes.forget_older()
        self._reviews += 1
        if self._reviews % (len(self._tables) // 500 + 1) == 0:
            self._tables.drop_unused()
            self._steps.drop_unused()
        if self._updates.count > self._reviewed_at:
            for number, count in calls.items():
                self._idle[self.sites.all[number].statement] += count
        self._reviewed_at = self._updates.count
        for statement, count in self._idle.items():
            if count > PATIENCE and statement not in self.sites.needed:
                self.sites.on[statement] = False
