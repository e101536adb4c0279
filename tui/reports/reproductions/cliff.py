"""The cliff experiment: both curves, and both paths."""

from qtui.engine.experiments.reproductions.cliff import CliffResult, Route
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.grid import Face, arrows, whole_grid
from qtui.tui.numbers import percent
from qtui.tui.reports import comparison
from qtui.tui.reports.charts import Chart, mark_of
from qtui.tui.text import Line, Span, paragraph


def pictures(result: CliffResult) -> list[Chart]:
    return comparison.learning_curves(result.comparison, "return")


def lines(result: CliffResult, width: int) -> list[Line]:
    compared = result.comparison
    shown = paragraph(width, Span(comparison.heading(compared), palette.STRONG))
    shown += [[], *comparison.curves(compared, "return", width, 16)]
    shown += [[], *comparison.table(compared, "return", width)]
    for index, (variant, route) in enumerate(
        zip(compared.plan.variants, result.routes, strict=True)
    ):
        name = Span(f"{variant.label}'s commonest greedy path", palette.STRONG)
        about = ""
        if route.moves:
            about += f": {len(route.moves)} steps, in {percent(route.share)} of seeds"
        if route.looping:
            about += f"; {percent(route.looping)} never arrive"
        shown += [[], *paragraph(width, name, about)]
        shown += _drawn(variant.world, route, f"bold {mark_of(index).style}")
    return shown


def _drawn(world: World, route: Route, style: str) -> list[Line]:
    faces = {state: Face(arrows(world, [action]), style) for state, action in route.moves}
    return whole_grid(world, lambda state, _: faces.get(state, Face()), cell_width=3)
