"""The line that heads a pane."""

from qtui.tui import palette
from qtui.tui.text import Line, Part, Span, joined, line, spelled, width_of


def rule(
    name: str, details: list[Part], width: int, *, focused: bool = False, ascii_only: bool = False
) -> Line:
    """A title, with as many of its details as fit."""
    title = Span(f" {name} ", f"reverse {palette.STRONG}" if focused else palette.STRONG)
    for kept in range(len(details), -1, -1):
        about = joined(Span(" · ", palette.FAINT), details[:kept])
        text = line(Span("─", palette.FAINT), title, line(" ", about, " ") if about else "")
        if width_of(text := spelled(text, ascii_only)) <= width:
            break
    return line(text, Span("─" * (width - width_of(text)), palette.FAINT))
