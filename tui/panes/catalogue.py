"""The debugger's panes, in the order that Tab goes through them."""

from qtui.tui.panes.bars import Header, TimelineBar
from qtui.tui.panes.caption import CaptionPane
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.panes.stats import StatsPane
from qtui.tui.panes.update import UpdatePane

PANES: list[type[Pane]] = [
    Header,
    GridPane,
    QTablePane,
    UpdatePane,
    StatsPane,
    TimelineBar,
    CaptionPane,
]
