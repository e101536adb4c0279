"""Work out what a loop meant, from its earliest informative rows and whatever the user said.

The simplest reading that fits wins. A right formula is tried first, then each mistake, since a
loop that is wrong throughout shows its α and γ only through its mistake.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.evidence import Evidence, Method, Rows
from qtui.engine.checking.fitting import ENOUGH, USUAL_ALPHAS, Fit, Reading, Sample
from qtui.engine.checking.mistakes import INTEGER_TABLE, MISTAKES, NOT_STORED, WRONG_CELL, Mistake
from qtui.engine.checking.schedules import (
    UNKNOWN,
    Clocks,
    as_logged,
    by_some_visits,
    by_visits,
    constant,
)
from qtui.engine.checking.terms import CORRECT, EVALUATION, RIGHT, WRONG, judge
from qtui.engine.learning.agent import NONE

EARLIEST, STRETCHES, STRETCH = 300, 30, 10  # the sample: the first rows, and some of the rest
COUNTEREXAMPLES, ROUNDS = 100, 4
USUAL_EPSILONS = 0.1, 0.05, 0.2, 0.01, 0.02, 0.15, 0.25, *(tenths / 10 for tenths in range(3, 11))
PLENTY = 20  # values that start alike, after which the rest surely do


@dataclass(frozen=True, eq=False)
class Given:
    """What the user said was meant; None for what they left out."""

    algo: str | None = None
    alpha: float | None = None
    alpha_decay: float | None = None
    gamma: float | None = None
    epsilon: float | None = None
    init: Floats | float | None = None  # in rewards; NaN for values that vary and are not known


class Judged(NamedTuple):
    """Every row under one reading."""

    reading: Reading
    status: Ints
    alpha: Floats
    slack: Floats


def infer(evidence: Evidence, given: Given) -> Judged:
    """Rows that the fit gets wrong join the sample, in case they only show it to be too simple."""
    init = _first_guess(evidence, given)
    rows, clocks = _informative(evidence, init), Clocks(evidence, evidence.idle(init))

    def fitted(start: Method) -> Fit:
        return _best_fit(evidence, given, Rows(evidence, rows), clocks, start)

    sure = given.init is not None or len(_starting_values(evidence)) >= PLENTY
    fit = fitted(Method(init=init, firm=sure))
    if not sure and not np.isnan(init):
        fit = _with_start(evidence, fit, fitted)
    judged = judge_all(evidence, fit.reading)
    for _ in range(ROUNDS):
        new = np.setdiff1d(np.flatnonzero(judged.status == WRONG)[: 50 * COUNTEREXAMPLES], rows)
        if not len(new) or (fit.reading.formula is not CORRECT and not fit.wrong):
            break
        rows = np.union1d(rows, new[:: len(new) // COUNTEREXAMPLES + 1])
        earlier, fit = fit, fitted(fit.reading.method)
        if _summary(fit.reading) == _summary(earlier.reading) and fit.wrong:
            break
        judged = judge_all(evidence, fit.reading)
    return judged


def judge_all(evidence: Evidence, reading: Reading) -> Judged:
    count = len(evidence.log)
    status, alpha, slack = np.empty(count, np.int8), np.empty(count), np.empty(count, np.float32)
    for block in evidence.blocks():
        terms, doubt = reading.filled(*Rows(evidence, block).terms(reading.method))
        here = slice(block.start, block.stop)
        status[here], alpha[here], slack[here] = judge(terms, doubt)[0], terms.alpha, terms.slack
    # An episode with no writes is evaluation, unless it had nothing to write anyway.
    episode, idle = evidence.log.episode, evidence.idle(reading.method.init)
    unlike = idle & (status != RIGHT)
    unlike[-1] &= status[-1] == WRONG  # a recording may leave its last value out
    status[(np.bincount(episode, unlike) > 0)[episode]] = EVALUATION
    return Judged(reading, status, alpha, slack)  # type: ignore[arg-type]


def possible_mistakes(evidence: Evidence, algo: str) -> list[Mistake]:
    """Those of a rule that the log as a whole does not rule out."""
    log = evidence.log
    values = np.append(log.q_after, log.written["value"])
    whole = np.array_equal(values, values.round(), equal_nan=True)
    if log.setup and "int" not in log.setup.dtype:
        whole = whole and bool(evidence.changed(0.0).any())
    stored = len(log.written) or (~evidence.history.drift_resets).sum() >= ENOUGH
    ruled_out = {INTEGER_TABLE: not whole, NOT_STORED: stored, WRONG_CELL: not len(log.written)}
    possible = [m for m in MISTAKES if algo in m.rules and not ruled_out.get(m)]
    if log.prints_point and not log.setup:  # an integer table would more likely print 0 than 0.0
        possible.sort(key=lambda mistake: mistake is INTEGER_TABLE)
    return possible


def _summary(reading: Reading) -> tuple[object, ...]:
    method = reading.method
    return method.algo, method.epsilon, method.redraws, reading.schedule.text, reading.gamma


def _informative(evidence: Evidence, init: Floats | float) -> Ints:
    log = evidence.log
    telling: Bools = evidence.changed(init) | (log.reward != 0) | (np.abs(log.q_after) > 0)
    telling[:-1] |= telling[1:]  # the row before shows whether a value spreads
    rows = np.flatnonzero(telling & ~evidence.idle(init))
    if len(rows) <= EARLIEST + STRETCHES * STRETCH:
        return rows if len(rows) else np.zeros(1, int)
    # Spaced more closely at the start, where a falling α changes most.
    starts = EARLIEST + np.linspace(0, 1, STRETCHES) ** 2 * (len(rows) - EARLIEST - STRETCH)
    return rows[np.union1d(np.arange(EARLIEST), starts.astype(int)[:, None] + np.arange(STRETCH))]


def _starting_values(evidence: Evidence) -> Floats:
    """Those that the log shows, of states that the agent acted in."""
    shown = evidence.history.initial[:, evidence.log.acted_in]
    return np.asarray(shown[np.isfinite(shown)])


def _first_guess(evidence: Evidence, given: Given) -> Floats | float:
    if given.init is not None:
        return given.init
    shown = _starting_values(evidence)
    if not len(shown):
        return 0.0
    return float(shown[0]) if np.ptp(shown) == 0 else np.nan


def _with_start(evidence: Evidence, fit: Fit, fitted: Callable[[Method], Fit]) -> Fit:
    """Keep a guess at the values that were never shown only if the first rows bear it out."""
    if _bears_out(evidence, fit.reading):
        return fitted(replace(fit.reading.method, firm=True))
    blind = fitted(Method())
    if len(_starting_values(evidence)):
        return blind
    for init in _solved_starts(evidence, blind.reading):
        if _bears_out(evidence, (other := fitted(Method(init=init, firm=True))).reading):
            return other
    return blind


def _bears_out(evidence: Evidence, reading: Reading) -> bool:
    if not np.isnan(evidence.log.expected_value).all():
        return False  # a logged mean fits almost any values
    opening = Rows(evidence, range(min(len(evidence.log), 2000)))
    terms, doubt = reading.filled(*opening.terms(replace(reading.method, firm=False)))
    relying = doubt.guessed | (np.isnan(opening.ahead).any(axis=1) & ~terms.terminated)
    fits = reading.formula.fits(terms)
    if reading.method.any_policy:
        status, _ = judge(*reading.filled(*opening.terms(replace(reading.method, firm=True))))
        fits = status != WRONG
    fits = fits[relying & ~np.isnan(terms.found) & ~evidence.idle(reading.method.init)[terms.rows]]
    # A few exceptions are slips, if there are many rows or the guess is the usual 0.
    share = 0.75 if reading.method.init == 0 or len(fits) >= PLENTY else 1
    if not relying.any():
        return not evidence.more_actions
    return bool(fits.sum() >= 2 and fits.mean() >= share)


def _solved_starts(evidence: Evidence, reading: Reading) -> list[float]:
    """The first row reads nothing but the starting value, if all are the same."""
    log, alpha = evidence.log, reading.schedule.constant or 1.0
    after, reward, onward = log.q_after[0], log.reward[0], ~log.terminated[0] * (reading.gamma or 0)
    solved = (after - alpha * reward) / (1 - alpha + alpha * onward)
    guesses = (float(f"{solved:.3g}"), float(f"{after:.1g}"), float(np.round(after)))
    return [guess for guess in dict.fromkeys(guesses) if np.isfinite(guess) and guess != 0]


def _best_fit(evidence: Evidence, given: Given, rows: Rows, clocks: Clocks, start: Method) -> Fit:
    log = evidence.log
    schedule = None if np.isnan(log.alpha).all() else as_logged(log.alpha)
    if given.alpha_decay:
        schedule = by_visits(given.alpha_decay, clocks.visits)
    elif given.alpha:
        schedule = constant(given.alpha)
    sample = Sample(rows, clocks, schedule, given.gamma)
    plain = Method(init=start.init, firm=start.firm)
    fit = _search(evidence, given, sample, plain)
    if given.alpha_decay and clocks.may_pause and not _is_exact(fit):
        paused = Sample(rows, clocks, by_some_visits(given.alpha_decay, clocks), given.gamma)
        other = _search(evidence, given, paused, plain)
        fit = other if _is_exact(other) else _highest([fit, other])
    return _without_guesses(sample, fit, given, alpha_known=schedule is not None)


def _search(evidence: Evidence, given: Given, sample: Sample, plain: Method) -> Fit:
    log = evidence.log
    averaged = not np.isnan(log.expected_value).all()
    named = "double-q" if log.tables > 1 else given.algo or ("expected-sarsa" if averaged else None)
    algos = ["sarsa", "q"] if (log.next_action != NONE).any() else ["q", "sarsa"]
    methods = [replace(plain, algo=algo) for algo in ([named] if named else algos)]
    fits = [sample.steady(method, CORRECT) for method in methods]
    if named == "expected-sarsa" and not averaged:
        fits = [_expected_fit(evidence, given, sample, plain)]
    if (fit := _highest(fits)).wrong and not named:
        fits.append(_expected_fit(evidence, given, sample, plain))
        fit = fits[-1] if fits[-1].right >= fit.right + ENOUGH else fit
    if fit.wrong:
        fit = _highest([fit, *map(sample.decaying, fits[:2]), *_if_clean(sample, fits[2:])])
    if not fit.wrong:
        return fit

    may_average = named in (None, "expected-sarsa") and given.epsilon is None
    loosely = cache(lambda: _loose_fit(sample, methods, may_average))
    # A miss of a digit or two is what a rule close to the right one leaves, and no mistake.
    if sample.barely_misses(fit) and (loose := loosely()):
        return loose
    scant = fit.wrong < ENOUGH and given.gamma is None  # a mistake, with a free γ, fits by chance

    mistaken = [
        sample.steady(each.reading.method, formula)
        for each in fits[:2]
        for mistake in possible_mistakes(evidence, each.reading.method.algo)
        for formula in mistake.formulas
    ]
    if (fit := _highest([fit, *mistaken])).wrong >= ENOUGH:
        mistaken.sort(key=lambda f: sample.smoothest(f.reading.method, f.reading.formula)[1])
        fit = _highest([fit, *map(sample.decaying, mistaken[:3])])

    # Last come the rules that leave the next value a choice, and so could excuse much.
    if fit.wrong >= ENOUGH and named in (None, "sarsa"):
        redrawn = sample.decaying(
            sample.steady(replace(plain, algo="sarsa", redraws=True), CORRECT)
        )
        if redrawn.wrong <= fit.wrong / 20:
            return redrawn
    if scant and (loose := loosely()) and _borne_out(fit, loose) < PLENTY:
        return loose
    if fit.wrong >= 2 and (loose := loosely()) and not _only_slips(fit, loose, named):
        return loose
    return fit


def _loose_fit(sample: Sample, methods: list[Method], may_average: bool) -> Fit | None:
    """The tightest right reading that leaves Expected SARSA's ε, or the way α falls, unknown."""
    unknowns = [(method, False) for method in methods if sample.may_miscount]
    if may_average:
        any_policy = replace(methods[0], algo="expected-sarsa", epsilon=np.nan)
        unknowns = [(any_policy, True), *unknowns, (any_policy, False)]
    fits = (sample.possible(method, steady=steady) for method, steady in unknowns)
    return next(filter(None, fits), None)


