"""The app's panes as a notebook's output. With no app around them, they are quick to draw."""

import numpy as np

from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError, located, unknown
from qtui.engine.options import Count
from qtui.engine.planning.solver import Solution
from qtui.engine.runs.jobs import finish
from qtui.engine.runs.run import Run
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.paints import TRUE_COLOUR
from qtui.tui.exports.recording import as_html, as_player
from qtui.tui.exports.shapes import DARK, LIGHT, drawing_of
from qtui.tui.exports.svg import as_svg
from qtui.tui.numbers import counted, number
from qtui.tui.panes.arrangement import rows_wanted
from qtui.tui.panes.bars import Header
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.layers import LAYERS, layer_of
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.panes.update import UpdatePane
from qtui.tui.reports.verdict import report
from qtui.tui.session.session import Session
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Span, charset, joined, line, padded, plain, spelled, width_of

WIDTH, SCALE = 92, 0.85  # columns, and how far to shrink them to fit a notebook's page
UPDATE_ROWS = 8
GRID_ROWS = 18, 40  # the usual most, and the most for a tall world that would otherwise be cut
MOST_PLAYED = 500  # steps, each of which adds about 20 kB to the notebook


class Output:
    """What a notebook shows. Outside one, it prints as text."""

    def __init__(self, lines: list[Line], media_type: str, content: str) -> None:
        text = "\n".join(plain(spelled(each)).rstrip() for each in lines)
        self.bundle = {"text/plain": text, media_type: content}

    def __repr__(self) -> str:
        return self.bundle["text/plain"]

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self.bundle


@charset.set_to(is_ascii=False)
def show(subject: Run | World | Solution | Verdict, layer: str | None, light: bool) -> Output:
    colours = LIGHT if light else DARK
    if isinstance(subject, Verdict):
        lines = report(subject, WIDTH)
        table = _own_table(subject, layer, light)
        picture = as_svg(drawing_of(table, colours), "Your table", SCALE) if table else ""
        return Output(lines, "text/html", as_html(lines, picture, colours))
    if isinstance(subject, Run):
        lines = _screen(subject, layer, light)
    elif isinstance(subject, Solution):
        world, gamma = subject.world, subject.gamma
        exact = Run(world, q=world.convert(np.where(world.available, subject.q, 0)), gamma=gamma)
        start = number(world.convert(subject.start_value))
        title = f"{world.name} · exact values at γ {gamma:g} · {start} from the start"
        lines = [line(title), *_grid(_view(Session(exact).shown(), layer, light))]
    else:
        states, actions = subject.shape
        title = f"{subject.name} · {counted(states, 'state')} · {counted(actions, 'action')}"
        untrained = Run(subject, q=np.zeros(subject.shape))
        lines = [line(title), *_grid(_view(Session(untrained).shown(), layer, light))[1:]]
    picture = as_svg(drawing_of(lines, colours), plain(lines[0]), SCALE)
    return Output(lines, "image/svg+xml", picture)


@charset.set_to(is_ascii=False)
def play(run: Run, steps: int, layer: str | None, light: bool) -> Output:
    with located("steps"):
        if (steps := Count(1).parse(str(steps))) > MOST_PLAYED:
            raise InputError(f"at most {MOST_PLAYED}. Go to a later step with run.train(steps=)")
    here, furthest, screens = run.position, run.furthest, []
    try:
        for position in range(here, here + steps + 1):
            run.goto(position)
            screens.append(_screen(run, layer, light))
    finally:
        run.position, run.furthest = here, furthest
    return Output(screens[-1], "text/html", as_player(screens, LIGHT if light else DARK))


def _screen(run: Run, layer: str | None, light: bool) -> list[Line]:
    view = _view(Session(run).shown(), layer, light)
    return [*Header(view).body(WIDTH, 1), *_grid(view), *_pane(UpdatePane(view), UPDATE_ROWS)]


def _own_table(verdict: Verdict, layer: str | None, light: bool) -> list[Line]:
    """As the training left it, with no move drawn."""
    if not verdict.run:
        return []
    timeline = LogTimeline(verdict)
    finish(timeline.seek(timeline.end))
    shown = ShownStep(timeline.snapshot(), story=None, revealed=None, checked=timeline)
    view = _view(shown, layer, light)
    if view.world.layout or layer:
        return _grid(view, "Your table")
    return _pane(QTablePane(view), min(view.world.shape[0] + 1, GRID_ROWS[1]), "Your table")


def _view(shown: ShownStep, layer: str | None, light: bool) -> RunView:
    options = ViewOptions(layer=layer, colours=TRUE_COLOUR, dark=not light, interactive=False)
    view = RunView(shown, options)
    suitable = [name for name, each in LAYERS.items() if each.suits(view)]
    if layer is not None and layer not in suitable:
        raise unknown("layer", str(layer), suitable)
    if layer_of(view).needs_exact and view.snapshot.knows_world:
        view.solve_now()
    return view


def _grid(view: RunView, title: str = "") -> list[Line]:
    (usual, tallest), layout = GRID_ROWS, view.world.layout
    most = min(max(usual, layout.shape[0] + 3), tallest) if layout else usual
    return _pane(GridPane(view), rows_wanted(view.world, WIDTH, most), title)


def _pane(pane: Pane, rows: int, title: str = "") -> list[Line]:
    body = pane.body(WIDTH, rows) + [[]] * rows
    names = [Span(title or pane.TITLE, palette.STRONG), *pane.about]
    heading = joined(Span(" · ", palette.FAINT), [each for each in names if width_of(line(each))])
    rule = Span("─" * (WIDTH - width_of(heading) - 1), palette.FAINT)
    return [padded(each, WIDTH) for each in (line(heading, " ", rule), *body[:rows])]
