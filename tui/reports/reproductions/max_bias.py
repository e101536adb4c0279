"""The maximization bias experiment: how often each rule goes left, and what it thinks of left."""

from qtui.engine.experiments.reproductions.max_bias import EPISODES, MaxBiasResult
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.explain.stage import method_summary
from qtui.tui.numbers import counted
from qtui.tui.reports.charts import Chart, chart_lines
from qtui.tui.reports.estimates import curve_table
from qtui.tui.text import Line, Span, paragraph

TABLED = (20, 100, EPISODES)


def pictures(result: MaxBiasResult) -> list[Chart]:
    settings = result.learners[0].variant.settings
    left = [(variant.label, series.curve) for variant, series, _ in result.learners]
    values = [(variant.label, series.curve) for variant, _, series in result.learners]
    least = "ε's floor", 100 * settings.epsilon / 2
    return [
        Chart("", "episode", "% of seeds that go left", left, least, y=Axis(0, 100)),
        Chart("", "episode", "Q(A, left)", values, ("its true value", result.true_value)),
    ]


def lines(result: MaxBiasResult, width: int) -> list[Line]:
    variant, left, _ = result.learners[0]
    size = f"{counted(left.curve.seeds, 'seed')} × {EPISODES} episodes"
    heading = " · ".join([variant.world.name, *method_summary(variant.settings)[1:], size])
    shown = paragraph(width, Span(heading, palette.STRONG))
    points = {str(episode): episode - 1 for episode in TABLED}
    for chart in pictures(result):
        shown += [[], *chart_lines(chart, width, 14), []]
        shown += curve_table("episode", chart.curves, points)
    return shown