def _only_slips(fit: Fit, loose: Fit, named: str | None) -> bool:
    """Whether a fit's wrong rows are too few, beside those that bear it out, to give it up."""
    if fit.reading.formula is not CORRECT:
        return False
    if fit.wrong >= (ENOUGH if named or not loose.reading.method.any_policy else 3 * ENOUGH):
        return False
    return _borne_out(fit, loose) >= PLENTY * fit.wrong


def _borne_out(fit: Fit, loose: Fit) -> int:
    """The rows that a fit gets right, and that a looser one only allows."""
    return int(((fit.status == RIGHT) & (loose.status != RIGHT)).sum())


def _is_exact(fit: Fit) -> bool:
    return not fit.wrong and fit.reading.formula is CORRECT and not fit.reading.method.any_policy


def _highest(fits: list[Fit]) -> Fit:
    return max(fits, key=lambda fit: fit.score)


def _if_clean(sample: Sample, fits: list[Fit]) -> list[Fit]:
    return [fit for fit in map(sample.decaying, fits) if not fit.wrong and fit.right >= PLENTY]


def _expected_fit(evidence: Evidence, given: Given, sample: Sample, plain: Method) -> Fit:
    """Expected SARSA over an ε-greedy policy."""
    epsilons: tuple[float | None, ...] = (given.epsilon,)
    if given.epsilon is None and np.isnan(evidence.log.epsilon).all():
        epsilons = USUAL_EPSILONS
    methods = [replace(plain, algo="expected-sarsa", epsilon=epsilon) for epsilon in epsilons]
    return sample.steady(min(methods, key=lambda m: sample.smoothest(m, CORRECT)[1]), CORRECT)


def _without_guesses(sample: Sample, fit: Fit, given: Given, alpha_known: bool) -> Fit:
    """A number that no row bears out is unknown."""
    reading = fit.reading

    def support(other: Reading) -> int:
        return int(((fit.status == RIGHT) & (sample.rate(other).status != RIGHT)).sum())

    if given.gamma is None and (gamma := reading.gamma) is not None:
        rows = support(replace(reading, gamma=(gamma + 0.5) % 1))
        if reading.formula is CORRECT and rows < (2 if fit.wrong else 1):
            reading = replace(reading, gamma=None)
    if (
        not alpha_known
        and (alpha := reading.schedule.constant)
        and not support(replace(fit.reading, schedule=constant(alpha / 2)))
    ):
        # A value that stays put when it should move is wrong at any α, so a usual one will do.
        stuck = reading.formula is not CORRECT
        usual = replace(constant(USUAL_ALPHAS[0]), text=UNKNOWN.text)
        reading = replace(reading, schedule=usual if stuck else UNKNOWN)
    return fit if reading is fit.reading else sample.rate(reading)
