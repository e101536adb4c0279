"""The cliff by step size: each rule's return against α, early on and in the long run."""

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.reproductions.claims import Reproduction
from qtui.engine.experiments.sweeps import sweep_of
from qtui.tui import palette
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.comparison import heading
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.reports.sweeps import SweepView
from qtui.tui.text import Line, Span, paragraph

HEIGHT = 17


def pictures(result: Reproduction) -> list[Chart | HeatMap]:
    return [picture for each in result.comparisons.values() for picture in _view(each).pictures()]


def lines(result: Reproduction, width: int) -> list[Line]:
    shown: list[Line] = []
    for comparison in result.comparisons.values():
        view = _view(comparison)
        shown += [[], *paragraph(width, Span(heading(comparison), palette.STRONG))]
        shown += [[], *view.lines(width, HEIGHT), *view.figures(width)]
    return shown[1:]


def _view(comparison: Comparison) -> SweepView:
    sweep = sweep_of(comparison)
    assert sweep
    return SweepView(comparison, sweep, "return", whole_run=True)
