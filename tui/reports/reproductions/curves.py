"""An experiment that is only comparisons, which are shown as `qtui compare` shows them."""

from qtui.engine.experiments.reproductions.claims import Reproduction
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.text import Line


def pictures(result: Reproduction) -> list[Chart | HeatMap]:
    return [picture for each in result.comparisons.values() for picture in report.pictures(each)]


def lines(result: Reproduction, width: int) -> list[Line]:
    reports = (report.lines(each, width) for each in result.comparisons.values())
    return [row for rows in reports for row in [[], *rows]][1:]
