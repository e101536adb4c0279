"""A sheet and its key, as Markdown or HTML. Users' names stay text in both."""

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


class Page:
    """Blocks of Markdown. The first is the title."""

    def __init__(self, title: str) -> None:
        self._blocks = [f"# {_escaped(title)}"]

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append(f"{'#' * level} {_escaped(text)}")

    def say(self, *paragraphs: str) -> None:
        self._blocks += map(_escaped, paragraphs)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        top, *body = (f"| {' | '.join(map(_escaped, row))} |" for row in (header, *rows))
        self._blocks.append("\n".join([top, "|---" * len(header) + "|", *body]))

    def map(self, rows: Sequence[str]) -> None:
        numbered = ([str(number), *row.replace(FLOOR, " ")] for number, row in enumerate(rows))
        self.table(["", *map(str, range(len(rows[0])))], numbered)
        self._blocks[-1] = _Map(self._blocks[-1])

    def code(self, source: str) -> None:
        rows = source.expandtabs(4).splitlines()
        self._blocks.append("\n".join(f"    {spelled_text(row)}" for row in rows))

    def working(self, stages: Iterable[Stage]) -> None:
        rows = []
        for label, remarks in stages:
            for index, remark in enumerate(r for r in remarks if r.rank <= REASON and r.spans):
                lead = f"**{_escaped(label)}** " if label and not index else ""
                rows.append(lead + _escaped(plain(remark.spans)))
        self._blocks.append("  \n".join(rows))

    def as_markdown(self) -> str:
        return "\n\n".join(self._blocks) + "\n"

    def as_html(self) -> str:
        """One file that needs no other."""
        from markdown_it import MarkdownIt

        markdown, body = MarkdownIt("commonmark", {"html": False}).enable("table"), ""
        for block in self._blocks:
            tags = markdown.render(block)
            if isinstance(block, _Map):
                tags = tags.replace("<table>", '<table class="map">')
                for symbol, kind in KIND_OF.items():
                    tags = tags.replace(f"<td>{symbol}<", f'<td class="{kind}">{symbol}<')
            body += tags
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width">\n'
            f"<title>{markdown.renderInline(self._blocks[0].removeprefix('# '))}</title>\n"
            f"<style>{STYLE}</style>\n{body}</html>\n"
        )


class Pages(NamedTuple):
    sheet: Page
    key: Page

    def ask(self, title: str, task: str, header: list[str], rows: list[list[str]]) -> None:
        """A table on both pages. On the sheet, each `Answer` in it is a blank."""
        for page in self:
            page.heading(title)
        self.sheet.say(task)
        self.sheet.table(header, ([BLANK if type(c) is Answer else c for c in row] for row in rows))
        self.key.table(header, rows)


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


def _escaped(text: str) -> str:
    safe = html.escape(spelled_text(text).strip(), quote=False)
    return text if text == BLANK else _MARKUP.sub(lambda m: f"{m[0][:-1]}\\{m[0][-1]}", safe)
