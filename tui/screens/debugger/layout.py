"""Where the debugger's panes go, for a terminal's size and a world's shape."""

from textual.geometry import Region

from qtui.engine.worlds.layout import Layout
from qtui.tui.drawing.grid import margin_of

ALL_PANES_FROM = 64, 14  # in less room than this, one pane shows at a time
CHROME = 3  # a grid's title, column numbers and legend


def single(
    layout: Layout | None, table_width: int, width: int, height: int, zoomed: bool, focus: str
) -> dict[str, Region]:
    places = {"header": Region(0, 0, width, 1), "timeline": Region(0, height - 1, width, 1)}
    if zoomed or width < ALL_PANES_FROM[0] or height < ALL_PANES_FROM[1]:
        if layout and layout.shape[0] + CHROME == height:  # the timeline's line makes it whole
            del places["timeline"]
        return places | {focus: Region(0, 1, width, height - len(places))}
    top, update, stats = _heights(layout, height - 2)
    table = _table_width(layout, table_width, width)
    places |= {
        "grid": Region(0, 1, width - table - 1, top),
        "table": Region(width - table, 1, table, top),
        "update": Region(0, 1 + top, width, update),
    }
    return places | ({"stats": Region(0, 1 + top + update, width, stats)} if stats else {})


def side_by_side(
    layout: Layout | None, width: int, height: int, zoomed: bool, focus: str
) -> dict[str, Region]:
    rows = layout.shape[0] + bool(layout.wind) + CHROME - 1 if layout else 6
    stats = max(7, height // 4) if height >= 14 else 0
    top = min(rows, height - 1 - stats)
    update = height - 1 - stats - top
    if update < 8:  # too low to read
        update, stats = 0, stats and stats + update
    elif update > 14:
        spare, update = update - 14, 14
        more_stats = max(0, min(spare - 1, 16 - stats))
        top, stats = top + spare - more_stats, stats + more_stats
    heights = {"grid": top, "update": update, "stats": stats}
    places, y = {}, 0
    for name, tall in ({"header": 1} | ({focus: height - 1} if zoomed else heights)).items():
        if name == "stats" and tall:
            places[name] = Region(0, y, width, tall)
        elif tall:
            places[name] = Region(0, y, width // 2 - 1, tall)
            places[f"{name}-b"] = Region(width // 2 + 1, y, width - width // 2 - 1, tall)
        y += tall
    return places


def _heights(layout: Layout | None, room: int) -> tuple[int, int, int]:
    """Of the grid and table, the update, and the stats. A whole grid is worth a squeeze."""
    if room < 19:
        return (top := max(min(7, room // 2), room - 9)), room - top, 0
    top = max(7, (room - 4) * 2 // 5 + 1)
    rows = layout.shape[0] + bool(layout.wind) if layout else 0
    if rows + CHROME <= room - 14:
        cell_height = 3 if 3 * rows + CHROME <= room - 20 else 1
        top = max(top, cell_height * rows + CHROME)
    elif rows + CHROME - 1 <= room - 11:
        top = max(top, rows + CHROME - 1)
    else:
        top = max(top, room - 16)
    stats = max(4 + (room - top >= 14), (room - top) * 2 // 5)
    return top, room - top - stats, stats


def _table_width(layout: Layout | None, least: int, width: int) -> int:
    grid = margin_of(layout) + 4 * layout.shape[1] if layout else 48
    return min(max(least, min(least + 8, width - 1 - max(grid, width // 2))), width * 3 // 5)
