"""Something drawn in a rectangle. It knows nothing of Textual."""

from collections.abc import Callable

from qtui.tui.text import Line


class Pane:
    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def click(self, x: int, y: int) -> None:
        """The mouse was pressed, or dragged, here."""

    def scroll(self, lines: int) -> None:
        """The wheel was turned."""


class Drawn(Pane):
    """A pane that is only a function."""

    def __init__(self, draw: Callable[[int, int], list[Line]]) -> None:
        self._draw = draw

    def draw(self, width: int, height: int) -> list[Line]:
        return self._draw(width, height)
