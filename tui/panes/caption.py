"""The Lesson pane: what the lesson says at this stop."""

from qtui.tui.panes.pane import Pane
from qtui.tui.text import Line, Part, paragraph

WIDEST = 110


class CaptionPane(Pane):
    NAME, TITLE = "caption", "Lesson"
    SIDE_BY_SIDE, TAKES_FOCUS = "shared", False

    def details(self) -> list[Part]:
        return list(self.options.caption.about) if self.options.caption else []

    def body(self, width: int, height: int) -> list[Line]:
        if not (caption := self.options.caption):
            return []
        return paragraph(min(width, WIDEST), self.options.ascii_only, caption.text)
