"""How the panes share the screen, for a world's shape and a terminal's size."""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from qtui.engine.learning.exploration import Choosing
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.world import World
from qtui.tui.drawing.tables import HEADINGS
from qtui.tui.drawing.tiling import fits, margin_of, tile_size
from qtui.tui.panes.table_rows import TableRows
from qtui.tui.session.view import RunView

ALL_PANES_FROM = 64, 14  # in less room than this, one pane shows at a time
BORDERS_FROM = 100, 32  # and in less than this, a pane has only a line above it
SQUEEZES = (6, 4), (5, 3), (5, 1)  # rows inside the Update pane and inside Stats
BEFORE_LEARNING = 5, 2  # when they have little to say
AMPLE_UPDATE, AMPLE_STATS, AMPLE_PICTURE = 10, 12, 19  # rows
SOURCE, CHECKS = 11, 7  # rows inside the panes of a verdict

Row = tuple[int, list[str]]  # its height, and the pane in each column


class Edges(NamedTuple):
    """What a pane's border and padding take."""

    columns: int
    rows: int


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
    edges = Edges(4, 2) if roomy else Edges(1, 1)
    caption = min(caption_lines + edges.rows, height // 2) if caption_lines else 0
    room, left = height - caption - 1 - ("timeline" in panes), width // 2
    is_cramped = width < ALL_PANES_FROM[0] or height - caption < ALL_PANES_FROM[1]
    is_alone = options.zoomed or is_cramped
    is_stacked = len(view.sides) > 1 and _is_better_stacked(view, width, room, edges, is_alone)
    if is_stacked:
        stats = 0 if is_alone or room < 19 else max(room // 4, 4 + edges.rows)
        grid = (room - 1 - stats) // 2
        sizes = {
            "grid": grid,
            "header-b": 1,
            "grid-b": grid,
            "stats": stats and room - 1 - 2 * grid,
        }
    elif is_alone:
        sizes = {options.focus: room}
        if layout and layout.shape[0] + edges.rows == room + 1 and "timeline" in panes:
            sizes = {options.focus: room + 1, "timeline": 0}  # its line makes the grid whole
    elif len(view.sides) > 1:
        sizes = _side_by_side(view.world, left, room, edges)
    else:
        table = _table_width(view, width, edges)
        sizes = _one_run(view, width - table, room, edges, "stats" in panes)
        sizes = _with_a_verdict(view, width - table, room, edges) if "source" in panes else sizes
        left = width - table - _unused_columns(view.world, width - table, sizes["grid"], edges)

    def row(name: str) -> list[str]:
        if is_stacked:
            return [name, name]
        beside = "table" if name == "grid" and not is_alone else name
        return [name, f"{name}-b" if f"{name}-b" in panes else beside]

    sizes = {"header": 1} | sizes | {"timeline": sizes.get("timeline", 1), "caption": caption}
    rows = [(tall, row(name)) for name, tall in sizes.items() if tall > 0 and name in panes]
    return Arrangement([left, width - left], rows, roomy)


def _one_run(view: RunView, width: int, room: int, edges: Edges, has_stats: bool) -> dict[str, int]:
    """The grid takes what it can use, once the others have what they need."""
    needs = BEFORE_LEARNING if view.snapshot.before else _needs(room)
    update, stats = (rows + edges.rows for rows in needs)
    world, choosing = view.world, view.snapshot.settings.exploration.choosing
    update += choosing is not Choosing.BY_COIN  # the scores take a line
    stats *= has_stats and room >= 19
    whole = _least_rows(world)
    tallest = (
        tile_size(world.layout, width - edges.columns, 4 * whole + 2)[1] if world.layout else 1
    )
    # A whole world is worth any squeeze, tiles of two rows a mild one, and more rows the mildest.
    aims = [
        *product(((whole + 3) // 2, whole), SQUEEZES),
        *product([2 * whole], SQUEEZES[:2]),
        *product((tall * whole + 2 for tall in range(1, tallest + 1)), SQUEEZES[:1]),
    ]
    for inside, smallest in aims:
        least = inside + edges.rows
        squeezed = [
            min(rows, less + edges.rows)
            for rows, less in zip((update, stats), smallest, strict=True)
        ]
        if room - update - stats < least <= room - sum(squeezed):
            stats = max(squeezed[1], room - least - update)
            update = room - least - stats
    most = max(room - update - stats, min(7, room // 2))
    grid = max(_rows_used(world, width, most, edges), min(most, room * 2 // 5))
    spare = room - grid - update - stats
    more_update = min(spare // 2 if stats else spare, AMPLE_UPDATE + edges.rows - update)
    more_stats = min(spare - more_update, AMPLE_STATS + edges.rows - stats) if stats else 0
    update, stats = update + more_update, stats + more_stats
    return {"grid": room - update - stats, "update": update, "stats": stats}


def _with_a_verdict(view: RunView, width: int, room: int, edges: Edges) -> dict[str, int]:
    """The user's line and its fix come first, then the grid, and then the checks in full."""
    source = min(SOURCE + edges.rows, room * 3 // 5)
    checks = edges.rows + (CHECKS if room - source - CHECKS > 11 else 1)
    grid = max(_rows_used(view.world, width, room - source - checks, edges), room // 4)
    spare = room - source - checks - grid
    findings = len(view.shown.checked.verdict.findings) if view.shown.checked else 0
    checks += max(0, min(spare // 2, 2 * findings))
    return {"grid": grid, "source": room - grid - checks, "checks": checks}


def _side_by_side(world: World, width: int, room: int, edges: Edges) -> dict[str, int]:
    """What differs between two runs shows in their grids and curves, so the updates go first."""
    stats = max(6 + edges.rows, room // 4) if room >= 13 else 0
    update = 8 + edges.rows
    if room - stats - update < max(_least_rows(world) + edges.rows + 1, room // 3):
        update = 0
    grid = _rows_used(world, width, room - stats - update, edges)
    stats = stats and min(room - grid - update, max(stats, 16))
    return {"grid": room - stats - update, "update": update, "stats": stats}


def _is_better_stacked(view: RunView, width: int, room: int, edges: Edges, is_alone: bool) -> bool:
    """Two long, low grids lie one above the other if they would be too narrow for numbers."""
    layout = view.world.layout
    if not layout or (is_alone and view.options.focus != "grid"):
        return False
    each = (room - 1) // 2 - edges.rows
    return not fits(layout, width // 2 - edges.columns, room, (4, 1)) and fits(
        layout, width - edges.columns, each - 1, (4, 1)
    )


def _needs(room: int) -> tuple[int, int]:
    """The rows inside the Update pane and inside Stats."""
    return (6, 3) if room < 25 else (7, 5) if room < 42 else (8, 6) if room < 48 else (9, 9)


def _least_rows(world: World) -> int:
    if world.layout:
        return world.layout.shape[0] + bool(world.layout.wind)
    return world.picture.shape[1] + HEADINGS if isinstance(world.picture, Tables) else 8


def rows_wanted(world: World, width: int, most: int) -> int:
    """The rows inside the Grid pane that a world can use."""
    if not (layout := world.layout):
        return min(most, max(AMPLE_PICTURE, most * 3 // 4))
    tall = tile_size(layout, width, most)[1]
    extras = 2 + (tall >= 4) + bool(layout.wind)  # the legend, column numbers and a last gap
    return min(most, tall * layout.shape[0] + extras) if tall else most


def _rows_used(world: World, width: int, most: int, edges: Edges) -> int:
    return rows_wanted(world, width - edges.columns, most - edges.rows) + edges.rows


def _table_width(view: RunView, width: int, edges: Edges) -> int:
    """The least: the grid shows the boundaries too, so their column can go."""
    least = TableRows(view.world, len(view.snapshot.tables)).least_width(numbered=False)
    return min(least + edges.columns * (edges.rows > 1), width * 3 // 5)


def _unused_columns(world: World, width: int, rows: int, edges: Edges) -> int:
    """Those that the grid can spare for the Q-table, as far as the table has a use for them."""
    if not (layout := world.layout):
        return 8 if width > 100 else 0
    wide, tall = tile_size(layout, width - edges.columns, rows - edges.rows)
    used = wide * layout.shape[1] + margin_of(layout) + 1 + edges.columns
    return max(0, min(12, width - used)) if tall else 0
