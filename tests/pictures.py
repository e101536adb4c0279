"""A pane drawn with no app, and read back as a user reads it."""

from itertools import product

import numpy as np
from rich.style import Style

from qtui.engine.runs.interventions import Force, SetValue
from qtui.engine.runs.jobs import finish
from qtui.tui.drawing.paints import TRUE_COLOUR
from qtui.tui.panes.grid import GridPane
from qtui.tui.session.run_options import opened
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions, views_of
from qtui.tui.text import joined, plain


def session_at(words, place=0, until=None):
    """A run at a position, and then at the first step for which `until` holds."""
    session = Session(opened(words))
    finish(session.goto(place))
    while until and not until(session.run.step()):
        pass
    return session


def driven(words, *actions):
    """A run whose first actions were forced."""
    session = session_at(words)
    for action in actions:
        session.run.intervene(Force(session.run.position, session.run.world.find_action(action)))
        session.run.step()
    return session


def set_value(session, state, action, value):
    run, world = session.run, session.run.world
    pair = world.find_state(str(state)), world.find_action(action)
    run.intervene(SetValue(run.position, *pair, value))


class Seen:
    def __init__(self, *sessions, size=(74, 19), pane=GridPane, side=0, **options):
        options = ViewOptions(**{"colours": TRUE_COLOUR} | options)
        self.view = views_of([each.shown() for each in sessions], options)[side]
        self.pane = pane(self.view)
        self.lines = self.pane.body(*size)
        self.rows = [plain(each) for each in self.lines]
        self.text = "\n".join(self.rows)
        self.title = plain(joined(" · ", self.pane.about))
        self.legend = " ".join(self.rows[-1].split()) if self.rows else ""
        self.styles = [
            [Style.parse(s or "none") for t, s in each for _ in t] for each in self.lines
        ]

    @property
    def tiling(self):
        return self.pane.tiles.tiling

    def box(self, row, column):
        return self.tiling.box((row, column))

    def tile(self, row, column):
        """The words on a tile, without its lines and half-blocks."""
        x, top, width, rows = self.box(row, column)
        text = " ".join(each[x : x + width] for each in self.rows[top : top + rows])
        return " ".join(text.translate(dict.fromkeys(map(ord, "▀▄━┃─"), " ")).split())

    def ground(self, row, column):
        """The colour in a tile's lower left corner."""
        box = self.box(row, column)
        return self.colour_at(box.x, box.row + box.rows - 1)

    def colour_at(self, x, y):
        colour = self.styles[y][x].bgcolor
        return colour and colour.name

    def where(self, text):
        y = next(y for y, row in enumerate(self.rows) if text in row)
        return self.rows[y].index(text), y

    def cells_with(self, colour):
        """The tiles on which a colour is painted."""
        tiling = self.tiling
        return [
            cell
            for cell in product(tiling.rows, tiling.columns)
            for x, top, width, rows in [self.box(*cell)]
            if any(
                self.colour_at(*place) == colour
                for place in product(range(x, x + width), range(top, top + rows))
            )
        ]


def linear(colour):
    """Red, green and blue as light, by the sRGB standard."""
    shares = np.array(colour.get_truecolor()) / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


def luminance(light):
    return float(light @ (0.2126, 0.7152, 0.0722))


def contrast(style):
    """By WCAG 2."""
    dark, light = sorted(luminance(linear(each)) for each in (style.color, style.bgcolor))
    return (light + 0.05) / (dark + 0.05)
