"""The frame differ. Textual resends whatever is refreshed; this sends only the changed cells."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter

from rich.cells import cell_len, split_graphemes
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.geometry import Region
from textual.strip import Strip

from qtui.tui.terminal.colours import PLAIN, Pen, pen_for, switch
from qtui.tui.text import Line, Span, charset, spelled_text

Cell = tuple[str, Pen]  # a wide character is followed by a cell with no text
BLANK: Cell = " ", PLAIN
CLEAR = "\x1b[0m\x1b[H\x1b[2J"
SHORTEST_JUMP = 5  # moving the cursor costs about as much as resending so many cells
_PARTS_OF_WIDGETS = str.maketrans("▼▲▏▎▕▊▔▁▂▃▄▅▆▇█", "v^||||-_     ##")


class Frame:
    """What the widgets want on the screen, and what the terminal was last sent."""

    def __init__(self) -> None:
        self._wanted: list[list[Cell]] = []
        self._sent: list[list[Cell]] | None = None

    def take(self, update: object, colours: int) -> None:
        if isinstance(update, LayoutUpdate):
            old, self._wanted = self._wanted, [_cells(strips, colours) for strips in update.strips]
            if list(map(len, old)) != list(map(len, self._wanted)):
                self.forget()
        elif isinstance(update, ChopsUpdate):
            # Outside the spans, a chop may hold a widget that another one covers.
            for y, left, right in update.spans:
                row = self._wanted[y] if y < len(self._wanted) else []
                for x, chop in update.chops[y].items() if row else ():
                    if chop and x < min(right, len(row)) and x + chop.cell_length > left:
                        cells = _cells([chop], colours)[: len(row) - x]
                        row[x : x + len(cells)] = cells

    def forget(self) -> None:
        """The terminal may no longer show what it was sent."""
        self._sent = None

    def changes(self) -> str:
        """What to write to bring the terminal up to date."""
        sent = self._sent or [[BLANK] * len(row) for row in self._wanted]
        parts, pen = [CLEAR if self._wanted and not self._sent else ""], PLAIN
        for y, (old, new) in enumerate(zip(sent, self._wanted, strict=True)):
            cursor = 0
            for start, end in _differences(old, new) if old != new else ():
                parts.append(f"\x1b[{start - cursor}C" if cursor else f"\x1b[{y + 1};{start + 1}H")
                for text, wanted in _with_fewest_pens(new[start:end], pen):
                    if wanted != pen:
                        parts.append(switch(pen, wanted))
                        pen = wanted
                    parts.append(text)
                cursor = end
        self._sent = [row.copy() for row in self._wanted]
        return "".join(parts) + ("" if pen == PLAIN else switch(pen, PLAIN))

    def lines(self, region: Region | None = None) -> list[Line]:
        """The screen, or a part, as the terminal would show it, also where there is no terminal."""
        rows = self._wanted
        if region:
            rows = [row[region.x : region.right] for row in rows[region.y : region.bottom]]
        runs = (groupby(_with_fewest_pens(row, PLAIN), itemgetter(1)) for row in rows)
        return [[Span("".join(c for c, _ in run), pen.style) for pen, run in row] for row in runs]


def _with_fewest_pens(cells: list[Cell], pen: Pen) -> Iterator[Cell]:
    """A space keeps the pen before it if it then looks the same, since each change costs bytes."""
    for text, wanted in cells:
        if text != " " or wanted != pen.on_a_space():
            pen = wanted
        yield text, pen


def _differences(old: list[Cell], new: list[Cell]) -> Iterator[tuple[int, int]]:
    if not all(map(itemgetter(0), old + new)):  # half of a wide character cannot be written
        yield 0, len(new)
        return
    changed = [x for x, cell in enumerate(new) if cell != old[x]]
    start = changed[0]
    for x, following in zip(changed, [*changed[1:], None], strict=True):
        if following is None or following - x > SHORTEST_JUMP:
            yield start, x + 1
            start = following or 0


def _cells(strips: Iterable[Strip], colours: int) -> list[Cell]:
    cells: list[Cell] = []
    for text, style, _ in chain(*strips):
        cells += _cells_of(text, pen_for(style, colours), charset.is_ascii)
    return cells


@lru_cache(1 << 13)
def _cells_of(text: str, pen: Pen, is_ascii: bool) -> list[Cell]:
    cells, space = [], (" ", pen.on_a_space())
    spans = (
        [(x, x + 1, 1) for x in range(len(text))] if text.isascii() else split_graphemes(text)[0]
    )
    for start, end, width in spans:
        shown = text[start:end]
        shown = spelled_text(shown.translate(_PARTS_OF_WIDGETS) if is_ascii else shown)
        if shown.isascii() or cell_len(shown) != width:  # what stands in for it takes its room
            cells += [space if c == " " else (c, pen) for c in shown.ljust(width)[:width]]
        else:
            cells += [(shown, pen), ("", pen)][:width]
    return cells
