"""A page is a list of blocks of Markdown, which may also be written as HTML. Text stays text."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.worlds.layout import FLOOR, KIND_OF
from qtui.tui.explain.stage import REASON, Stage
from qtui.tui.numbers import decimals_for, number
from qtui.tui.text import plain, spelled_text

BLANK = "______"
END = "(end)"
NO_CHANGE = 1e-9  # of a value's size
STYLE = """
body { font: 11pt/1.45 system-ui, sans-serif; color: #111; background: #fff;
       max-width: 48rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin: 1.6em 0 .4em }
h3 { font-size: 1em; margin: 1.1em 0 .2em } h1, h2, h3 { break-after: avoid }
p { margin: .5em 0 } p, tr, .map { break-inside: avoid }
table { border-collapse: collapse; margin: .7em 0; font-variant-numeric: tabular-nums }
th, td { border: 1px solid #bbb; padding: .3em .6em; text-align: center }
th { background: #f1f1f1; overflow-wrap: normal } td { overflow-wrap: break-word }
.map th, .map td { width: 1.8em; height: 1.8em; padding: 0; print-color-adjust: exact }
.map th, .map td:first-child { border: 0; background: none; font-weight: normal; color: #666 }
.wall { background: #555; color: #fff } .goal { background: #bfe6c8 } .start { background: #cfe2ff }
.hole, .cliff { background: #f6c9c4 }
@media print { body { margin: 0; max-width: none } }
"""

# What could start markup, a link or a list. Each match ends with the character to escape.
_MARKUP = re.compile(r"[\\`*_\[\]|~$#{}@]|:(?=\S)|www\.|^[-+=]|^\d+[.)](?= |$)", re.IGNORECASE)


class _Map(str):
    """A table of cells, which HTML colours."""


class Answer(str):
    """A cell that the key shows, and that the sheet leaves blank."""


class Pages(NamedTuple):
    sheet: list[str]
    key: list[str]

    def give(self, title: str, *blocks: str) -> None:
        self.sheet.extend([heading(title), *blocks])

    def ask(self, title: str, task: str, header: list[str], rows: list[list[str]]) -> None:
        blanked = ([BLANK if isinstance(cell, Answer) else cell for cell in row] for row in rows)
        self.give(title, paragraph(task), table(header, blanked))
        self.key.extend([heading(title), table(header, rows)])


def ended(state: str) -> str:
    return END if state == "end" else f"{state} {END}"


def exact(value: float) -> str:
    """With digits to spare, beyond those that an answer is marked to."""
    return number(float(value), decimals_for([value]) + 2)


def rounded(tables: Floats) -> Floats:
    """To three or four digits. A short number, such as one that was typed, stays as it is."""
    values, places = np.unique(tables, return_inverse=True)
    short = [v if round(v, 3) == v else round(v, decimals_for([v])) for v in values.tolist()]
    return np.array(short)[places].reshape(tables.shape)


def paragraph(text: str) -> str:
    safe = html.escape(spelled_text(text).strip(), quote=False)
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", safe)


def heading(text: str, level: int = 2) -> str:
    return f"{'#' * level} {paragraph(text)}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def written(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cell if cell == BLANK else paragraph(cell) for cell in cells)} |"

    return "\n".join([written(header), "|---" * len(header) + "|", *map(written, rows)])


def grid_map(rows: Sequence[str]) -> str:
    numbered = ([str(number), *row.replace(FLOOR, " ")] for number, row in enumerate(rows))
    return _Map(table(["", *map(str, range(len(rows[0])))], numbered))


def worked_out(stages: Iterable[Stage]) -> str:
    return "  \n".join(
        (f"**{paragraph(label)}** " if label and not index else "") + paragraph(plain(remark.spans))
        for label, remarks in stages
        for index, remark in enumerate(r for r in remarks if r.rank <= REASON and r.spans)
    )


def code(source: str) -> str:
    return "\n".join(f"    {spelled_text(row)}" for row in source.expandtabs(4).splitlines())


def as_markdown(blocks: Sequence[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def as_html(blocks: Sequence[str]) -> str:
    """One file that needs no other. The first block is the title."""
    from markdown_it import MarkdownIt

    markdown, body = MarkdownIt("commonmark", {"html": False}).enable("table"), ""
    for block in blocks:
        tags = markdown.render(block)
        if isinstance(block, _Map):
            tags = tags.replace("<table>", '<table class="map">')
            for symbol, kind in KIND_OF.items():
                tags = tags.replace(f"<td>{symbol}<", f'<td class="{kind}">{symbol}<')
        body += tags
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{markdown.renderInline(blocks[0].removeprefix('# '))}</title>\n"
        f"<style>{STYLE}</style>\n{body}</html>\n"
    )
