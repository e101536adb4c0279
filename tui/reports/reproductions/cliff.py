"""The cliff experiment: both curves, and both paths."""

import numpy as np

from qtui.engine.experiments.reproductions.cliff import CliffResult, Route
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.still import Given, still
from qtui.tui.numbers import percent
from qtui.tui.reports import comparison
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.text import Line, Span, paragraph


def pictures(result: CliffResult) -> list[Chart | HeatMap]:
    return comparison.pictures(result.comparison)


def lines(result: CliffResult, width: int) -> list[Line]:
    compared = result.comparison
    shown = comparison.lines(compared, width)
    for variant, route in zip(compared.plan.variants, result.routes, strict=True):
        name = Span(f"{variant.label}'s commonest greedy path", palette.STRONG)
        about = ""
        if route.moves:
            about += f": {len(route.moves)} steps, in {percent(route.share)} of seeds"
        if route.looping:
            about += f"; {percent(route.looping)} never arrive"
        shown += [[], *paragraph(width, name, about)]
        shown += _drawn(variant.world, route, width)
    return shown


def _drawn(world: World, route: Route, width: int) -> list[Line]:
    taken = np.zeros(world.shape, bool)
    for pair in route.moves:
        taken[pair] = True
    return still(world, Given(actions=taken), width, widest=4)
