"""The words on the states and arrows of a world that has no grid."""

import numpy as np

from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.paints import Display, Paint
from qtui.tui.numbers import number, signed, table_number
from qtui.tui.text import Line, Span, fitted, width_of


def paint_of(world: World, contents: Contents, state: int) -> Paint:
    """An end has no value, so it is painted as what it is."""
    if world.acting[state]:
        return int(contents.grounds(np.array([state]))[0])
    return paints.GOAL if world.goals[state] else paints.WALL


def reward_text(world: World, outcome: np.void, room: int) -> Span:
    """Named as a reward where there is room, so that it is not taken for a value."""
    paid = world.convert(float(outcome["reward"]))
    name, amount = ("cost", number(paid)) if world.costs else ("reward", signed(paid))
    noisy = f"{amount} ± {number(float(outcome['noise']))}" if outcome["noise"] else amount
    texts = f"{name} {noisy}", f"{name[0]} {noisy}", f"{name[0]} {amount}", amount
    return Span(next((text for text in texts if len(text) <= room), ""), palette.PURPLE)


def label_chip(
    world: World,
    contents: Contents,
    overlay: Overlay,
    pair: tuple[int, int],
    room: int,
    display: Display,
) -> Line:
    """An action's label, in the colours of the Q-table while the update reads or writes it."""
    if (label := contents.labels(pair[0]).get(pair[1])) is None or room < 2:
        return []
    if label.led_to is not None:
        text = f"to {world.state_name(label.led_to)}"
    else:
        text = table_number(label.value, min(5, room))
        text = f"{label.symbol} {text}" if room >= 7 else text
    text = f" {text} " if room >= 9 else text
    paint = paints.BOOTSTRAP if pair in overlay.read else label.paint
    paint = paints.UPDATED if pair == overlay.updated else paint
    return [Span(fitted(text, min(room, width_of([Span(text)]))), paints.ground(paint, display))]
