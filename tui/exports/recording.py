"""Screens as HTML, or as an asciicast (version 2): for a lesson, and for a notebook."""

import json
import unicodedata
from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import NamedTuple

from rich.color import Color
from rich.style import Style

from qtui.tui.exports.shapes import Colours, drawing_of, look_of
from qtui.tui.exports.svg import FONTS, as_svg
from qtui.tui.text import Line, plain, printable, width_of

WORDS_A_SECOND, LOOKING_SECONDS = 2.5, 3  # slow enough for a second language
# A cast's colours count only with a palette. The screen uses none of these sixteen.
PALETTE = ":".join(Color.from_ansi(n).get_truecolor().hex for n in range(16))

CONTROLS_HEIGHT = 46  # pixels, in lesson.html

Screen = list[Line]


class FilmedStop(NamedTuple):
    screens: list[Screen]  # one, or several if the stop plays
    seconds: float  # from the first of them to the last
    caption: Line
    caption_rows: range  # where the screens show it


def as_page(title: str, stops: Sequence[FilmedStop], colours: Colours, language: str = "") -> str:
    """The captions are the page's own text, so that they can be enlarged and translated."""
    sections = []
    for number, stop in enumerate(stops, 1):
        pictures = (
            [spans for row, spans in enumerate(screen) if row not in stop.caption_rows]
            for screen in stop.screens
        )
        drawn = "".join(as_svg(drawing_of(each, colours), f"Stop {number}") for each in pictures)
        sections.append(
            f'<section data-seconds="{stop.seconds:g}">\n<figure lang="en">\n{drawn}</figure>\n'
            f"<p>{''.join(_marked(*span) for span in stop.caption)}</p>\n</section>"
        )
    words = title + "".join(plain(stop.caption) for stop in stops)
    return Template(files(__package__).joinpath("lesson.html").read_text("utf-8")).substitute(
        colours._asdict(),
        title=_text(title),
        language=escape(language or _language_of(words)),
        stops="\n".join(sections),
    )


def as_player(screens: Sequence[Screen], colours: Colours) -> str:
    """A page with no words of its own. Its frame keeps it apart from the notebook around it."""
    page = as_page("", [FilmedStop([screen], 0, [], range(0)) for screen in screens], colours)
    first = drawing_of(screens[0], colours)
    size = (
        f"max-width: {first.width}px; aspect-ratio: {first.width} / {first.height}; "
        f"padding-bottom: {CONTROLS_HEIGHT}px; box-sizing: content-box; position: relative"
    )
    page = page.replace("&", "&amp;").replace("'", "&#39;")
    return (
        f'<div style="{size}"><iframe title="qtui player" sandbox="allow-scripts" '
        f"""style="position: absolute; width: 100%; height: 100%; border: 0" srcdoc='{page}'>"""
        "</iframe></div>"
    )


def as_html(lines: Sequence[Line], svg: str, colours: Colours) -> str:
    """Text that can be selected and copied, and a picture under it."""

    def styled(text: str, name: str) -> str:
        style, (ink, _) = look_of(name, colours)
        weight = "; font-weight: bold" * bool(style.bold)
        return f'<span style="color: {ink}{weight}">{_text(text)}</span>'

    text = "\n".join("".join(styled(*span) for span in spans) for spans in lines)
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    picture = f'<img src="{source}" alt="Your table" style="max-width: 100%">' if svg else ""
    return (
        f'<div style="background-color: {colours.paper}; width: fit-content; max-width: 100%">'
        f'<pre style="background-color: {colours.paper}; font: 14px/1.35 {FONTS}; margin: 0; '
        f'padding: 10px; white-space: pre; overflow-x: auto">{text}</pre>{picture}</div>'
    )


def _language_of(text: str) -> str:
    """As far as its letters tell. With none named, a browser finds the language for itself."""
    letters = (sign for sign in text if sign.isalpha() and not sign.isascii())
    scripts = {unicodedata.name(letter, "").split(" ")[0] for letter in letters}
    if scripts <= {"GREEK", "MODIFIER", "SUPERSCRIPT"}:  # as in formulas
        return "en"
    return "ko" if "HANGUL" in scripts else "ja" if "HIRAGANA" in scripts else ""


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
            yield time, "o", "".join(map(_coded, changed, changed.values()))
        time += LOOKING_SECONDS + len(plain(stop.caption).split()) / WORDS_A_SECOND
    yield time, "o", "\x1b[?25h"


def _coded(row: int, spans: Line) -> str:
    codes = (Style.parse(style or "none").render(printable(text)) for text, style in spans)
    return f"\x1b[{row + 1}H{''.join(codes)}"


def _marked(text: str, style: str) -> str:
    return f"<b>{_text(text)}</b>" if style else _text(text)


def _text(text: str) -> str:
    return "<br>".join(escape(printable(part)) for part in text.split("\n"))
