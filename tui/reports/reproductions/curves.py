"""An experiment that is one comparison: its curves and its table."""

from qtui.engine.experiments.reproductions.claims import Reproduction
from qtui.tui import palette
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Chart
from qtui.tui.text import Line, Span, paragraph

HEIGHT = 20


def pictures(result: Reproduction) -> list[Chart]:
    (comparison,) = result.comparisons.values()
    return report.learning_curves(comparison, comparison.plan.measures[0])


def lines(result: Reproduction, width: int) -> list[Line]:
    (comparison,) = result.comparisons.values()
    measure = comparison.plan.measures[0]
    shown = paragraph(width, Span(report.heading(comparison), palette.STRONG))
    shown += [[], *report.curves(comparison, measure, width, HEIGHT)]
    return [*shown, [], *report.table(comparison, measure, width)]
