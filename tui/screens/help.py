"""Help, made from the bindings and the commands themselves."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import ItemGrid, VerticalScroll
from textual.widgets import Static

from qtui.engine.runs.conditions import NAMES
from qtui.tui import palette
from qtui.tui.panes.lines import as_text
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.foot import label_of
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Span, line, paragraph


class Help(QtuiScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "scroll(1, True)", "more"),
        Binding("j", "scroll(1)", "scroll", key_display="arrows"),
        Binding("k", "scroll(-1)", show=False),
        Binding("q,escape,?,enter,f1", "close", "close"),
    ]

    def __init__(
        self,
        options: ViewOptions,
        keys: Mapping[str, Sequence[Binding]],
        commands: Sequence[tuple[str, str, str]],
        signs: Line,
    ) -> None:
        """Each command is a name, its arguments and what it does."""
        super().__init__(options)
        self._keys, self._commands, self._signs = keys, commands, signs
        self._page, self._prose = VerticalScroll(classes="titled"), Static()
        self._page.border_title = " Help "

    def content(self) -> ComposeResult:
        yield self._page

    def on_mount(self) -> None:
        groups = (Static(as_text(*_group(*each))) for each in self._keys.items())
        self._page.mount(ItemGrid(*groups, min_column_width=38, regular=True), self._prose)

    def on_resize(self) -> None:
        width = self.size.width - 2
        lines = [line(Span("Commands", palette.STRONG), ": Tab completes, and up and down recall")]
        for name, arguments, does in self._commands:
            usage = line(Span(f" :{name} ", palette.KEY), f"{arguments:<{21 - len(name)}}")
            lines += paragraph(width, usage, does, indent=24)
        names = f" use and, or, not, abs(), in [a, b], and the names {', '.join(NAMES)}"
        for spans in (
            line(Span("Conditions", palette.STRONG), names),
            line(Span("Signs ", palette.STRONG), self._signs),
        ):
            lines += [[], *paragraph(width, spans, indent=1)]
        self._prose.update(as_text(*lines))

    def action_scroll(self, by: int, by_page: bool = False) -> None:
        self._page.scroll_relative(
            y=by * (self._page.size.height - 1 if by_page else 1), animate=False, immediate=True
        )


def _group(title: str, bindings: Sequence[Binding]) -> list[Line]:
    rows = (
        line(Span(f"{label_of(b):>9} ", palette.KEY), b.description) for b in bindings if b.show
    )
    return [[Span(title, palette.STRONG)], *rows, []]
