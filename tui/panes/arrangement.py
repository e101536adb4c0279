"""How the panes share the screen, for a world's shape and a terminal's size."""

from collections.abc import Collection
from typing import NamedTuple

from qtui.engine.worlds.layout import Layout
from qtui.tui.drawing.grid import margin_of
from qtui.tui.panes.table_rows import TableRows
from qtui.tui.session.view import RunView

ALL_PANES_FROM = 64, 14  # in less room than this, one pane shows at a time
BORDERS_FROM = 100, 32  # and in less than this, a pane has only a line above it
CHROME = 3  # a grid's title, column numbers and legend

Row = tuple[int, list[str]]  # its height, and the pane in each column


class Arrangement(NamedTuple):
    """Sizes include the borders. A pane named in neighbouring cells spans them."""

    columns: list[int]
    rows: list[Row]
    has_borders: bool

    def spans(self) -> dict[str, tuple[int, int]]:
        """The columns and rows that each pane takes, in reading order."""
        rows = [names for _, names in self.rows]
        return {
            name: (names.count(name), sum(name in each for each in rows))
            for names in rows
            for name in names
        }


def is_roomy(width: int, height: int) -> bool:
    return width >= BORDERS_FROM[0] and height >= BORDERS_FROM[1]


def arranged(
    view: RunView, width: int, height: int, caption_lines: int, panes: Collection[str]
) -> Arrangement:
    """`panes` names those that this screen has. The second side's names end in -b."""
    roomy, options, layout = is_roomy(width, height), view.options, view.world.layout
    caption = min(caption_lines + 1 + roomy, height // 2) if caption_lines else 0
    room = height - caption - 1 - ("timeline" in panes)
    if len(view.sides) > 1:
        left, sizes = width // 2, _side_by_side(layout, room, roomy)
    else:
        left, sizes = width - _table_width(view, width, roomy), _alone(layout, room, roomy)
    if "stats" not in panes:
        sizes["update"] += sizes.pop("stats")
    is_cramped = width < ALL_PANES_FROM[0] or height - caption < ALL_PANES_FROM[1]
    if alone := options.zoomed or is_cramped:
        sizes = {options.focus: room}
    if alone and layout and layout.shape[0] + CHROME == room + 2 and "timeline" in panes:
        sizes = {options.focus: room + 1, "timeline": 0}  # its line makes the grid whole

    def row(name: str) -> list[str]:
        beside = "table" if name == "grid" and not alone else name
        return [name, f"{name}-b" if f"{name}-b" in panes else beside]

    sizes = {"header": 1} | sizes | {"timeline": sizes.get("timeline", 1), "caption": caption}
    rows = [(tall, row(name)) for name, tall in sizes.items() if tall > 0 and name in panes]
    return Arrangement([left, width - left], rows, roomy)


def _alone(layout: Layout | None, room: int, roomy: bool) -> dict[str, int]:
    """A whole grid is worth a squeeze."""
    if room < 19:
        return {"grid": (top := max(min(7, room // 2), room - 9)), "update": room - top, "stats": 0}
    top, chrome = max(7, (room - 4) * 2 // 5 + 1), CHROME + roomy
    rows = layout.shape[0] + bool(layout.wind) if layout else 0
    if rows + chrome <= room - 14:
        top = max(top, (3 if 3 * rows + chrome <= room - 20 else 1) * rows + chrome)
    elif rows + chrome - 1 <= room - 11:
        top = max(top, rows + chrome - 1)
    else:
        top = max(top, room - 16)
    stats = max(4 + (room - top >= 14), (room - top) * 2 // 5)
    return {"grid": top, "update": room - top - stats, "stats": stats}


def _side_by_side(layout: Layout | None, room: int, roomy: bool) -> dict[str, int]:
    rows = (layout.shape[0] + bool(layout.wind) + CHROME - 1 if layout else 6) + roomy
    stats = max(7, (room + 1) // 4) if room >= 13 else 0
    top = min(rows, room - stats)
    update = room - stats - top
    if update < 8:  # too low to read
        update, stats = 0, stats + update
    elif update > 14:
        spare, update = update - 14, 14
        more_stats = max(0, min(spare - 1, 16 - stats))
        top, stats = top + spare - more_stats, stats + more_stats
    return {"grid": top, "update": update, "stats": stats}


def _table_width(view: RunView, width: int, roomy: bool) -> int:
    rows, layout = TableRows(view.world, len(view.snapshot.tables)), view.world.layout
    least = rows.least_width(view.snapshot.prelude is not None) + 4 * roomy
    grid = margin_of(layout) + 4 * layout.shape[1] if layout else 48
    return min(max(least, min(least + 8, width - 1 - max(grid, width // 2))), width * 3 // 5)
