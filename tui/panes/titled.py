"""A pane of the debugger: a title rule over a body."""

from qtui.tui.drawing.rule import rule
from qtui.tui.session.scene import Scene
from qtui.tui.text import Line, Part
from qtui.tui.widgets.pane import Pane


class TitledPane(Pane):
    name = title = ""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.look = scene, scene.look

    def details(self) -> list[Part]:
        return []

    def body(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def move(self, down: int, right: int) -> None:
        """An arrow key was pressed while this pane had the focus."""
        self.scroll(down)

    def draw(self, width: int, height: int) -> list[Line]:
        body, look = self.body(width, height - 1), self.look
        focused = look.focus == self.name
        return [
            rule(self.title, self.details(), width, focused=focused, ascii_only=look.ascii_only),
            *body,
        ]
