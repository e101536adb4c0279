"""The Lesson pane: what the lesson says at this stop."""

from qtui.tui.panes.pane import Pane
from qtui.tui.text import Line, Part, Span, paragraph

WIDEST = 110


class CaptionPane(Pane):
    NAME, TITLE = "caption", "Lesson"
    SIDE_BY_SIDE, TAKES_FOCUS = "shared", False

    def details(self) -> list[Part]:
        return list(self.options.caption.about) if self.options.caption else []

    def body(self, width: int, height: int) -> list[Line]:
        if not (caption := self.options.caption):
            return []
        return paragraphs(min(width, WIDEST), caption.text)


def paragraphs(width: int, text: Line, indent: int = 0) -> list[Line]:
    """Wrapped, with its own line breaks kept."""
    parts: list[Line] = [[]]
    for words, style in text:
        first, *later = words.split("\n")
        parts[-1].append(Span(first, style))
        parts += [[Span(" " * indent + each, style)] for each in later]
    return [row for part in parts for row in paragraph(width, part, indent=indent)]
