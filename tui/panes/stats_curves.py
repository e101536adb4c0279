"""The curves of the Stats pane, drawn so that one more point changes few cells."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.convergence.standing import Standing
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis, round_above
from qtui.tui.drawing.plot import LABEL_WIDTH, Series, axis_number, plot
from qtui.tui.numbers import AVERAGED_EPISODES, percent, table_number
from qtui.tui.panes.stats_words import standing_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, joined, line, paragraph, spelled, width_of

SMOOTHED_OVER = 16  # a noisy curve is a moving mean over this part of its axis
FEWEST_EPISODES = 10  # that a share of episodes is taken over
X_AXIS_FROM = 6  # rows; in fewer, the heading says how far the axis goes
PERCENT = Axis(0, 100)

Points = tuple[Floats, Floats]
Drawer = Callable[[int, int], list[Line]]  # it takes a width and a height


def curves_of(views: Sequence[RunView]) -> list[Drawer]:
    """The most telling first."""
    if views[0].snapshot.plan:
        return [_changes(views)]
    if not any(view.snapshot.step for view in views):
        return [lambda width, _: paragraph(width, Span("A curve will be here.", palette.FAINT))]
    by_episode = _by_episode(views)
    if not any(view.is_judged and not view.exact.problem for view in views):
        return by_episode
    standings, draw = [standing_of(view) for view in views], partial(_plotted, views)
    distance = [_column(standing, "distance") for standing in standings]
    known = [(x, 100 * y) for x, y in (_column(standing, "known") for standing in standings)]
    from_zero = Axis.over(np.concatenate([y for _, y in distance]), keep=[0])
    has_choices = any(standing and standing.choices for standing in standings)
    return [
        *_first_mistakes(views, standings),
        partial(draw, ["distance from true Q", "error in Q"], "step", distance, y=from_zero),
        by_episode[0],
        *[partial(draw, ["best move correct"], "step", known, y=PERCENT)] * has_choices,
        *by_episode[1:],
    ]


def _changes(views: Sequence[RunView]) -> Drawer:
    """The largest in each sweep of planning. On a log scale, γ makes it a straight line."""
    changes = [np.array(view.snapshot.plan.changes) for view in views if view.snapshot.plan]
    points = [(np.flatnonzero(y > 0).astype(float) + 1, y[y > 0]) for y in changes]
    powers = np.log10(np.concatenate([y[np.isfinite(y)] for _, y in points] + [[1.0]]))
    y = Axis(10 ** min(np.floor(powers.min()), -1), 10 ** np.ceil(powers.max()), log=True)
    lasts = [each[-1] if len(each) else math.nan for each in changes]
    return partial(_plotted, views, ["largest change"], "sweep", points, y=y, figures=lasts)


def _plotted(
    views: Sequence[RunView],
    titles: Sequence[str],  # longest first
    unit: str,  # of the x axis
    points: Sequence[Points],  # for each run
    width: int,
    height: int,
    *,
    y: Axis | None = None,
    level: float | None = None,
    figures: Sequence[float] = (),  # for the heading, if not each run's last point
) -> list[Line]:
    """A heading with the latest figures, over a plot."""
    margin, values = " " * (LABEL_WIDTH + 1), np.concatenate([each for _, each in points])
    if not np.isfinite(values).any():
        why = "none finished yet" if unit != "step" else ""
        return [[Span(margin * (width > 30) + text, palette.FAINT)] for text in (titles[-1], why)]
    lasts = [float(each[-1]) if len(each) else math.nan for _, each in points]
    styles = palette.SERIES if len(views) > 1 else [""]
    texts = [percent(v / 100) if y is PERCENT else table_number(v, 6) for v in figures or lasts]
    latest = zip(texts, styles, np.isnan(figures or lasts), strict=False)
    now = joined(" and ", (Span(text, f"bold {ink}") for text, ink, lacks in latest if not lacks))
    end = round_above(max(10, *(x.max(initial=0) for x, _ in points)))
    notes = [f"{unit}s 0–{axis_number(end)}"] * (height < X_AXIS_FROM)
    notes += ["⠄⠄ optimum"] * (level is not None and math.isfinite(level))
    headings = [
        spelled(line(indent, Span(title, palette.FAINT), " ", now, Span(note, palette.FAINT)))
        for note in ("".join(f"  {each}" for each in notes), "")
        for indent in (margin, "")
        for title in titles
    ]
    runs = zip(points, palette.SERIES, views, strict=False)
    changes = [each.changed_at for each in map(standing_of, views) if each and each.changed_at]
    lines = plot(
        [Series(*own, style, view.letter) for own, style, view in runs],
        width,
        height - 1,
        x=Axis(0, end),
        y=y or Axis.around(values, keep=[*lasts, level]),
        level=level,
        events=changes if unit == "step" else (),
        x_label=unit if height >= X_AXIS_FROM else None,
    )
    return [next((each for each in headings if width_of(each) <= width), headings[-1]), *lines]


def _column(standing: Standing | None, name: str) -> Points:
    points = [(point.step, getattr(point, name)) for point in standing.points] if standing else []
    x, y = np.array(points, float).reshape(-1, 2).T
    return x, y


def _by_episode(views: Sequence[RunView]) -> list[Drawer]:
    """Returns, then lengths. Where only the goal pays, all earn the same, so lengths come first."""
    count, view = max(view.snapshot.episodes.count for view in views), views[0]
    # An episode's return is a plain sum, so only an undiscounted optimum belongs beside it.
    solutions = [each.exact.solution for each in views]
    optima = {each.start_value if each and each.gamma == 1 else None for each in solutions}
    optimum = optima.pop() if len(optima) == 1 else None
    earned = view.words.return_
    if any(each.snapshot.settings.gamma < 1 for each in views):
        earned = "total cost" if view.world.costs else "total reward"

    found: list[tuple[bool, Drawer]] = []
    is_long = all(each.snapshot.episodes.count >= AVERAGED_EPISODES for each in views)
    for measure, name, level in (RETURN, earned, optimum), (STEPS, "steps", None):
        sign = view.world.convert(1.0) if measure == RETURN else 1.0
        points, means = [], []
        for episodes in (each.snapshot.episodes for each in views):
            sizes, latest = episodes.sizes, episodes.latest[-AVERAGED_EPISODES:, measure]
            reach = int(round_above(max(10, count)) / SMOOTHED_OVER / sizes.max(initial=1))
            values = _smoothed(sign * episodes.curve[:, measure], sizes.astype(float), reach)
            points.append((sizes.cumsum() - (sizes - 1) / 2, values))
            means.append(sign * float(latest.mean()) if len(latest) else math.nan)
        titles = [f"{name}, mean of last {AVERAGED_EPISODES}"] * is_long + [f"mean {name}"]
        draw = partial(_plotted, views, titles, "episode", points, figures=means)
        is_flat = all(len(y) and np.ptp(y) < 1e-9 for _, y in points)
        found.append((is_flat, partial(draw, level=level and sign * level)))
    curves = [each.snapshot.episodes.curve for each in views]
    are_alike = count and all((abs(each[:, RETURN]) == each[:, STEPS]).all() for each in curves)
    return [draw for _, draw in sorted(found, key=lambda each: each[0])][: 1 if are_alike else 2]


def _first_mistakes(views: Sequence[RunView], standings: Sequence[Standing | None]) -> list[Drawer]:
    """The share of episodes that begin with the one wrong move, in a world that has one."""
    firsts = {standing.target.first_mistake for standing in standings if standing}
    if len(firsts) != 1 or not (first := firsts.pop()):
        return []
    points = []
    for standing in standings:
        begun, mistakes = _column(standing, "begun")[1], _column(standing, "mistakes")[1]
        window = max(FEWEST_EPISODES, 2 * round_above(begun.max(initial=1)) / SMOOTHED_OVER)
        before = np.maximum(begun.searchsorted(begun - window, "right") - 1, 0)
        with np.errstate(invalid="ignore"):
            points.append((begun, 100 * (mistakes - mistakes[before]) / (begun - begun[before])))
    name = views[0].words.action(first[1])
    titles = f"% {name} from {views[0].world.state_name(first[0])}", f"% {name}"
    return [partial(_plotted, views, titles, "episode", points, y=PERCENT)]


def _smoothed(values: Floats, weights: Floats, reach: int) -> Floats:
    """The mean of each point and the `reach` before it."""
    if not (reach and len(values)):
        return values
    window = np.ones(reach + 1)
    with np.errstate(all="ignore"):
        return (np.convolve(values * weights, window) / np.convolve(weights, window))[: len(values)]
