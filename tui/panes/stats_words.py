"""What the Stats pane says of one run. Each sentence comes in a long form and shorter ones."""

import math

import numpy as np

from qtui.engine.convergence.standing import Standing, Verdict
from qtui.engine.speedup.boundaries import STRANDED
from qtui.tui import palette
from qtui.tui.explain.stage import is_known
from qtui.tui.numbers import counted, number
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, joined, line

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


def standing_of(view: RunView) -> Standing | None:
    """The latest verdict, unless a jump has left it far behind. A newer one is then on its way."""
    standing, step = view.exact.standing, view.snapshot.step
    if not standing or view.snapshot.before:
        return None
    judged = standing.points[-1].step
    is_near = abs(step - judged) <= max(NEAR_STEPS, min(step, judged) // 4)
    return standing if is_near or view.options.playing else None


def headline(view: RunView) -> Span:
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


def facts(view: RunView) -> list[Wordings]:
    """The most important first."""
    snapshot, standing = view.snapshot, standing_of(view)
    if not standing:
        found = [_optimum(view), [] if snapshot.before else _tried(view), _probes(view)]
    else:
        main = [_known(standing), _greedy(view, standing)]  # of two runs, returns compare best
        found = [*(main[::-1] if view.letter else main), _tried(view), _probes(view)]
    return [wordings for wordings in found if wordings]


def reasons(view: RunView) -> list[Wordings]:
    """Why it has not converged, or why qtui cannot tell."""
    standing, problem = standing_of(view), view.exact.problem
    if problem:
        return [_reason("No optimum", problem, "qtui solve says why")]
    if not view.can_be_solved:
        return [_reason("Unknown world", "there is no Q* to compare with", "no Q*")]
    if not view.is_judged:
        return [_reason("Large world", "it is solved only once a layer shows Q*", "not solved")]
    if not standing:
        return []
    if standing.verdict == Verdict.CONVERGED:
        return [[line(f"Every value is within {_rough(standing.target.tolerance)} of Q*.")]]
    return [
        [line(_strong(f"{each.title}: "), each.message), line(each.message), line(each.title)]
        for each in standing.reasons
    ]


def exploring(view: RunView) -> str:
    level = view.snapshot.level
    known = level is not None and is_known(level)
    return f"{view.snapshot.settings.exploration.symbol} {number(level or 0)}" if known else ""


def _reason(name: str, *texts: str) -> Wordings:
    return [line(_strong(f"{name}:"), f" {text}.") for text in texts]


def _known(standing: Standing) -> Wordings:
    if not standing.choices:
        return []
    count = _strong(f"{standing.known:,} of {counted(standing.choices, 'state')}")
    return [line("best move known in ", count), line("best move in ", count)]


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


def _tried(view: RunView) -> Wordings:
    pairs = view.world.reachable_pairs
    tried = np.count_nonzero(view.snapshot.visits[pairs])
    count = _strong(f"{tried:,} of {np.count_nonzero(pairs):,}")
    return [line("tried ", count, " state-action pairs"), line("tried ", count, " pairs")]


def _probes(view: RunView) -> Wordings:
    if (boundaries := view.snapshot.boundaries) is None:
        return []
    count = int(np.count_nonzero(boundaries == STRANDED))
    stranded = Span(f"stranded {count:,}", palette.ALERT if count else "")
    return [joined(", ", [f"probes {view.snapshot.probes:,}", stranded])]


def _strong(text: str) -> Span:
    return Span(text, palette.STRONG)


def _rough(value: float) -> str:
    """Rounded up to two digits."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return number(math.ceil(value / unit - 1e-9) * unit)
