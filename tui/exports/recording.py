"""A lesson as a web page, or as an asciicast (version 2)."""

import json
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import NamedTuple

from rich.color import Color
from rich.style import Style

from qtui.tui.exports.shapes import Colours, drawing_of
from qtui.tui.exports.svg import as_svg
from qtui.tui.text import Line, plain, printable, width_of

WORDS_A_SECOND, LOOKING_SECONDS = 2.5, 3  # slow enough for a second language
# A cast's colours count only with a palette. The screen uses none of these sixteen.
PALETTE = ":".join(Color.from_ansi(n).get_truecolor().hex for n in range(16))

Screen = list[Line]


class FilmedStop(NamedTuple):
    screens: list[Screen]  # one, or several if the stop plays
    seconds: float  # from the first of them to the last
    caption: Line
    caption_rows: range  # where the screens show it


def as_page(title: str, stops: Sequence[FilmedStop], colours: Colours) -> str:
    """The captions are the page's own text, so that they can be enlarged and translated."""
    sections = []
    for number, stop in enumerate(stops, 1):
        pictures = (
            [spans for row, spans in enumerate(screen) if row not in stop.caption_rows]
            for screen in stop.screens
        )
        drawn = "".join(as_svg(drawing_of(each, colours), f"Stop {number}") for each in pictures)
        sections.append(
            f'<section data-seconds="{stop.seconds:g}">\n<figure>\n{drawn}</figure>\n'
            f"<p>{''.join(_marked(*span) for span in stop.caption)}</p>\n</section>"
        )
    page = Template(files(__package__).joinpath("lesson.html").read_text("utf-8"))
    return page.substitute(colours._asdict(), title=_text(title), stops="\n".join(sections))


def as_cast(title: str, stops: Sequence[FilmedStop], colours: Colours) -> str:
    first = stops[0].screens[0]
    header = {
        "version": 2,
        "width": max(map(width_of, first)),
        "height": len(first),
        "title": printable(title),
        "env": {"TERM": "xterm-256color"},
        "theme": {"fg": colours.ink, "bg": colours.paper, "palette": PALETTE},
    }
    events = ([round(time, 3), code, data] for time, code, data in _events(stops))
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in (header, *events))


def _events(stops: Sequence[FilmedStop]) -> Iterator[tuple[float, str, str]]:
    """Each stop is a marker that a player can jump to, and stays long enough to be read."""
    time, shown = 0.0, dict[int, Line]()
    yield time, "o", "\x1b[?25l\x1b[2J"
    for number, stop in enumerate(stops, 1):
        yield time, "m", f"Stop {number}"
        for index, screen in enumerate(stop.screens):
            time += stop.seconds / (len(stop.screens) - 1) if index else 0
            changed = {row: spans for row, spans in enumerate(screen) if shown.get(row) != spans}
            shown |= changed
            yield (
                time,
                "o",
                "".join(f"\x1b[{r + 1}H{_coded(spans)}" for r, spans in changed.items()),
            )
        time += LOOKING_SECONDS + len(plain(stop.caption).split()) / WORDS_A_SECOND
    yield time, "o", "\x1b[?25h"


def _coded(spans: Line) -> str:
    return "".join(Style.parse(style or "none").render(printable(text)) for text, style in spans)


def _marked(text: str, style: str) -> str:
    return f"<b>{_text(text)}</b>" if style else _text(text)


def _text(text: str) -> str:
    return "<br>".join(escape(printable(part)) for part in text.split("\n"))
