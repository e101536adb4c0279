"""The curves of the Stats pane, drawn so that one more point changes few cells."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.convergence.standing import Standing
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis, round_above
from qtui.tui.drawing.plot import LABEL_WIDTH, Series, plot
from qtui.tui.numbers import AVERAGED_EPISODES, compact, percent
from qtui.tui.panes.stats_words import standing_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, charset, joined, line, padded, spelled, width_of

SMOOTHED_OVER = 16  # a noisy curve is a moving mean over this part of its axis
FEWEST_EPISODES = 10  # that a share of episodes is taken over
BARS = "▁▂▃▄▅▆▇"
ASCII_BARS = "__.-~^"

Points = tuple[Floats, Floats]
NOTHING: Points = np.zeros(0), np.zeros(0)


@dataclass(frozen=True, eq=False)
class Chart:
    titles: tuple[str, ...]  # longest first
    unit: str  # of the x axis
    curves: Sequence[Points]  # one for each run
    level: float | None = None
    figures: Sequence[float] = ()  # to show beside the title, if not each curve's last point
    limits: tuple[float, float] | None = None
    from_zero: bool = False
    style: str = palette.SERIES[0]  # of a curve on its own
    shown: Callable[[float], str] = lambda value: compact(value, LABEL_WIDTH)

    @property
    def y_range(self) -> tuple[float, float]:
        if self.limits:
            return self.limits
        drawn, ends = (
            np.concatenate([y for _, y in self.curves]),
            [y[-1] for _, y in self.curves if len(y)],
        )
        if self.from_zero:
            return Axis.over(np.append(drawn, 0))[:2]
        return Axis.around(drawn, keep=[*ends, self.level])[:2]

    @property
    def is_empty(self) -> bool:
        return not any(np.isfinite(y).any() for _, y in self.curves)

    @property
    def end(self) -> float:
        return round_above(max(10, *(x[-1] for x, _ in self.curves if len(x))))


def charts(views: Sequence[RunView]) -> list[Chart]:
    """The most telling first."""
    returns, steps = _episodes(views, RETURN), _episodes(views, STEPS)
    # Where only the goal pays, every episode earns the same and its length is the news.
    is_flat = [all(len(y) and np.ptp(y) < 1e-9 for _, y in c.curves) for c in (returns, steps)]
    first, second = (steps, returns) if is_flat == [True, False] else (returns, steps)
    if not any(view.is_judged and not view.exact.problem for view in views):
        return [first, second]

    standings = [standing_of(view) for view in views]
    distance = [_column(standing, "distance") for standing in standings]
    known = [(x, 100 * y) for x, y in (_column(standing, "known") for standing in standings)]
    found = [
        *_first_mistakes(views[0], standings),
        Chart(("distance from Q*",), "step", distance, from_zero=True),
        first,
    ]
    if any(standing and standing.choices for standing in standings):
        found.append(
            Chart(
                ("best move known",),
                "step",
                known,
                limits=(0, 100),
                shown=_percent,
            )
        )
    return [*found, second]


def plotted(chart: Chart, views: Sequence[RunView], width: int, height: int) -> list[Line]:
    """A heading with the latest values, over a plot."""
    margin = " " * (LABEL_WIDTH + 1)
    headings = [line(Span(title, palette.FAINT), "  ", _latest(chart)) for title in chart.titles]
    if chart.level is not None and math.isfinite(chart.level) and not chart.is_empty:
        headings[:0] = [line(each, Span("  ⠄⠄ optimum", palette.FAINT)) for each in headings]
    headings = [spelled(each) for each in headings]
    heading = next((each for each in headings if width_of(each) <= width - len(margin)), None)
    top = line(margin, heading) if heading else headings[-1]
    if chart.is_empty:
        return [top, [Span(margin + _why_empty(chart), palette.FAINT)]]
    curves = [
        Series(x, y, palette.SERIES[index] if view.letter else chart.style, mark=view.letter)
        for index, ((x, y), view) in enumerate(zip(chart.curves, views, strict=True))
    ]
    lines = plot(
        curves,
        width,
        height - 1,
        level=chart.level,
        x=Axis(0, chart.end),
        y=Axis(*chart.y_range),
        events=[
            s.changed_at
            for s in map(standing_of, views)
            if s and s.changed_at and chart.unit == "step"
        ],
        x_label=chart.unit if height >= 6 else None,
    )
    return [top, *lines]


def sparklines(shown: Sequence[Chart], view: RunView, width: int) -> list[Line]:
    """One line for each chart: its title, one run's curve as bars, and its latest value."""
    wide = max(len(chart.titles[-1]) for chart in shown) + 1
    return [
        line(
            Span(chart.titles[-1].ljust(wide), palette.FAINT),
            _bars(chart, view, width - wide - LABEL_WIDTH - 1),
            " ",
            _latest(chart, view.sides.index(view)),
        )
        for chart in shown
    ]


