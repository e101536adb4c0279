"""One line of typing at the foot of the screen, with history and completion."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rich.cells import cell_len

from qtui.tui import palette
from qtui.tui.text import Line, Span, line, width_of
from qtui.tui.widgets.keys import JAMO

LONGEST = 1000


@dataclass
class Prompt:
    label: str
    submit: Callable[[str], None]
    text: str = ""
    history: list[str] = field(default_factory=list)
    # Given the words before the one being typed, what that one might be.
    complete: Callable[[list[str]], Iterable[str]] = lambda words: ()
    advice: str = ""  # shown faintly, before any offers

    def __post_init__(self) -> None:
        self._cursor = len(self.text)
        self._recalled = len(self.history)

    def press(self, key: str) -> bool:
        """Edit the line. Returns whether typing goes on."""
        before, after = self.text[: self._cursor], self.text[self._cursor :]
        match key:
            case "enter":
                if self.text.strip() and self.history[-1:] != [self.text]:
                    self.history.append(self.text)
                return False
            case "escape" | "ctrl+g":
                return False
            case "backspace":
                self._set(before[:-1], after)
            case "delete":
                self._set(before, after[1:])
            case "left":
                self._set(before[:-1], before[-1:] + after)
            case "right":
                self._set(before + after[:1], after[1:])
            case "home" | "ctrl+a":
                self._set("", self.text)
            case "end" | "ctrl+e":
                self._set(self.text)
            case "ctrl+u":
                self._set("", after)
            case "ctrl+w":
                self._set(before[: before.rstrip().rfind(" ") + 1], after)
            case "up" | "down":
                moved = self._recalled + (1 if key == "down" else -1)
                self._recalled = min(max(moved, 0), len(self.history))
                self._set([*self.history, ""][self._recalled])
            case "tab" if candidates := self._candidates():
                whole = len(candidates) == 1 and not candidates[0].endswith("=")
                word = os.path.commonprefix(candidates) + " " * whole  # noqa: RUF071 (not paths)
                self._set(before[: before.rfind(" ") + 1] + word, after)
            case _ if key == "space" or len(key) == 1:
                self.insert(" " if key == "space" else key)
        return True

    def finish(self, key: str) -> None:
        if key == "enter":
            self.submit(self.text.strip())

    def insert(self, text: str) -> None:
        room = LONGEST - len(self.text)
        self._set(self.text[: self._cursor] + text[:room], self.text[self._cursor :])

    def draw(self, width: int) -> Line:
        label, text, cursor = Span(self.label, palette.KEY), self.text + " ", self._cursor
        first, room = cursor, width - width_of([label]) - 2
        while first and (room := room - cell_len(text[first - 1])) >= 0:
            first -= 1
        typed = line(text[first:cursor], Span(text[cursor], palette.PICKED), text[cursor + 1 :])
        offers = [c for c in self._candidates() if c != self.text.rpartition(" ")[2]]
        remarks = "  ".join(filter(None, [self.advice, " ".join(offers)]))
        return line(label, typed, Span(f"  {remarks}", palette.FAINT))

    def _candidates(self) -> list[str]:
        *words, partial = self.text[: self._cursor].split(" ")
        return [
            name for name in self.complete(list(filter(None, words))) if name.startswith(partial)
        ]

    def _set(self, before: str, after: str = "") -> None:
        self.text, self._cursor = before + after, len(before)


class Consent(Prompt):
    """A question that one key answers, and only y answers with yes."""

    def __init__(self, question: str, agreed: Callable[[], None]) -> None:
        super().__init__(f"{question} y/n ", lambda text: agreed())

    def press(self, key: str) -> bool:
        return False

    def insert(self, text: str) -> None:
        """Pasted text is no answer."""

    def finish(self, key: str) -> None:
        if JAMO.get(key, key).lower() == "y":
            self.submit("")
