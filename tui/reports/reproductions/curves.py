"""An experiment that is one comparison: its curves and its table."""

from qtui.engine.experiments.reproductions.claims import Reproduction
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.text import Line


def pictures(result: Reproduction) -> list[Chart | HeatMap]:
    return report.pictures(result.comparisons["comparison"])


def lines(result: Reproduction, width: int) -> list[Line]:
    return report.lines(result.comparisons["comparison"], width)
