"""The widget that all our pictures are made of. It draws styled lines, on Textual's Line API."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events, on
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from qtui.tui import palette
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part, Span, joined, line, padded, spelled, width_of

WHEEL_LINES = 3


class Lines(Widget):
    TITLE = ""  # in the border, which the style sheet gives to all that have one
    about: Sequence[Part] = ()  # what follows the title, as far as it fits; `body` may set it

    def __init__(self, options: ViewOptions, id: str | None = None) -> None:
        super().__init__(id=id, classes="titled" if self.TITLE else "")
        self.options, self.auto_links = options, False
        self.__lines: list[Line] = []
        self.__heading: Line = []
        self.__base, self.__width = Style(), 0  # both are slow to ask for at each line
        self.__drawn_size: Size | None = None
        self.__is_live = False  # blank until the first redraw, which follows the first layout

    def body(self, width: int, height: int) -> list[Line]:
        """What is inside the border. Lines that are too long or too many are cut."""
        raise NotImplementedError

    def click(self, x: int, y: int) -> None:
        """The mouse was pressed, or dragged, at this place in the body."""

    def scroll(self, lines: int) -> None:
        """The wheel was turned."""

    def redraw(self) -> None:
        """Ask for the body again, and refresh the lines that differ."""
        old, size = self.__lines, self.size
        if not self.__is_live:
            self.__is_live = True
            self.__draw(size)
            self.refresh()
        elif size == self.__drawn_size:
            self.__draw(size)
            rows = [y for y, spans in enumerate(self.__lines) if spans != old[y]]
            if rows:
                self.refresh(*(Region(0, y, size.width, 1) for y in rows))

    def redraw_later(self) -> None:
        """Once it has been laid out anew, so that no body is made for the old size."""
        self.__drawn_size = None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self.__is_live:
            return [Strip.blank(crop.width)] * crop.height
        if self.size != self.__drawn_size:
            self.__draw(self.size)
        self.__base, self.__width = self.rich_style, self.size.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        """A click asks for a line too, even one that has not been drawn yet."""
        spans = line(*self.__lines[y : y + 1])
        base, width = self.__base, self.__width
        segments = [Segment(text, _on(base, style)) for text, style in padded(spans, width) if text]
        return Strip(segments, width)

    @on(events.MouseDown)
    @on(events.MouseMove)
    def _follow_mouse(self, event: events.MouseEvent) -> None:
        if event.button == 1 and (place := event.get_content_offset(self)) is not None:
            self.click(*place)

    def on_mouse_scroll_down(self) -> None:
        self.scroll(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll(-WHEEL_LINES)

    def __draw(self, size: Size) -> None:
        self.__drawn_size = size
        lines = self.body(*size)[: size.height] if size else []
        self.__lines = lines + [[]] * (size.height - len(lines))
        if self.TITLE and size:
            spans = self.__title(size.width)
            if spans != self.__heading:
                self.__heading, self.border_title = spans, as_text(spans)

    def __title(self, width: int) -> Line:
        """With as many details as fit. Textual leaves room round it only if there are corners."""
        gap, marked = "" if self.gutter.left else " ", self.has_focus
        style = palette.KEY if self.options.colours and not gap else "reverse bold"
        title = Span(f"{gap}{self.TITLE}{gap}", style if marked else palette.STRONG)
        details = [part for part in self.about if width_of(line(part))]
        for kept in range(len(details), -1, -1):
            about = joined(Span(" · ", palette.FAINT), details[:kept])
            spans = line(title, line(" " if gap else "  ", about, gap) if about else "")
            if width_of(spans) <= width - 2:
                break
        return spans


class Drawn(Lines):
    """Lines that a function gives."""

    def __init__(
        self,
        options: ViewOptions,
        id: str,
        body: Callable[[int, int], list[Line]],
        title: str = "",
        details: Callable[[], list[Part]] = list,
    ) -> None:
        self.TITLE, self._body, self._details = title, body, details
        super().__init__(options, id)

    def body(self, width: int, height: int) -> list[Line]:
        self.about = self._details()
        return self._body(width, height)


def as_text(spans: Line) -> Text:
    """For stock widgets, which would read a string as markup."""
    return Text.assemble(*spelled(spans))


@lru_cache(1 << 13)
def _on(base: Style, style: str) -> Style:
    return base + Style.parse(style) if style else base
