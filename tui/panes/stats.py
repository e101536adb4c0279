"""The Stats pane answers "has it converged?": a verdict, the reason, and a curve over the run."""

import math
from collections.abc import Sequence
from functools import partial
from time import monotonic

import numpy as np

from qtui.engine.convergence.standing import Standing, Verdict
from qtui.engine.speedup.probes import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.axis import round_above
from qtui.tui.explain import planning
from qtui.tui.numbers import counted, number
from qtui.tui.panes.bars import run_name
from qtui.tui.panes.pane import MORE, Pane
from qtui.tui.panes.stats_curves import curves_of, draw_curve, standing_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, beside, line, paragraph

WORDS_WIDTH, PLOT_WIDTH = 57, 38  # the second is the least for each of several plots
LOW = 4  # rows, up to which the verdict moves into the title
TALL = 14  # rows, from which all is shown, as when the pane is maximised
REPLOT_SECONDS = 1.0  # while playing, since a plot takes many bytes

Wordings = list[Line]  # longest first
_strong, _good = partial(Span, style=palette.STRONG), partial(Span, style=palette.GOOD)

LOST = 100  # a return this many times the optimum would look like an overflow

# Each verdict's headline, and what it means, for when no reason stands out.
WRONG, INEXACT = "Some of its greedy moves are still wrong.", "Its values are not exact yet."
ALL_BEST = "Every greedy move is best."
VERDICTS = {
    Verdict.NOT_STARTED: (_strong("Ready to learn"), "No step yet. Some of its guesses are wrong."),
    Verdict.LEARNING: (_strong("Still learning"), WRONG),
    Verdict.SLOW: (_strong("Learning slowly"), WRONG),
    Verdict.STALLED: (_strong("Stalled"), WRONG),
    Verdict.DIVERGED: (Span("Diverged", palette.ALERT), ""),
    Verdict.OPTIMAL_FROM_START: (_good("Optimal on its route only"), f"Elsewhere, {WRONG.lower()}"),
    Verdict.OPTIMAL_EVERYWHERE: (_good("Optimal everywhere"), f"{ALL_BEST} {INEXACT}"),
    Verdict.CONVERGED: (_good("Converged"), "Every value is within {} of the true Q."),
}


