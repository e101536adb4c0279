"""The curves of the Stats pane, drawn so that one more point changes few cells."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.convergence.standing import Standing
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.runs.snapshot import Episodes
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis, round_above
from qtui.tui.drawing.plot import LABEL_WIDTH, Series, axis_number, plot
from qtui.tui.numbers import AVERAGED_EPISODES, percent, table_number
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, joined, line, width_of

NEAR_STEPS = 100  # a verdict that is so few steps old still holds
SMOOTHED_OVER = 16  # a noisy curve is a moving mean over this part of its axis
FEWEST_EPISODES = 10  # that a share of episodes is taken over
X_AXIS_FROM = 6  # rows; in fewer, the heading says how far the axis goes
PERCENT = Axis(0, 100)

Points = tuple[Floats, Floats]
_faint = partial(Span, style=palette.FAINT)


class Curve(NamedTuple):
    titles: Sequence[str]  # longest first
    unit: str  # of the x axis
    points: Sequence[Points]  # for each run
    y: Axis | None = None
    level: float | None = None  # the optimum
    figures: Sequence[float] = ()  # for the heading, if not each run's last point


def standing_of(view: RunView) -> Standing | None:
    """The latest verdict, unless a jump has left it far behind. A newer one is then on its way."""
    standing, step = view.exact.standing, view.snapshot.step
    if not standing or view.snapshot.before:
        return None
    judged = standing.points[-1].step
    is_near = abs(step - judged) <= max(NEAR_STEPS, min(step, judged) // 4)
    return standing if is_near or view.options.playing else None


def curves_of(views: Sequence[RunView]) -> list[Curve]:
    """The most telling first."""
    if views[0].snapshot.plan:
        return [_changes(views)]
    by_episode = _by_episode(views) if any(view.snapshot.step for view in views) else []
    if not by_episode or not any(view.is_judged and not view.exact.problem for view in views):
        return by_episode
    standings = [standing_of(view) for view in views]
    distances = [_column(standing, "distance") for standing in standings]
    from_zero = Axis.over(np.concatenate([y for _, y in distances]), keep=[0])
    distance = Curve(["distance from true Q", "error in Q"], "step", distances, from_zero)
    known = [(x, 100 * y) for x, y in (_column(standing, "known") for standing in standings)]
    has_choices = any(standing and standing.choices for standing in standings)
    correct = [Curve(["best move correct"], "step", known, PERCENT)] * has_choices
    return [*_first_mistakes(views, standings), distance, by_episode[0], *correct, *by_episode[1:]]


def draw_curve(curve: Curve, views: Sequence[RunView], width: int, height: int) -> list[Line]:
    """A heading with the latest figures, over a plot."""
    titles, unit, points, y, level, figures = curve
    lasts = [float(each[-1]) if len(each) else math.nan for _, each in points]
    end = round_above(max(10, *(x.max(initial=0) for x, _ in points)))
    now = [
        Span(percent(v / 100) if y is PERCENT else table_number(v, 7), f"bold {style}")
        for v, style in zip(figures or lasts, palette.SERIES if views[1:] else [""], strict=False)
        if not math.isnan(v)
    ]
    standings = filter(None, map(standing_of, views))
    changes = [each.changed_at for each in standings if each.changed_at and unit == "step"]
    notes = f"  {unit}s 0–{axis_number(end)}" * (height < X_AXIS_FROM)
    notes += "  ⠄⠄ optimum" * (level is not None and math.isfinite(level))
    if not now:
        notes = "  none finished yet" * (unit != "step")
    all_notes = notes + "  ⠅ true Q changed" * bool(changes), notes, ""
    headings = [
        line(_faint(f"{indent}{title} "), joined(" and ", now), _faint(note))
        for note, indent, title in product(all_notes, (" " * (LABEL_WIDTH + 1), ""), titles)
    ]
    runs = zip(points, palette.SERIES, views, strict=False)
    series = [Series(*own, style, view.letter) for own, style, view in runs]
    y = y or Axis.around(np.concatenate([each for _, each in points]), keep=[*lasts, level])
    x, label = Axis(0, end), unit if height >= X_AXIS_FROM else None
    lines = plot(series, width, height - 1, x=x, y=y, level=level, events=changes, x_label=label)
    return [next((each for each in headings if width_of(each) <= width), headings[-1]), *lines]


def _column(standing: Standing | None, name: str) -> Points:
    points = [(point.step, getattr(point, name)) for point in standing.points] if standing else []
    x, y = np.array(points, float).reshape(-1, 2).T
    return x, y


def _changes(views: Sequence[RunView]) -> Curve:
    """The largest in each sweep of planning. On a log scale, γ makes it a straight line."""
    changes = [np.array(view.snapshot.plan.changes) for view in views if view.snapshot.plan]
    points = [(np.flatnonzero(y > 0).astype(float) + 1, y[y > 0]) for y in changes]
    powers = np.log10(np.concatenate([y[np.isfinite(y)] for _, y in points] + [[1.0]]))
    y = Axis(10 ** min(np.floor(powers.min()), -1), 10 ** np.ceil(powers.max()), log=True)
    lasts = [each[-1] if len(each) else math.nan for each in changes]
    return Curve(["largest change"], "sweep", points, y, figures=lasts)


def _by_episode(views: Sequence[RunView]) -> list[Curve]:
    """Returns, then lengths. Where only the goal pays, all earn the same, so lengths come first."""
    view, runs = views[0], [each.snapshot.episodes for each in views]
    earned = view.words.return_
    if any(each.snapshot.settings.gamma < 1 for each in views):
        earned = view.words.formula("total reward")
    returns = _episode_means(runs, RETURN, earned, sign=view.world.convert(1.0))
    # An episode's return is a plain sum, so only an undiscounted optimum belongs beside it.
    solutions = [each.exact.solution for each in views]
    optima = {view.world.convert(s.start_value) if s and s.gamma == 1 else None for s in solutions}
    curves = [returns._replace(level=optima.pop() if len(optima) == 1 else None)]
    is_length = ((abs(each.curve[:, RETURN]) == each.curve[:, STEPS]).all() for each in runs)
    if not (any(each.count for each in runs) and all(is_length)):
        curves.append(_episode_means(runs, STEPS, "steps"))
    return sorted(curves, key=lambda c: all(len(y) and np.ptp(y) < 1e-9 for _, y in c.points))


def _episode_means(runs: Sequence[Episodes], measure: int, name: str, sign: float = 1) -> Curve:
    counts, points, means = [episodes.count for episodes in runs], [], []
    for episodes in runs:
        sizes, latest = episodes.sizes, episodes.latest[-AVERAGED_EPISODES:, measure]
        reach = int(round_above(max(10, *counts)) / SMOOTHED_OVER / sizes.max(initial=1))
        values = _smoothed(sign * episodes.curve[:, measure], sizes.astype(float), reach)
        points.append((sizes.cumsum() - (sizes - 1) / 2, values))
        means.append(sign * float(latest.mean()) if len(latest) else math.nan)
    # The figure is not the curve's last point, so the title says what it is a mean of.
    span = f"last {AVERAGED_EPISODES}" if max(counts) > AVERAGED_EPISODES else "all"
    titles = f"smoothed {name} · mean of {span}:", f"{name} · mean of {span}:", f"mean {name}"
    return Curve(titles, "episode", points, figures=means)


def _first_mistakes(views: Sequence[RunView], standings: Sequence[Standing | None]) -> list[Curve]:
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
    return [Curve(titles, "episode", points, PERCENT)]


def _smoothed(values: Floats, weights: Floats, reach: int) -> Floats:
    """The mean of each point and the `reach` before it."""
    if not (reach and len(values)):
        return values
    window = np.ones(reach + 1)
    with np.errstate(all="ignore"):
        return (np.convolve(values * weights, window) / np.convolve(weights, window))[: len(values)]
