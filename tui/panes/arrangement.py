"""How the panes share the screen, for a world's shape and a terminal's size."""

from collections.abc import Collection
from itertools import chain

from qtui.engine.learning.exploration import Choosing
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.world import World
from qtui.tui.drawing.sheet import Box
from qtui.tui.drawing.tiles import HEADINGS
from qtui.tui.drawing.tiling import fits, margin_of, tile_size
from qtui.tui.panes.q_table import TableRows
from qtui.tui.session.view import RunView

ALL_PANES_FROM = 64, 14  # in less room than this, one pane shows at a time
BORDERS_FROM = 100, 32  # and in less than this, a pane has only a line above it
AMPLE_DIAGRAM = 19  # rows
STATS_FROM = 19  # rows for the panes; in fewer, Stats shows only while it has the focus
FULL_UPDATE = 9  # rows, which its three pictures take

Wish = dict[str, int]  # the rows that some panes would like inside their borders


def is_roomy(width: int, height: int) -> bool:
    return width >= BORDERS_FROM[0] and height >= BORDERS_FROM[1]


def arranged(
    view: RunView, width: int, height: int, caption_lines: int, panes: Collection[str]
) -> dict[str, Box]:
    """The place of each pane that shows, with its border. The second side's names end in -b."""
    roomy, focus, layout = is_roomy(width, height), view.options.focus, view.world.layout
    padding, border = (4, 2) if roomy else (1, 1)  # the columns and the rows that a frame takes
    caption = min(caption_lines + border, height // 2) if caption_lines else 0
    room, left = height - caption - 1 - ("timeline" in panes), width // 2
    is_small = width < ALL_PANES_FROM[0] or height - caption < ALL_PANES_FROM[1]
    is_alone = view.options.zoomed or is_small
    stats = 0 if is_alone or room < STATS_FROM else max(room // 4, 4 + border)
    if (
        layout
        and view.letter
        and (focus == "grid" or stats)
        and not fits(layout, left - padding, room, (6 if is_alone else 4, 1))
        and fits(layout, width - padding, (room - 1) // 2 - border - 1, (4, 1))
    ):  # two long, low grids would be too narrow for numbers, so one lies above the other
        grid = (room - 1 - stats) // 2
        sizes = {"grid": grid, "header-b": 1, "grid-b": grid}
        sizes["stats"] = stats and room - 1 - 2 * grid
    elif is_alone:
        needs_timelines_row = layout and layout.shape[0] + border == room + 1 and not view.letter
        sizes = {focus: room + 1, "timeline": 0} if needs_timelines_row else {focus: room}
    elif view.letter:
        sizes = _granted(_wishes_of_two(view, left - padding, room), room, border, panes)
    else:
        table = TableRows(view.world, len(view.snapshot.tables)).least_width
        left = width - min(table + padding * roomy, width * 3 // 5)
        wishes = _wishes_of_verdict if "source" in panes else _wishes_of_one
        sizes = _granted(wishes(view, left - padding, room), room, border, panes)
        left -= _unused_columns(view.world, left - padding, sizes["grid"] - border)
    if not sizes.get(focus) and focus != "table":  # it borrows the last pane's place
        lender = [name for name, tall in sizes.items() if tall][-1]
        sizes[focus] = sizes.pop(lender)

    sizes = {"header": 1} | sizes | {"timeline": sizes.get("timeline", 1), "caption": caption}
    places, top = {}, 0
    for name, tall in sizes.items():
        beside = "table" if name == "grid" and not (is_alone or view.letter) else f"{name}-b"
        row = [each for each in (name, "" if beside in sizes else beside) if each in panes]
        if tall > 0 and row:
            places[row[0]] = Box(0, top, left - (not roomy) if row[1:] else width, tall)
            places |= dict.fromkeys(row[1:], Box(left, top, width - left, tall))
            top += tall
    return places


def _granted(wishes: list[Wish], room: int, border: int, panes: Collection[str]) -> dict[str, int]:
    """Each wish in turn is granted if its rows are left. The main pane has any that remain."""
    sizes = dict.fromkeys(("grid", "update", "source", "stats", "checks"), 0)
    for name, rows in chain.from_iterable(wish.items() for wish in wishes):
        if rows and name in (*panes, "grid") and sizes[name] < rows + border <= sizes[name] + room:
            sizes[name], room = rows + border, room + sizes[name] - rows - border
    sizes["source" if sizes["source"] else "grid"] += room
    return sizes


def _wishes_of_one(view: RunView, width: int, room: int) -> list[Wish]:
    """A whole world comes before a roomy Update pane, and that before larger tiles."""
    whole, double, triple, edged = (_least_rows(view.world, tall) for tall in (1, 2, 3, 4))
    fine = whole + 1, whole + 2, double + 2, triple + 2, edged + 1  # with their numbers and legend
    grids = _grid_wishes(view.world, width, room)
    scores = view.snapshot.settings.exploration.choosing is not Choosing.BY_COIN  # they take a line
    roomy_update = max(min(7 + scores, room // 4), min(FULL_UPDATE, room // 5))
    wishes = [
        {"grid": 4, "update": 5, "stats": 1},
        {"grid": (whole + 3) // 2},  # a small map of it
        {"grid": whole, "stats": 3},
        {"grid": double, "update": 6 + (scores and room < 30)},
        {"grid": double + 1, "stats": min(4, room // 6)},
        *(wish for wish in grids if wish["grid"] in fine),
        {"update": roomy_update, "stats": room // 7},
        *grids,
        *({"update": min(FULL_UPDATE, rows), "stats": rows} for rows in range(13)),
    ]
    most = 0 if room < STATS_FROM else 2 if view.snapshot.before and room < 30 else 12  # for Stats
    return [wish | {"stats": min(most, wish.get("stats", 0))} for wish in wishes]


def _wishes_of_two(view: RunView, width: int, room: int) -> list[Wish]:
    """What differs between two runs shows in their grids and curves, so the updates come last."""
    first = [{"grid": 4, "stats": 6}, {"stats": room // 5, "grid": room // 4}]
    first.append({"grid": _least_rows(view.world) + 2, "update": 8})
    return first + _grid_wishes(view.world, width, room) + [{"stats": n} for n in range(14)]


def _wishes_of_verdict(view: RunView, width: int, room: int) -> list[Wish]:
    """The user's line and its fix come first, then the grid, and then the checks in full."""
    grids = _grid_wishes(view.world, width, room)
    findings = len(view.shown.checked.verdict.findings) if view.shown.checked else 0
    first = {"source": min(11, room * 5 // 9), "checks": 1}
    last = [{"checks": 7 + rows} for rows in range(2 * findings + 1)]
    return [first, *grids[:10], {"checks": 7}, *grids, *last]


def _grid_wishes(world: World, width: int, room: int) -> list[Wish]:
    return [{"grid": rows_wanted(world, width, most)} for most in range(1, room)]


def rows_wanted(world: World, width: int, most: int) -> int:
    """The rows inside the Grid pane that a world can use."""
    if isinstance(tables := world.picture, Tables):  # with the names of their axes, and the legend
        return min(most, tables.shape[1] * (1 + (width > 130)) + HEADINGS + 2)
    if not (layout := world.layout):
        return min(most, max(AMPLE_DIAGRAM, most * 3 // 4))
    tall = max(min(4, tile_size(layout, width, most)[1]), tile_size(layout, width, most - 2)[1])
    extras = 2 + (tall >= 3) + bool(layout.wind)  # the legend, column numbers and a last gap
    return min(most, tall * layout.shape[0] + extras) if tall else most


def _least_rows(world: World, tall: int = 1) -> int:
    """Those in which the whole world shows, with `tall` rows for each tile of a grid."""
    if world.layout:
        return tall * world.layout.shape[0] + bool(world.layout.wind)
    return world.picture.shape[1] + HEADINGS if isinstance(world.picture, Tables) else 8


def _unused_columns(world: World, width: int, rows: int) -> int:
    """Those that the grid can spare for the Q-table, as far as the table has a use for them."""
    if not (layout := world.layout):
        return 8 if width > 100 else 0
    wide, tall = tile_size(layout, width, rows)
    return max(0, min(12, width - wide * layout.shape[1] - margin_of(layout) - 1)) if tall else 0