def _bars(chart: Chart, view: RunView, width: int) -> Line:
    side = view.sides.index(view)
    x, y = chart.curves[side]
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if not len(x) or width < 1:
        return padded([Span(_why_empty(chart), palette.FAINT)], max(0, width))
    (low, high), bars = chart.y_range, ASCII_BARS if charset.is_ascii else BARS
    places = np.arange(0, x[-1] + 1e-9, chart.end / width)[:width]
    shares = np.clip((np.interp(places, x, y) / 2 - low / 2) / (high / 2 - low / 2), 0, 0.999)
    drawn = "".join(bars[int(share * len(bars))] for share in shares)
    to_come = Span((" " if charset.is_ascii else "·") * (width - len(drawn)), palette.FAINT)
    return [Span(drawn, palette.SERIES[side] if view.letter else chart.style), to_come]


def _why_empty(chart: Chart) -> str:
    return "none finished yet" if chart.unit == "episode" else ""


def _latest(chart: Chart, only: int | None = None) -> Line:
    """The figure of each run, or of only one."""
    figures = chart.figures or [y[-1] if len(y) else math.nan for _, y in chart.curves]
    styles = palette.SERIES if len(figures) > 1 and only is None else ["", ""]
    shown = (
        Span(chart.shown(float(figure)), f"bold {styles[side]}".strip())
        for side, figure in enumerate(figures)
        if not math.isnan(figure) and only in (None, side)
    )
    return joined(Span(" and ", palette.FAINT), shown)


def _percent(value: float) -> str:
    return percent(value / 100)


def _column(standing: Standing | None, name: str) -> Points:
    if not standing:
        return NOTHING
    x, y = np.array([(point.step, getattr(point, name)) for point in standing.points], float).T
    return x, y


def _episodes(views: Sequence[RunView], measure: int) -> Chart:
    end = round_above(max(10, *(view.snapshot.episodes.count for view in views)))
    curves, means = [], []
    for view in views:
        sizes, values = view.snapshot.episodes.sizes, view.snapshot.episodes.curve[:, measure]
        values = view.world.convert(values) if measure == RETURN else values
        latest = view.snapshot.episodes.latest[-AVERAGED_EPISODES:, measure]
        latest = view.world.convert(latest) if measure == RETURN else latest
        means.append(float(latest.mean()) if len(latest) else math.nan)
        reach = int(end / SMOOTHED_OVER / sizes.max(initial=1))
        curves.append(
            (sizes.cumsum() - (sizes - 1) / 2, _smoothed(values, sizes.astype(float), reach))
        )
    if measure == STEPS:
        return Chart(_mean_titles("steps", views), "episode", curves, figures=means)

    # An episode's return is a plain sum, so only an undiscounted optimum belongs beside it.
    name, solutions = views[0].words.return_, [view.exact.solution for view in views]
    optima = {each.start_value if each and each.gamma == 1 else None for each in solutions}
    level = optima.pop() if len(optima) == 1 else None
    if any(view.snapshot.settings.gamma < 1 for view in views):
        name = "total cost" if views[0].world.costs else "total reward"
    titles = _mean_titles(name, views)
    return Chart(
        titles, "episode", curves, None if level is None else views[0].world.convert(level), means
    )


def _mean_titles(name: str, views: Sequence[RunView]) -> tuple[str, ...]:
    count = min(AVERAGED_EPISODES, max(view.snapshot.episodes.count for view in views))
    return f"{name}, mean of last {count}" if count else f"{name} per episode", f"mean {name}"


def _first_mistakes(view: RunView, standings: Sequence[Standing | None]) -> list[Chart]:
    """The share of episodes that begin with the one wrong move, in a world that has one."""
    firsts = {standing.target.first_mistake for standing in standings if standing}
    if len(firsts) != 1 or not (first := firsts.pop()):
        return []
    curves = []
    for standing in standings:
        begun, mistakes = _column(standing, "begun")[1], _column(standing, "mistakes")[1]
        window = max(FEWEST_EPISODES, 2 * round_above(begun.max(initial=10)) / SMOOTHED_OVER)
        before = np.maximum(begun.searchsorted(begun - window, "right") - 1, 0)
        with np.errstate(invalid="ignore"):
            curves.append((begun, 100 * (mistakes - mistakes[before]) / (begun - begun[before])))
    name = view.words.action(first[1])
    titles = f"% {name} from {view.world.state_name(first[0])}", f"% {name}"
    return [Chart(titles, "episode", curves, limits=(0, 100), shown=_percent)]


def _smoothed(values: Floats, weights: Floats, reach: int) -> Floats:
    """The mean of each point and the `reach` before it."""
    if not (reach and len(values)):
        return values
    window = np.ones(reach + 1)
    with np.errstate(all="ignore"):
        return (np.convolve(values * weights, window) / np.convolve(weights, window))[: len(values)]
