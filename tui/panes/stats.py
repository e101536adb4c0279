"""The Stats pane: how learning is going, and how far it is from the exact answer."""

import math
from time import monotonic

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.speedup.boundaries import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, legend, plot
from qtui.tui.explain.stage import is_known
from qtui.tui.numbers import AVERAGED_EPISODES, number, percent
from qtui.tui.panes.pane import Pane
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, beside, joined, line, spelled

FACTS_WIDTH = 26
ON_POLICY = "on-policy: not aiming at", "Q* while it explores"
SMOOTHED_OVER = 25  # a plot is a moving mean over this part of the run
REPLOT_SECONDS = 1.0  # while playing; a plot is dear on a slow link


class StatsPane(Pane):
    NAME, TITLE = "stats", "Stats"
    SIDE_BY_SIDE = "shared"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.views = view.sides
        self._plots: list[Line] = []
        self._plotted: tuple[object, object] = None, None  # their size, and what they show
        self._plotted_at = 0.0

    def details(self) -> list[Part]:
        if len(self.views) == 1:
            return [*_returns(self.view), _optimum(self.view)]
        return [self._shared_optimum()]

    def body(self, width: int, height: int) -> list[Line]:
        if len(self.views) > 1:
            heads = [self._head(index) for index in range(len(self.views))]
            return heads + self._cached_plots(width, height - len(heads))
        facts = [spelled(fact, self.options.ascii_only) for fact in self._facts(height)]
        return beside(facts, self._cached_plots(width - FACTS_WIDTH, height), FACTS_WIDTH)

    def _shared_optimum(self) -> str:
        optima = {_optimum(view) for view in self.views}
        return optima.pop() if len(optima) == 1 else ""

    def _head(self, index: int) -> Line:
        """One side's name and returns."""
        view = self.views[index]
        returns = [*_returns(view), "" if self._shared_optimum() else _optimum(view)]
        return line(legend([self._curve(index, RETURN)]), ": ", joined(" · ", returns))

    def _facts(self, height: int) -> list[Line]:
        snapshot = self.view.snapshot
        settings, facts = snapshot.settings, []
        level = ""
        if snapshot.level is not None and is_known(snapshot.level):
            level = f"{settings.exploration.symbol} {number(snapshot.level)}"
        facts.append(joined(" · ", [level, f"explored {percent(snapshot.explored_share)}"]))
        learned = snapshot.recent[: -1 if self.view.shown.revealed else None]
        errors = [abs(step.updates[0].td_error) for step in learned if step.updates]
        if errors := [error for error in errors if not math.isnan(error)]:  # a log may hide some
            facts.append(line(f"recent |TD error| {number(sum(errors) / len(errors))}"))
        if snapshot.boundaries is not None:
            count = int(np.count_nonzero(snapshot.boundaries == STRANDED))
            stranded = Span(f"stranded {count:,}", palette.ALERT if count else "")
            probes = f"probes {snapshot.probes:,}"
            fits = len(probes) + len(stranded.text) + 3 < FACTS_WIDTH
            facts += [line(probes, " · ", stranded)] if fits else [line(probes), [stranded]]
        if settings.rule.on_policy and snapshot.level and len(facts) + len(ON_POLICY) <= height:
            facts += [[Span(text, palette.FAINT)] for text in ON_POLICY]
        return facts

    def _cached_plots(self, width: int, height: int) -> list[Line]:
        logs = (view.snapshot.episodes for view in self.views)
        shown = [(log.count, log.latest.tobytes()) for log in logs], self._best_mean_return()
        resting = self.options.playing and monotonic() < self._plotted_at + REPLOT_SECONDS
        if (width, height) != self._plotted[0] or (shown != self._plotted[1] and not resting):
            left, right = (self._plot(measure, width // 2, height) for measure in (RETURN, STEPS))
            self._plots = beside(left, right, width // 2)
            self._plotted, self._plotted_at = ((width, height), shown), monotonic()
        return self._plots

    def _best_mean_return(self) -> float | None:
        """The optimum, where it can be set against an undiscounted one."""
        solution = self.view.exact.solution
        return (
            self.view.world.convert(solution.start_value)
            if solution and solution.gamma == 1
            else None
        )

    def _plot(self, measure: int, width: int, height: int) -> list[Line]:
        name = self.view.words.return_ if measure == RETURN else "steps"
        heading = [Span(f"{'':7}{name} per episode", palette.FAINT)]
        curves = [self._curve(index, measure) for index in range(len(self.views))]
        last = max(view.snapshot.episodes.count for view in self.views)
        if not last:
            return [heading, [Span(f"{'':7}none finished yet", palette.FAINT)]]
        level = self._best_mean_return() if measure == RETURN else None
        x_label = "episode" if height >= 7 else None
        return [
            heading,
            *plot(
                curves,
                width - 1,
                height - 1,
                level=level,
                x_range=(1, max(10, last)),
                x_label=x_label,
            ),
        ]

    def _curve(self, index: int, measure: int) -> Series:
        view = self.views[index]
        episodes = view.snapshot.episodes
        values = _smoothed(episodes.curve[:, measure], len(episodes.curve) // SMOOTHED_OVER)
        values = view.world.convert(values) if measure == RETURN else values
        middles = episodes.sizes.cumsum() - (episodes.sizes - 1) / 2
        return Series(middles, values, palette.SERIES[index], view.label, view.letter)


def _returns(view: RunView) -> list[Part]:
    """What training has lately earned, and what the greedy policy would."""
    words, exact, greedy = view.words, view.exact, view.exact.greedy_return
    parts: list[Part] = []
    if len(latest := view.snapshot.episodes.latest[-AVERAGED_EPISODES:, RETURN]):
        parts.append(f"training {words.return_} {words.value(float(latest.mean()))}")
    if not exact.solution or greedy is None:
        return parts
    if exact.is_optimal:
        return [*parts, Span("greedy policy is optimal", palette.GOOD)]
    if math.isinf(greedy):
        return [*parts, "greedy policy loops"]
    return [*parts, f"greedy {words.return_} {words.value(greedy)}"]


def _optimum(view: RunView) -> str:
    if not (solution := view.exact.solution):
        return ""
    optimum = f"optimum {view.words.value(solution.start_value)}"
    return optimum if solution.gamma == 1 else f"{optimum}, discounted"


def _smoothed(values: Floats, reach: int) -> Floats:
    """The mean of each point and the `reach` before it."""
    if not reach:
        return values
    window = np.ones(reach + 1)
    with np.errstate(all="ignore"):
        return (np.convolve(values, window) / np.convolve(np.ones(len(values)), window))[
            : len(values)
        ]
