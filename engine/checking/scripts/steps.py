"""The steps that an environment took for a run, among all the calls that looked like steps."""

import re
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.watched import Site, Watched
from qtui.engine.logs.log import ZERO, Columns
from qtui.engine.watching import messages, spellings

ENDED = re.compile(r"(?i).*(done|term|end|over|finish|dead|stop).*|d")
CUT_OFF = re.compile(r"(?i).*(trunc|timeout|cut).*")


@dataclass(frozen=True, eq=False)
class Steps(Columns):
    """As the environment saw them. States and actions are codes; NaN is not known."""

    clock: Ints
    site: Ints
    environment: Ints
    observed: Floats  # before the step
    action: Floats
    reward: Floats
    next_observed: Floats
    terminated: Floats  # 1 or 0
    truncated: Bools
    trusted: Bools  # whether its flags tell a terminal state from a step limit
    tells_why: Bools  # whether they are two flags, so that a script can hardly miss it
    episode: Ints = ZERO  # equal for steps that surely follow one another


@dataclass(frozen=True, eq=False)
class _Results:
    """Which of a step's results is which."""

    _: KW_ONLY
    rank: int  # lower is more surely a step
    reward: int | None = None
    observation: int | None = None
    terminated: int | None = None
    truncated: int | None = None


def steps_of(run: Run) -> Steps | None:
    clocks = run.stores.clock
    for steps in _candidates(run.watched):
        earlier = run.all_clocks[: run.all_clocks.searchsorted(clocks[0])][-1:].tolist() or [0]
        later = run.all_clocks[run.all_clocks.searchsorted(clocks[-1], "right") :][:1].tolist()
        span = steps.clock.searchsorted([earlier[0], *later, np.inf][:2])
        if found := _belonging(run, steps.only(slice(*span))):
            return found
    return None


def _belonging(run: Run, steps: Steps) -> Steps | None:
    """Those from the lines, and in the episodes, that the run's updates follow."""
    clocks = run.stores.clock
    followed = np.unique(steps.clock.searchsorted(clocks)) - 1
    followed = followed[followed >= 0]
    if len(followed) < min(2, len(clocks)):
        return None
    sites, counts = np.unique(steps.site[followed], return_counts=True)
    steps = steps.only(np.flatnonzero(np.isin(steps.site, sites[counts >= 0.02 * counts.max()])))
    edges = np.append(steps.clock, np.iinfo(int).max)
    ours, anyones = (np.diff(each.searchsorted(edges)) > 0 for each in (clocks, run.all_clocks))
    others = anyones & ~ours
    steps = _in_episodes(run.watched, steps, np.roll(others, 1) | others)
    learned_from = np.bincount(steps.episode, ours) > 0
    kept = learned_from[steps.episode] & ~others
    if np.isnan(steps.terminated).all():  # with no flags, it may be evaluating from here on
        kept[np.flatnonzero(ours).max(initial=-1) + 1 :] = False
    return steps.only(np.flatnonzero(kept)) if kept.any() else None


def _in_episodes(watched: Watched, steps: Steps, broken: Bools) -> Steps:
    """Number the episodes, and carry each observation on to the next step."""
    resets = watched.rows(messages.RESETS, 3)
    same = np.isin(resets[:, 1], steps.environment)
    resets = resets[same] if same.any() else resets[:0]
    latest = resets[:, 0].searchsorted(steps.clock)
    was_reset = np.diff(latest, prepend=0) > 0
    ended = np.roll((steps.terminated == 1) | steps.truncated, 1)
    moved = np.diff(steps.environment, prepend=-1) != 0
    resets_regularly = was_reset.sum() > 1
    begins = was_reset | moved | broken | (ended & (not resets_regularly))
    start = np.where(was_reset, np.append(np.nan, resets[:, 2])[latest], np.nan)
    observed = np.where(begins, start, np.roll(steps.next_observed, 1))
    observed = np.where(np.isnan(steps.observed), observed, steps.observed)
    return replace(steps, observed=observed, episode=begins.cumsum() - 1)


@cache
def _candidates(watched: Watched) -> list[Steps]:
    """The surest first."""
    ranked: dict[int, list[Steps]] = {}
    for (kind, *stream), rows in watched.streams.items():
        if kind == messages.STEPS:
            number, given, _ = stream
            flags = watched.fact(messages.FLAGS, number)
            registered = bool(watched.fact(messages.WORLD, int(rows[0, 1])))
            results = _results(watched.sites[number], rows[:, 2 + given :], flags, registered)
            if results:
                steps = _steps(number, rows, given, results, registered)
                ranked.setdefault(results.rank, []).append(steps)
    return [_merged(ranked[rank]) for rank in sorted(ranked)]


def _results(site: Site, values: Floats, flags: list[bool], registered: bool) -> _Results | None:
    is_step, names = site.detail
    count = values.shape[1]
    if registered and count in (4, 5):
        # The old Gym's `info` is coded as whether it was cut off.
        return _Results(rank=0, observation=0, reward=1, terminated=2, truncated=3)
    names = names if len(names) == count else ("",) * count
    rewards = [i for i, name in enumerate(names) if spellings.REWARD.fullmatch(name)]
    if not rewards and is_step and count > 2 - (not names[0]):
        rewards = [1]
    if rewards and not (np.abs(values[:, rewards[0]]) < messages.LABEL).all():
        return None
    if not rewards:
        return _Results(rank=3, observation=0) if is_step and count == 1 else None
    binary = [i for i in range(count) if i != rewards[0] and np.isin(values[:, i], (0, 1)).all()]
    ends = [i for i in binary if flags[i : i + 1] == [True] or ENDED.fullmatch(names[i])]
    cut = [i for i in binary if CUT_OFF.fullmatch(names[i])] or (ends[1:] if count == 5 else [])
    ends = [i for i in ends if i not in cut]
    ends = [i for i in ends if ENDED.fullmatch(names[i])] or ends
    others = [i for i in range(count) if i not in (rewards[0], *ends, *cut)]
    return _Results(
        rank=2 if count == 1 else 0 if is_step else 1,
        reward=rewards[0],
        observation=others[0] if others else None,
        terminated=ends[0] if ends else None,
        truncated=cut[0] if cut else None,
    )


def _steps(site: int, rows: Floats, given: int, results: _Results, registered: bool) -> Steps:
    def column(index: int | None) -> Any:
        return np.nan if index is None else rows[:, 2 + given + index]

    terminated, truncated = column(results.terminated), column(results.truncated) == 1
    is_old_gym = registered and rows.shape[1] - given == 6
    if is_old_gym:  # its `done` is either end
        terminated = terminated * ~truncated
    return Steps(
        rows[:, 0].astype(int),
        np.full(len(rows), site),
        rows[:, 1].astype(int),
        rows[:, 2] if given == 2 else column(None),
        rows[:, 1 + given] if given else column(None),
        column(results.reward),
        column(results.observation),
        terminated,
        truncated,
        np.full(len(rows), registered or results.truncated is not None),
        np.full(len(rows), results.truncated is not None and not is_old_gym),
    )


def _merged(several: list[Steps]) -> Steps:
    columns = zip(*(vars(each).values() for each in several), strict=True)
    steps = Steps(*map(np.concatenate, columns))
    return steps.only(steps.clock.argsort())
