"""A page as a list of blocks, written out as Markdown or HTML. All its text stays text."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.style import Style

from qtui.engine.worlds.layout import FLOOR, KIND_OF
from qtui.tui.explain.stage import REASON, Stage
from qtui.tui.text import Line, plain, spelled_text


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    answers: int = 0  # how many of the last columns are for the student to fill in


class Working(NamedTuple):
    lines: Sequence[tuple[str, Line]]  # each with its label, or none if it goes on from the last


class Map(NamedTuple):
    rows: Sequence[str]  # of the symbols of cells


class Code(NamedTuple):
    text: str


Block = Heading | Paragraph | Table | Working | Map | Code


def working_of(stages: Sequence[Stage]) -> Working:
    lines = [
        ("" if index else label, remark.spans)
        for label, remarks in stages
        for index, remark in enumerate(r for r in remarks if r.rank <= REASON and r.spans)
    ]
    return Working(lines)


BLANK = "______"
STYLE = """
body { font: 11pt/1.45 system-ui, sans-serif; color: #111; background: #fff;
       max-width: 48rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin: 1.6em 0 .4em }
h3 { font-size: 1em; margin: 1.1em 0 .2em } h1, h2, h3 { break-after: avoid }
p { margin: .5em 0 } tr, .map, .working { break-inside: avoid }
table { border-collapse: collapse; margin: .7em 0; font-variant-numeric: tabular-nums }
th, td { border: 1px solid #bbb; padding: .15em .6em; text-align: center }
th { background: #f1f1f1; overflow-wrap: normal } td { overflow-wrap: break-word }
.answer { min-width: 5.5em; height: 1.8em; font-weight: bold }
.working { margin: 0 } .working th, .working td { border: 0; background: none; padding: 0 1em 0 0;
       text-align: left; vertical-align: top; white-space: pre-wrap }
.map th, .map td { width: 1.8em; height: 1.8em; padding: 0; print-color-adjust: exact }
.map th { border: 0; background: none; font-weight: normal; color: #666 }
.wall { background: #555; color: #fff } .goal { background: #bfe6c8 } .start { background: #cfe2ff }
.hole, .cliff { background: #f6c9c4 }
@media print { body { margin: 0; max-width: none } }
"""

# What could start markup, a link or a list. Each match ends with the character to escape.
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#{}@]|:(?=\S)|www\.|^[-+=]|^\d+[.)](?= |$)", re.IGNORECASE)


def as_markdown(blocks: Sequence[Block]) -> str:
    def text(raw: str) -> str:
        safe = html.escape(spelled_text(raw).strip(), quote=False)
        return _MARKDOWN.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", safe)

    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def indented(lines: Sequence[str]) -> str:
        return "\n".join(f"    {spelled_text(each)}".rstrip() for each in lines)

    def written(block: Block) -> str:
        match block:
            case Heading(title, level):
                return f"{'#' * level} {text(title)}"
            case Paragraph(words):
                return text(words)
            case Table(header, rows, answers):
                first = len(header) - answers
                body = (
                    row([text(cell) or BLANK * (i >= first) for i, cell in enumerate(cells)])
                    for cells in rows
                )
                return "\n".join([row([*map(text, header)]), "|---" * len(header) + "|", *body])
            case Working(lines):
                return "  \n".join(
                    f"**{text(label)}** " * bool(label) + text(plain(each)) for label, each in lines
                )
            case Map(rows):
                numbered = [("", range(len(rows[0]))), *enumerate(rows)]
                return indented(["".join(f"{c:>3}" for c in (n, *cells)) for n, cells in numbered])
            case Code(source):
                return indented(source.expandtabs(4).splitlines())

    return "\n\n".join(map(written, blocks)) + "\n"


def as_html(blocks: Sequence[Block]) -> str:
    """One file that needs no other. The first block is the title."""

    def text(raw: str) -> str:
        return html.escape(spelled_text(raw))

    def styled(spans: Line) -> str:
        return "".join(
            _tag("span", text(words), style=Style.parse(style).get_html_style())
            if style
            else text(words)
            for words, style in spans
        )

    def table(rows: list[list[str]], kind: str = "") -> str:
        return _tag("table", "\n".join(_tag("tr", "".join(cells)) for cells in rows), kind)

    def written(block: Block) -> str:
        match block:
            case Heading(title, level):
                return _tag(f"h{level}", text(title))
            case Paragraph(words):
                return _tag("p", text(words))
            case Table(header, rows, answers):
                kinds = [""] * (len(header) - answers) + ["answer"] * answers
                head = _tag("tr", "".join(_tag("th", text(name)) for name in header))
                body = (
                    "".join(_tag("td", text(c), k) for c, k in zip(cells, kinds, strict=True))
                    for cells in rows
                )
                return _tag(
                    "table", "\n".join([_tag("thead", head), *(_tag("tr", r) for r in body)])
                )
            case Working(lines):
                pairs = [[_tag("th", text(name)), _tag("td", styled(each))] for name, each in lines]
                return table(pairs, "working")
            case Map(rows):
                top = [_tag("th", str(column)) for column in ("", *range(len(rows[0])))]
                cells = [
                    [_tag("th", str(n)), *(_tag("td", c.strip(FLOOR), KIND_OF[c]) for c in row)]
                    for n, row in enumerate(rows)
                ]
                return table([top, *cells], "map")
            case Code(source):
                return _tag("pre", "\n".join(map(text, source.expandtabs(4).splitlines())))

    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            _tag("title", text(str(blocks[0][0]))),
            _tag("style", STYLE),
            *map(written, blocks),
            "</html>\n",
        ]
    )


def _tag(name: str, inside: str, kind: str = "", style: str = "") -> str:
    given = {"class": kind, "style": style}
    attributes = "".join(f' {key}="{value}"' for key, value in given.items() if value)
    return f"<{name}{attributes}>{inside}</{name}>"
