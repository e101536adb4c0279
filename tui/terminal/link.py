"""Pacing for slow links.

SSH takes whatever is written, so frames pile up and a pause is felt only when they have
drained. After each frame we ask the terminal where its cursor is: the answer is a receipt.
The cursor is first put in a column that numbers the frame, so a lost receipt does no harm.
"""

from collections import deque
from itertools import cycle
from time import monotonic
from typing import NamedTuple

from qtui.tui.text import charset

ASK_POSITION = "\x1b[6n"
MOST_AWAITED = 8
NUMBERS = range(4, 4 + 2 * MOST_AWAITED)  # the columns before these answer `greeting`
LATE_SECONDS, SLOWEST_RATE = 3.0, 2_000  # a receipt is late after this, plus its bytes' time
ASSUMED_RATE = 20_000  # bytes a second, where receipts are missing or say nothing


class _Frame(NamedTuple):
    number: int
    size: int
    sent_at: float


class Link:
    def __init__(self, is_relayed: bool = False) -> None:
        """tmux and screen relay the frames: they give receipts, which say nothing of the link."""
        self._is_relayed = is_relayed
        self._awaited: deque[_Frame] = deque()
        self._last = _Frame(0, 0, 0.0)
        self._numbers = cycle(NUMBERS)
        self._heard_at = 0.0
        self._answers = False  # some terminals never do, and some stop
        self.garbles = False  # the terminal's α is not one cell wide

    def greeting(self) -> str:
        """What to write first. It shows whether the terminal answers, and how it draws symbols."""
        self._awaited.append(_Frame(0, 0, monotonic()))
        return f"\x1b[H{'a' if charset.is_ascii else 'α'}{ASK_POSITION}"

    def sent(self, size: int) -> str:
        """Returns what to write after the frame."""
        self._last = _Frame(0, size, monotonic())
        if len(self._awaited) >= MOST_AWAITED:
            return ""
        self._awaited.append(self._last._replace(number=next(self._numbers)))
        return f"\x1b[1;{self._awaited[-1].number}H{ASK_POSITION}"

    def answered(self, column: int) -> None:
        numbers = [frame.number for frame in self._awaited]
        if numbers:
            self.garbles |= numbers[0] == 0 and column == 3  # the greeting took two cells
            # A receipt settles the frames before its own too. One with no number settles one.
            for _ in range(numbers.index(column) + 1 if column in numbers else 1):
                self._awaited.popleft()
        self._answers, self._heard_at = True, monotonic()

    def key_pressed(self) -> None:
        """Keys that come while receipts do not: the link is up, and the terminal has gone mute."""
        if self._awaited and not self.patience():
            self._answers = False

    def delay(self, playing: bool) -> float:
        """The seconds to hold back the next frame, unless a receipt comes first."""
        is_full = len(self._awaited) >= (1 if playing else 2)
        if is_full and self._answers:
            return self._until_late(self._last)
        drained_at = self._last.sent_at + self._last.size / ASSUMED_RATE
        is_blind = is_full or self._is_relayed
        return max(0.0, drained_at - monotonic()) if playing and is_blind else 0.0

    def patience(self) -> float:
        """For how many more seconds a receipt is to be expected."""
        return self._until_late(self._awaited[0]) if self._awaited else 0.0

    def _until_late(self, frame: _Frame) -> float:
        began = max(frame.sent_at, self._heard_at)
        return max(0.0, began + LATE_SECONDS + frame.size / SLOWEST_RATE - monotonic())
