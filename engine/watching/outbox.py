"""Messages on their way to qtui. They are written out often, so that a crash loses little."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from . import messages


class Outbox:
    def __init__(self, send: Callable[[Any], None]) -> None:
        self.clock = 0
        self.cells: list[Any] = []
        self.groups: list[Any] = []
        self.labels: list[Any] = []
        self._sent = {messages.CELLS: 0, messages.GROUPS: 0, messages.LABELS: 0}
        self._rows: dict[Any, tuple[int, list[float]]] = {}
        self._messages: list[tuple[Any, ...]] = []
        self._send = send

    def send(self, *message: object) -> None:
        self._messages.append(message)

    def fact(self, name: str, subject: object, value: object) -> None:
        self.send(messages.FACT, name, subject, value)

    def row(self, stream: tuple[Any, ...], numbers: Sequence[float]) -> None:
        held = self._rows.get(stream)
        if held is None:
            held = self._rows[stream] = len(numbers), []
        held[1].extend(numbers)

    def number(self, kind: str, entry: object) -> int:
        """Add a cell, group or label to its list."""
        entries: list[Any] = getattr(self, kind)
        entries.append(entry)
        return self._sent[kind] + len(entries) - 1

    def count(self, kind: str) -> int:
        return self._sent[kind] + len(getattr(self, kind))

    def flush(self) -> None:
        """One pickle holds all that is due, so a reader never gets rows without their names."""
        due = list(self._messages)
        due += [(kind, getattr(self, kind)) for kind in self._sent]
        for stream, (width, numbers) in list(self._rows.items()):
            due.append((messages.ROWS, stream, width, array("d", numbers).tobytes()))
        for kind in self._sent:
            self._sent[kind] = self.count(kind)
        self._messages, self._rows, self.cells, self.groups, self.labels = [], {}, [], [], []
        self._send(due)