class StatsPane(Pane):
    NAME, TITLE = "stats", "Stats"
    SIDE_BY_SIDE = "shared"
    _curves: Sequence[Line] = ()
    _drawn: tuple[object, object, float] = None, None, 0.0  # their size, what they show, and when

    def body(self, width: int, height: int) -> list[Line]:
        self.about, sides = [], self.view.sides
        if len(sides) > 1:  # each run's words stand under its grid, and the curves share their axes
            rows = max(2, min((height - 2) // 2, 6))
            left, right = (_words(view, width // 2 - 2, rows) for view in sides)
            words = beside(left, right, width // 2)
        elif height >= TALL:
            rows = min(8, height - 8)
            words = _words(self.view, width, rows, in_full=True)
        else:
            left_width, is_low = min(width, WORDS_WIDTH), height <= LOW
            words = _words(self.view, left_width - 1, height + is_low)
            hint = self.has_focus and self.options.crowded and self.options.interactive
            self.about = [words.pop(0) if is_low else "", MORE if hint else ""]
            return beside(words, self._cached_curves(width - left_width, height, 1), left_width)
        words += [[]] * (rows - len(words))
        most = 4 if height >= TALL else 2
        return words + self._cached_curves(width, height - len(words), most)

    def _cached_curves(self, width: int, height: int, most: int) -> list[Line]:
        episodes = [(view, view.snapshot.episodes) for view in self.view.sides]
        shown = [(v.exact, standing_of(v), e.count, e.curve[-1:].tobytes()) for v, e in episodes]
        size, was_shown, drawn_at = self._drawn
        is_resting = self.options.playing and monotonic() < drawn_at + REPLOT_SECONDS
        if (width, height) != size or (shown != was_shown and not is_resting):
            self._curves = self._draw_curves(width, height, most) if height > 0 < width else []
            self._drawn = (width, height), shown, monotonic()
        return list(self._curves)

    def _draw_curves(self, width: int, height: int, most: int) -> list[Line]:
        """One or two across, and one or two down."""
        sides = self.view.sides
        if not (curves := curves_of(sides)[:most]):
            return paragraph(width, Span("A curve will be here.", palette.FAINT))
        across = max(1, min(width // (PLOT_WIDTH + 4 * (len(sides) - 1)), len(curves), 2))
        down = 2 if len(curves) > across and height >= 10 else 1
        wide, tall = width // across, (height + 1) // down - 1
        columns: list[list[Line]] = [[], []]
        for index, curve in enumerate(curves[: across * down]):
            columns[index % across] += *draw_curve(curve, sides, wide - across, tall), []
        return beside(columns[0], columns[1], wide)[:height]


def _words(view: RunView, width: int, height: int, in_full: bool = False) -> list[Line]:
    """The verdict, the first reason or else all, and as many facts as fit."""
    headline, reasons = _verdict(view)
    lines = [line(run_name(view), headline)]
    for wordings in reasons[: None if in_full else 1]:
        lines += _wrapped(wordings, width, height - len(lines) - (1 if view.letter else 2))
    known = _facts(view, width, height - len(lines), in_full)
    stated = [(_wrapped(each, width, 1) or each[-1:])[0] for each in known]
    gap: list[Line] = [[]] if reasons and len(lines + stated) < height and not view.letter else []
    return [*lines, *gap, *stated][:height]


def _wrapped(wordings: Wordings, width: int, rows: int) -> list[Line]:
    """The longest wording that fits, or nothing."""
    blocks = (paragraph(width, each) for each in wordings)
    return next((block for block in blocks if len(block) <= rows), [])


def _verdict(view: RunView) -> tuple[Span, list[Wordings]]:
    """A headline; and why the run has not converged, or why qtui cannot tell."""
    snapshot, standing, problem = view.snapshot, standing_of(view), view.exact.problem
    unsolved = [[line(f"No optimum: {problem}."), line("No optimum: qtui solve says why.")]]
    if plan := snapshot.plan:
        return planning.headline(plan), unsolved if problem else [planning.progress(plan)]
    if snapshot.before:
        return _strong("Not learning yet"), []
    if problem:
        return _strong("No verdict"), unsolved
    if not view.is_judged:
        large = "So large a world is solved only once a layer needs it."
        unknown = "The world is unknown, so its true Q is unknown too."
        return _strong("No verdict"), [[line(large if view.snapshot.knows_world else unknown)]]
    if not standing:
        return Span("Working it out", palette.FAINT), []
    headline, meaning = VERDICTS[standing.verdict]
    if standing.verdict == Verdict.STALLED and standing.reasons[0].is_by_design:
        headline = _strong("Levelled off")
    meaning = meaning.format(number(round_above(standing.target.tolerance)))
    meaning = INEXACT if meaning == WRONG and not standing.choices else meaning
    is_optimal = standing.verdict == Verdict.OPTIMAL_EVERYWHERE  # "keep training" would puzzle
    kept = [each for each in standing.reasons if each.is_lasting or not is_optimal]
    reasons = [[line(each.message), line(each.title)] for each in kept]
    return headline, reasons or [[line(meaning)]]


def _facts(view: RunView, width: int, rows: int, in_full: bool) -> list[Wordings]:
    """The bars and then the return, which the bars give way to if there are too few rows."""
    if plan := view.snapshot.plan:
        return planning.facts(plan, view.exact.plan) if view.exact.plan else []
    standing, pairs, bars = standing_of(view), view.world.reachable_pairs, []
    if standing and standing.choices:
        noun = " states" if standing.choices > 1 else " state"
        bars.append(_bar("best move correct", standing.known, standing.choices, noun, width))
    if not view.snapshot.before:
        tried = int(np.count_nonzero(np.logical_and(view.snapshot.visits, pairs)))
        bars.append(_bar("moves tried", tried, int(np.count_nonzero(pairs)), "", width))
    earned = _earned(view, standing)
    found = [*bars[: max(0, rows - bool(earned))], earned]
    if (numbers := view.snapshot.boundaries) is not None and (in_full or view.snapshot.before):
        count = int(np.count_nonzero(numbers == STRANDED))
        stranded = Span(f", {counted(count, 'state')} stranded" * bool(count), palette.ALERT)
        found.append([line(counted(view.snapshot.probes, "probe"), stranded)])
    return [wordings for wordings in found if wordings]


def _bar(label: str, count: int, total: int, noun: str, width: int) -> Wordings:
    """The bars of a pane line up."""
    length = max(0, min(20, width - 38))
    full = length * count // max(1, total)
    bar = line(Span("━" * full, palette.GREEN), Span("─" * (length - full), palette.FAINT))
    start = line(Span(label.ljust(18), palette.FAINT), line(bar, " ") if length > 4 else "")
    return [line(start, f"{count:,} of {total:,}{each}") for each in (noun, "")]


def _earned(view: RunView, standing: Standing | None) -> Wordings:
    """The greedy policy's return beside the optimum. Both are exact, and both are discounted."""
    if not (solution := standing.target.solution if standing else view.exact.solution):
        return []
    words, value = view.words, standing.greedy.value if standing else math.nan
    starts = f"greedy moves {'cost' if view.world.costs else 'earn'} ", "greedy "
    own = [line(start, _strong(words.value(value)), ", ") for start in starts]
    if not standing or math.isnan(value):
        own = [[]]
    elif math.isinf(value):
        own = [line("greedy policy may never end, "), line("greedy loops, ")]
    elif standing.choices and np.ptp(view.snapshot.q[view.world.reachable_pairs]) == 0:
        own = [line("all moves still tie, ")]
    elif value < LOST * solution.start_value < 0:
        own = [line("greedy policy wanders, "), line("greedy wanders, ")]
    wordings = [line(each, "optimum ", _strong(words.value(solution.start_value))) for each in own]
    discounted = Span(" (discounted)" * (solution.gamma < 1), palette.FAINT)
    return [line(wordings[0], discounted), *wordings]
