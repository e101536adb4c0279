"""What the Stats pane says of one run. Each sentence comes in a long form and shorter ones."""

import math
from functools import partial

import numpy as np

from qtui.engine.convergence.standing import Standing, Verdict
from qtui.engine.speedup.probes import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.axis import round_above
from qtui.tui.explain import planning
from qtui.tui.numbers import counted, number
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

Wordings = list[Line]  # longest first
_strong, _good = partial(Span, style=palette.STRONG), partial(Span, style=palette.GOOD)

NEAR_STEPS = 100
LOST = 100  # a return this many times the optimum would look like an overflow

# Each verdict's headline, and what it means, for when no reason stands out.
NOT_YET, INEXACT = "Some of its greedy moves are still wrong.", "Its values are not exact yet."
VERDICTS = {
    Verdict.NOT_STARTED: (_strong("Ready to learn"), "No step yet. Some of its guesses are wrong."),
    Verdict.LEARNING: (_strong("Still learning"), NOT_YET),
    Verdict.SLOW: (_strong("Learning slowly"), NOT_YET),
    Verdict.STALLED: (_strong("Stalled"), NOT_YET),
    Verdict.DIVERGED: (Span("Diverged", palette.ALERT), ""),
    Verdict.OPTIMAL_FROM_START: (
        _good("Optimal on its route only"),
        f"Elsewhere, {NOT_YET.lower()}",
    ),
    Verdict.OPTIMAL_EVERYWHERE: (
        _good("Optimal everywhere"),
        f"Every greedy move is best. {INEXACT}",
    ),
    Verdict.CONVERGED: (_good("Converged"), "Every value is within {} of Q*."),
}


def standing_of(view: RunView) -> Standing | None:
    """The latest verdict, unless a jump has left it far behind. A newer one is then on its way."""
    standing, step = view.exact.standing, view.snapshot.step
    if not standing or view.snapshot.before:
        return None
    judged = standing.points[-1].step
    is_near = abs(step - judged) <= max(NEAR_STEPS, min(step, judged) // 4)
    return standing if is_near or view.options.playing else None


def verdict_of(view: RunView) -> tuple[Span, list[Wordings]]:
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
        large = "So large a world is solved only once a layer shows Q*."
        unknown = "The world is unknown, so there is no Q* to compare with."
        return _strong("No verdict"), [[line(large if view.can_be_solved else unknown)]]
    if not standing:
        return Span("Working it out", palette.FAINT), []
    headline, meaning = VERDICTS[standing.verdict]
    if standing.verdict == Verdict.STALLED and standing.reasons[0].is_by_design:
        headline = _strong("Levelled off")
    meaning = meaning.format(number(round_above(standing.target.tolerance)))
    meaning = INEXACT if meaning == NOT_YET and not standing.choices else meaning
    is_optimal = standing.verdict == Verdict.OPTIMAL_EVERYWHERE  # "keep training" would puzzle
    kept = [each for each in standing.reasons if each.is_lasting or not is_optimal]
    reasons = [[line(each.message), line(each.title)] for each in kept]
    return headline, reasons or [[line(meaning)]]


def facts(view: RunView, width: int, rows: int, in_full: bool) -> list[Wordings]:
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
    return [
        line(wordings[0], Span(" (discounted)" * (solution.gamma < 1), palette.FAINT)),
        *wordings,
    ]
