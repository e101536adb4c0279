"""What the pictures of a world's states and arrows have in common."""

import numpy as np

from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Scene
from qtui.tui.drawing.paints import Paint
from qtui.tui.numbers import number, signed, table_number
from qtui.tui.text import Line, Span, shortened


class Diagram:
    def __init__(self, scene: Scene, world: World) -> None:
        (self.sheet, self.contents, self.overlay), self.world = scene, world

    def paint(self, state: int) -> Paint:
        """An end has no value, so it is painted as what it is."""
        if self.world.acting[state]:
            return int(self.contents.grounds(np.array([state]))[0])
        return paints.GOAL if self.world.goals[state] else paints.WALL

    def reward(self, outcome: np.void, room: int) -> Span:
        """It is named as a reward where there is room, so that it is not taken for a value."""
        paid = self.world.convert(float(outcome["reward"]))
        name, amount = ("cost", number(paid)) if self.world.costs else ("reward", signed(paid))
        noisy = f"{amount} ± {number(float(outcome['noise']))}" if outcome["noise"] else amount
        texts = f"{name} {noisy}", f"{name[0]} {noisy}", f"{name[0]} {amount}", amount
        return Span(next((text for text in texts if len(text) <= room), ""), palette.PURPLE)

    def label(self, state: int, action: int, room: int) -> Line:
        """An action's label, in the colours of the Q-table while the update reads or writes it."""
        if (label := self.contents.labels(state).get(action)) is None or room < 2:
            return []
        text = f"{label.symbol} " * (room >= 7) + table_number(label.value, min(5, room))
        text = text if label.led_to is None else f"to {self.world.state_name(label.led_to)}"
        paint = paints.BOOTSTRAP if (state, action) in self.overlay.read else label.paint
        paint = paints.UPDATED if (state, action) == self.overlay.updated else paint
        text = shortened(f" {text} " if room >= 9 else text, room)
        return [Span(text, paints.ground(paint, self.sheet.display))]
