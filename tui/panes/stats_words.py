"""What the Stats pane says of one run. Each sentence comes in a long form and shorter ones."""

import math

import numpy as np

from qtui.engine.convergence.standing import Standing, Verdict
from qtui.engine.speedup.boundaries import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.axis import round_above
from qtui.tui.explain import planning
from qtui.tui.numbers import counted, number
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, line

Wordings = list[Line]  # longest first

NEAR_STEPS = 100
LOST = 100  # a return this many times the optimum would look like an overflow

HEADLINES = {
    Verdict.NOT_STARTED: Span("Ready to learn", palette.STRONG),
    Verdict.LEARNING: Span("Still learning", palette.STRONG),
    Verdict.SLOW: Span("Learning slowly", palette.STRONG),
    Verdict.STALLED: Span("Stalled", palette.STRONG),
    Verdict.DIVERGED: Span("Diverged", palette.ALERT),
    Verdict.OPTIMAL_FROM_START: Span("Optimal on its route only", palette.GOOD),
    Verdict.OPTIMAL_EVERYWHERE: Span("Optimal everywhere", palette.GOOD),
    Verdict.CONVERGED: Span("Converged", palette.GOOD),
}

# What a verdict means, for when no reason stands out.
NOT_YET, INEXACT = "Some of its greedy moves are still wrong.", "Its values are not exact yet."
MEANINGS = {
    Verdict.NOT_STARTED: "It has taken no step, so it has learned nothing yet.",
    Verdict.OPTIMAL_FROM_START: "Off its route, some greedy moves are still wrong.",
    Verdict.OPTIMAL_EVERYWHERE: f"Every greedy move is best. {INEXACT}",
}


def standing_of(view: RunView) -> Standing | None:
    """The latest verdict, unless a jump has left it far behind. A newer one is then on its way."""
    standing, step = view.exact.standing, view.snapshot.step
    if not standing or view.snapshot.before:
        return None
    judged = standing.points[-1].step
    is_near = abs(step - judged) <= max(NEAR_STEPS, min(step, judged) // 4)
    return standing if is_near or view.options.playing else None


def headline(view: RunView) -> Span:
    if plan := view.snapshot.plan:
        return planning.headline(plan)
    if view.snapshot.before:
        return Span("Not learning yet", palette.STRONG)
    if standing := standing_of(view):
        if standing.verdict == Verdict.STALLED and standing.reasons[0].is_by_design:
            return Span("Levelled off", palette.STRONG)
        return HEADLINES[standing.verdict]
    is_coming = view.is_judged and not view.exact.problem
    return (
        Span("Working it out", palette.FAINT) if is_coming else Span("No verdict", palette.STRONG)
    )


def facts(view: RunView, width: int, rows: int, in_full: bool) -> list[Wordings]:
    """The bars and then the return, which the bars give way to if there are too few rows."""
    if plan := view.snapshot.plan:
        return planning.facts(plan, view.exact.plan) if view.exact.plan else []
    standing, pairs, bars = standing_of(view), view.world.reachable_pairs, []
    if standing and standing.choices:
        bars.append(_bar("best move known", standing.known, standing.choices, " states", width))
    if not view.snapshot.before:
        tried = int(np.count_nonzero(np.logical_and(view.snapshot.visits, pairs)))
        bars.append(_bar("moves tried", tried, int(np.count_nonzero(pairs)), "", width))
    earned = _greedy(view, standing) if standing else _optimum(view)
    found = [*bars[: max(0, rows - bool(earned))], earned]
    found += [_probes(view)] * (in_full or bool(view.snapshot.before))
    return [wordings for wordings in found if wordings]


def reasons(view: RunView) -> list[Wordings]:
    """Why it has not converged, or why qtui cannot tell."""
    standing, problem = standing_of(view), view.exact.problem
    if view.snapshot.plan and not problem:
        return [planning.progress(view.snapshot.plan)]
    if problem:
        return [[line(f"No optimum: {problem}."), line("No optimum: qtui solve says why.")]]
    if not view.can_be_solved:
        return [[line("The world is unknown, so there is no Q* to compare with."), line("No Q*.")]]
    if not view.is_judged:
        return [
            [line("So large a world is solved only once a layer shows Q*."), line("Not solved.")]
        ]
    if not standing:
        return []
    if standing.verdict == Verdict.CONVERGED:
        tolerance = round_above(standing.target.tolerance)
        return [[line(f"Every value is within {number(tolerance)} of Q*.")]]
    why = [[line(each.message), line(each.title)] for each in standing.reasons]
    return why or [[line(MEANINGS.get(standing.verdict, NOT_YET if standing.choices else INEXACT))]]


def _bar(label: str, count: int, total: int, noun: str, width: int) -> Wordings:
    """The bars of a pane line up."""
    length = max(0, min(20, width - 37))
    full = length * count // max(1, total)
    bar = line(Span("━" * full, palette.GREEN), Span("─" * (length - full), palette.FAINT))
    start = line(Span(label.ljust(17), palette.FAINT), line(bar, " ") if length > 4 else "")
    return [line(start, f"{count:,} of {total:,}{each}") for each in (noun, "")]


def _greedy(view: RunView, standing: Standing) -> Wordings:
    """Both are exact, and both are discounted."""
    words, value, solution = view.words, standing.greedy.value, standing.target.solution
    best = line(", optimum ", _strong(words.value(solution.start_value)))
    if math.isinf(value):
        return [line("greedy policy may never end", best), line("greedy loops", best)]
    if math.isnan(value):
        return _optimum(view)
    if standing.choices and np.ptp(view.snapshot.q[view.world.reachable_pairs]) == 0:
        return [line("all moves still tie", best)]
    if value < LOST * solution.start_value < 0:
        return [line("greedy policy wanders", best), line("greedy wanders", best)]
    earned = line(_strong(words.value(value)), best)
    plain = line(f"greedy {words.return_} ", earned)
    discounted = [line(plain, Span(" (discounted)", palette.FAINT))] if solution.gamma < 1 else []
    return [*discounted, plain, line("greedy ", earned)]


def _optimum(view: RunView) -> Wordings:
    if not (solution := view.exact.solution):
        return []
    best = line("optimum ", _strong(view.words.value(solution.start_value)))
    return [line(best, Span(" (discounted)" * (solution.gamma < 1), palette.FAINT))]


def _probes(view: RunView) -> Wordings:
    if (boundaries := view.snapshot.boundaries) is None:
        return []
    count = int(np.count_nonzero(boundaries == STRANDED))
    stranded = Span(f", {counted(count, 'state')} stranded" * bool(count), palette.ALERT)
    return [line(counted(view.snapshot.probes, "probe"), stranded)]


def _strong(text: str) -> Span:
    return Span(text, palette.STRONG)
