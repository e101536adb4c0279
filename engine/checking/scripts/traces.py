"""Assess a run with eligibility traces. Each cell's trace is measured: its change, over αδ."""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.rules import RULES, Bootstrap, Reach, TextbookRule, latest_visits, traces
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.suspicions import (
    Assessment,
    Suspicion,
    known,
    measured_alpha,
    usual,
)
from qtui.engine.logs.log import Updates

NEVER_FADE = Mistake(
    "traces-never-fade",
    "the traces do not fade by γλ a step",
    "After each update, multiply all traces by gamma * lambda.",
)


def spread(experience: Experience, errors: Assessment) -> Assessment:
    """`errors` assesses each step's TD error. Here every cell that it moved becomes an update."""
    reading, log = experience.reading, experience.log
    updates, origin, is_own = _writes(experience)
    made = reading.rest + reading.weight * reading.next_value - reading.step * reading.subtracted
    error = (made / np.where(reading.step == 0, 1, reading.step))[origin]
    scale = np.abs(updates.before) + np.abs(updates.after)
    moved = (updates.after - updates.before) / np.where(np.abs(error) > 1e-4 * scale, error, np.nan)

    visit = latest_visits(log, updates.row, updates.state, updates.action)
    earlier = latest_visits(log, visit - 1, updates.state, updates.action)
    current = (visit >= 0) & (log.episode[visit] == log.episode[updates.row])
    once = current & ((earlier < 0) | (log.episode[earlier] != log.episode[visit]))
    first_ever = current & (earlier < 0)
    alpha = usual(moved[is_own & once]) or usual(moved[is_own & first_ever])
    alphas = _by_step(moved, is_own & once, origin, alpha)
    trace = moved / alphas
    just_left = updates.row - visit == 1
    fading = usual(trace[once & just_left]) or usual(trace[first_ever & just_left])
    gamma = errors.loop.gamma
    grows = bool(fading and gamma and fading > gamma + 1e-4)
    meant = gamma if grows else fading
    low, high = traces(log, updates.row, updates.state, updates.action, meant or 0.0)
    fits = (trace >= low * (1 - 1e-3)) & (trace <= high * (1 + 1e-3))
    expected = np.where(fits, trace, low)
    faint = np.isnan(moved) & (
        np.abs(updates.after - updates.before) <= 2e-4 * scale * high.clip(1)
    )

    working = errors.working.only(origin)
    working = replace(
        working,
        before=updates.before,
        baseline=errors.working.before[origin],
        alpha=np.where(np.isnan(alphas) & (working.target == working.before), 0.0, alphas),
        trace=expected,
        error=np.where(faint, 2e-4 * scale * high.clip(1), 0.0),
    )
    suspicions = [each._replace(where=each.where[origin]) for each in errors.suspicions]
    stale = ~current & (np.abs(trace) > 1e-6)
    flagged = experience.journey.flagged.any()
    if flagged and len(np.unique(log.episode[updates.row[stale]])) >= 3:
        suspicions.append(Suspicion(known("traces-not-cleared"), ~current | ~fits))
    if grows and share(current) > 0.5:
        suspicions.append(Suspicion(NEVER_FADE, current & ~fits))
    lambda_ = round(fading / gamma, 4) if fading and gamma and not grows else None
    rule = _with_traces(errors.loop.rule)
    loop = replace(errors.loop, rule=rule, alpha=alpha or measured_alpha(alphas), lambda_=lambda_)
    reason = errors.cannot_tell or "its traces are neither replacing nor accumulating ones"
    return Assessment(loop, working, updates, origin, suspicions, errors.remarks, [], reason)


def _writes(experience: Experience) -> tuple[Updates, Ints, Bools]:
    """Every change, and each step's own cell whether or not it changed."""
    run, cells, own = experience.run, experience.layout.cells, experience.log.updates
    stores, also = run.stores, run.also
    first = np.flatnonzero((stores.cell >= 0) & (stores.before != stores.after))
    origin = np.concatenate([first, stores.clock.searchsorted(also[:, 0])])
    cell = np.concatenate([stores.cell[first], also[:, 1].astype(int)])
    before = experience.sign * np.concatenate([stores.before[first], also[:, 2]])
    after = experience.sign * np.concatenate([stores.after[first], also[:, 3]])
    state, action = cells.state[cell], cells.action[cell]
    is_own = (state == own.state[origin]) & (action == own.action[origin])
    still = np.setdiff1d(np.arange(len(own)), origin[is_own])
    origin, is_own = np.append(origin, still), np.append(is_own, np.ones(len(still), bool))
    before = np.where(np.isnan(before), experience.init, before)
    updates = Updates(
        own.row[origin],
        np.append(state, own.state[still]),
        np.append(action, own.action[still]),
        np.append(before, own.before[still]),
        np.append(after, own.before[still]),
    )
    order = np.lexsort((~is_own, origin))
    return updates.only(order), origin[order], is_own[order]


def _by_step(moved: Floats, telling: Bools, origin: Ints, alpha: float | None) -> Floats:
    """α for each write. Where it varies, a step shows it if its own trace is 1."""
    if alpha is not None:
        return np.full(len(moved), alpha)
    shown = np.full(origin.max() + 1, np.nan)
    shown[origin[telling]] = moved[telling]
    return np.asarray(shown[origin])


def _with_traces(rule: TextbookRule) -> TextbookRule:
    if rule.bootstrap is Bootstrap.STATE:
        return replace(rule, label="TD(λ) for state values", reach=Reach.TRACE)
    return RULES["q-lambda" if rule.bootstrap is Bootstrap.BEST else "sarsa-lambda"]
