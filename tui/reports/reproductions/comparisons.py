"""An experiment's comparisons as `qtui compare` shows them, and any paths on their map."""

import numpy as np

from qtui.engine.experiments.reproductions.claims import Reproduction, Route
from qtui.engine.experiments.variants import Variant
from qtui.tui import palette
from qtui.tui.drawing.still import Given, still
from qtui.tui.numbers import percent
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.text import Line, Span, paragraph


def pictures(result: Reproduction) -> list[Chart | HeatMap]:
    return [picture for each in result.comparisons.values() for picture in report.pictures(each)]


def lines(result: Reproduction, width: int) -> list[Line]:
    shown: list[Line] = []
    for comparison in result.comparisons.values():
        shown += [[], *report.lines(comparison, width)]
        for variant, route in zip(comparison.plan.variants, result.routes, strict=False):
            shown += [[], *_route_lines(variant, route, width)]
    return shown[1:]


def _route_lines(variant: Variant, route: Route, width: int) -> list[Line]:
    name = Span(f"{variant.label}'s commonest greedy path", palette.STRONG)
    taken = f": {len(route.moves)} steps, in {percent(route.share)} of seeds" if route.moves else ""
    looping = f"; {percent(route.looping)} never arrive" if route.looping else ""
    actions = np.zeros(variant.world.shape, bool)
    for pair in route.moves:
        actions[pair] = True
    drawn = still(variant.world, Given(actions=actions), width, widest=4)
    return [*paragraph(width, name, taken, looping), *drawn]
