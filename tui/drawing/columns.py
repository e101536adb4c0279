"""A world whose states and actions are numbers, as the gambler's are: two charts of columns."""

import math

import numpy as np

from qtui.engine.worlds.definition import NumberLine
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.contents import AGENT, Scene
from qtui.tui.drawing.sheet import Box
from qtui.tui.numbers import table_number

MARGIN = 5  # for the numbers up the side
LEAST_ROWS = 7


def draw_columns(scene: Scene, world: World, axes: NumberLine) -> None:
    """Each state's value above, and its smallest greedy action below."""
    (sheet, contents, overlay), states = scene, np.arange(world.shape[0])
    width, faces = max(1, sheet.width - MARGIN), contents.faces(states)
    firsts = np.arange(width) * len(states) // width  # of several states, the highest shows
    values = [face.value for face in faces]
    actions = [min(face.actions, default=math.nan) for face in faces]
    heat = contents.grounds(firsts) if sheet.display.colours else paints.WALL
    charts = [(f"value by {axes.states}", values, heat)] * contents.has_values
    charts += [(f"smallest greedy {axes.actions}", actions, paints.WALL)] * contents.has_arrows
    rows = (sheet.height - 2) // max(1, len(charts))
    for index, (name, numbers, paint) in enumerate(charts):
        axis, top, tall = Axis.over(numbers, keep=[0]), index * rows, 2 * (rows - 1)
        heights = np.ceil(axis.shares(np.fmax.reduceat(numbers, firsts)) * tall)
        bars = np.where(np.arange(tall)[::-1, None] < heights, paint, paints.PAPER)
        sheet.paste(MARGIN, 2 * top + 2, bars)
        sheet.write(MARGIN, top, name, palette.STRONG)
        for limit, row in (axis.high, top + 1), (axis.low, top + rows - 1):
            sheet.write(0, row, table_number(limit, MARGIN - 1).rjust(MARGIN - 1), palette.FAINT)

    foot, places = (
        rows * max(1, len(charts)),
        MARGIN + (2 * states + 1) * width // (2 * len(states)),
    )
    sheet.link(Box(MARGIN, 0, width, sheet.height), firsts)
    sheet.write(MARGIN, foot, "─" * width, palette.FAINT)
    for state in np.linspace(0, states[-1], 5).round().astype(int).tolist():
        name = world.state_name(state)
        sheet.centre(min(places[state], sheet.width - len(name)), foot + 1, name, palette.FAINT)
    for marked, mark in (*overlay.marks.items(), (overlay.agent, AGENT)):
        if marked is not None:
            sheet.write(places[marked], foot, mark.sign[0], on=mark.paint)
