"""Small pictures of one step: chances as a bar, scores as columns, an update on a number line."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rich.cells import cell_len

from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import Box, Sheet
from qtui.tui.text import fitted, spelled_text


class Share(NamedTuple):
    size: float
    paint: Paint
    names: Sequence[str]  # the first that fits is written on it


class Point(NamedTuple):
    value: float
    text: str  # the value, as the working prints it


class Score(NamedTuple):
    name: str
    value: float
    text: str
    paint: Paint


def chance_bar(sheet: Sheet, row: int, shares: Sequence[Share], at: float, note: str) -> None:
    """Two rows: shares from 0 to 1, and under them a pointer to the place `at`."""
    bounds = [0.0, *accumulate(share.size for share in shares)]
    edges = [round(bound * sheet.width) for bound in bounds]
    own = max(index for index, bound in enumerate(bounds[:-1]) if bound <= at)
    if edges[own] == edges[own + 1]:  # what happened is seen, however unlikely it was
        edges[own] = min(edges[own], sheet.width - 1)
        edges[own + 1] = edges[own] + 1
    spans = list(zip(shares, pairwise(edges), strict=True))
    for share, (left, right) in [*spans, spans[own]]:
        left += 0 < left < right - 1  # a gap parts it from the one before
        sheet.fill(Box(left, row, right - left, 1), share.paint)
        fitting = (name for name in share.names if _width(sheet, name) <= right - left)
        sheet.write(left, row, (" " if sheet.display.colours else "·") * (right - left))
        sheet.centre((left + right) // 2, row, next(fitting, ""))
    first = edges[own] + (0 < edges[own] < edges[own + 1] - 1)
    x = min(max(int(at * sheet.width), first), edges[own + 1] - 1)
    on_right = x + _width(sheet, note) + 2 <= sheet.width
    start = x if on_right else x - _width(sheet, note) - 1
    sheet.write(start, row + 1, f"┗ {note}" if on_right else f"{note} ┛", palette.STRONG)


def score_bars(sheet: Sheet, row: int, scores: Sequence[Score]) -> None:
    """A row for each score, whose bar is longer the better it is."""
    finite = [score.value for score in scores if math.isfinite(score.value)] or [0.0]
    low, spread = min(finite), max(finite) - min(finite)
    names = min(10, max(cell_len(score.name) for score in scores))
    room = sheet.width - names - 15
    for index, (name, value, text, paint) in enumerate(scores, row):
        share = (value - low) / spread if 0 < spread < math.inf else 0.5
        share = 0.1 + 0.8 * share if math.isfinite(value) else 1.0
        length = max(1, round(room * share))
        sheet.write(0, index, fitted(name, names), palette.FAINT)
        sheet.stroke(names + 1, index, "■" * length, paint)
        sheet.write(names + length + 2, index, text)


def number_line(
    sheet: Sheet, row: int, old: Point, new: Point, target: Point, note: str, aim: str
) -> None:
    """Three rows: names, the way from the old value towards the target, and the numbers.

    Values grow to the right, so the arrow also shows whether this one rose or fell.
    """
    sheet.write(0, row + 1, "─" * sheet.width, palette.FAINT)
    error = target.value - old.value
    if not math.isfinite(error) or old.text == target.text:
        middle = sheet.width // 2
        sheet.centre(middle, row, "on target: no change" if math.isfinite(error) else "")
        sheet.write(middle, row + 1, "●", palette.UPDATED)
        sheet.centre(middle, row + 2, new.text, palette.UPDATED)
        return
    start, end = (5, sheet.width - 6)[:: 1 if error > 0 else -1]
    way = 1 if error > 0 else -1
    here = start + round((end - start) * min(max((new.value - old.value) / error, 0.0), 1.0))
    sheet.write(min(here, end), row + 1, "┅" * abs(end - here), palette.FAINT)
    sheet.stroke(min(start, here), row + 1, "━" * abs(here - start), paints.UPDATED)
    sheet.write(end, row + 1, "◆", palette.STRONG)
    sheet.write(start, row + 1, "○", palette.UPDATED)
    if abs(here - start) > 1:
        sheet.write(here - way, row + 1, "▶" if way > 0 else "◀", palette.UPDATED)
    sheet.write(here, row + 1, "●", palette.UPDATED)

    sheet.centre(start, row, "old", palette.FAINT)
    sheet.centre(sheet.width // 2, row, note * (_width(sheet, note) < sheet.width - 20))
    sheet.centre(end, row, aim, palette.FAINT)
    sheet.centre(start, row + 2, old.text, palette.BLUE)
    sheet.centre(end, row + 2, target.text, palette.STRONG)
    clear = (len(new.text) + max(len(old.text), len(target.text))) // 2 + 2
    x = min(max(here, min(start, end) + clear), max(start, end) - clear)
    sheet.centre(x, row + 2, new.text, palette.UPDATED)


def _width(sheet: Sheet, text: str) -> int:
    return cell_len(spelled_text(text))
