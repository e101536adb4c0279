"""Check a training log: the first wrong update, its cause, and why else it may not learn."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.checking import findings
from qtui.engine.checking.causes import Cause, find_causes, in_hindsight, terms_at
from qtui.engine.checking.evidence import Evidence, Method
from qtui.engine.checking.findings import Choices, Finding
from qtui.engine.checking.fitting import ENOUGH
from qtui.engine.checking.inference import Given, Judged, infer
from qtui.engine.checking.log import Log
from qtui.engine.checking.mistakes import ONE_STEP_RULES
from qtui.engine.checking.optimality import Optimality, optimality
from qtui.engine.checking.reading import ONE_STEP, read_log
from qtui.engine.checking.replay import replayed
from qtui.engine.checking.setting import mismatch, placed_in, recorded_world, sketched_world
from qtui.engine.checking.terms import CORRECT, EVALUATION, RIGHT, UNCHECKED, WRONG
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import PROBING_STARTS, Settings
from qtui.engine.options import options_of, parse_options
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.q_files import read_q
from qtui.engine.worlds.world import World

OPTIONS = "algo", "alpha", "alpha_decay", "gamma", "epsilon", "init"
REPLAY_GAMMA = 0.99  # where neither the user nor a world gives one


@dataclass(frozen=True, eq=False)
class Verdict:
    evidence: Evidence
    judged: Judged
    given: Given
    world: World | None  # the real one, if it is known
    causes: tuple[Cause, ...] = ()  # all that fit, the likeliest first
    replay: Settings | None = None  # set if the log had no values, and these made them

    @property
    def log(self) -> Log:
        return self.evidence.log

    @property
    def ok(self) -> bool:
        return self.first_wrong_row is None and not self.learned_nothing

    @cached_property
    def first_wrong_row(self) -> int | None:
        """Counting data rows from 1."""
        wrong = self.judged.status == WRONG
        return int(wrong.argmax()) + 1 if wrong.any() else None

    @property
    def cause(self) -> str | None:
        return self.causes[0].mistake.name if self.causes else None

    def count(self, status: int) -> int:
        return int(np.count_nonzero(self.judged.status == status))

    @cached_property
    def changes(self) -> int:
        """How many rows changed the table."""
        return int(self.evidence.changed(self.judged.reading.method.init).sum())

    @cached_property
    def forgets(self) -> bool:
        """Whether values keep going back to what they started at."""
        resets = self.evidence.history.drift_resets
        return bool(resets.sum() >= max(ENOUGH, 0.8 * len(resets), 0.1 * self.changes))

    @property
    def learned_nothing(self) -> bool:
        """A table that starts with each value at its target has nothing left to learn."""
        settled = self.log.q_after[~np.isnan(self.log.q_after)].any() and not self.count(WRONG)
        return self.forgets or not (self.changes or (settled and self.log.reward.any()))

    @cached_property
    def shown_world(self) -> World:
        return self.world or sketched_world(self.log)

    def tables(self, row: int) -> Floats:
        """[table, state, action] after so many rows, in rewards, NaN where not known."""
        tables = self.evidence.history.tables(row)
        tables = np.where(np.isnan(tables), self.judged.reading.method.init, tables)
        if len(tables) > 1:
            tables[0] = tables[1:].mean(axis=0)
        return tables

    @cached_property
    def findings(self) -> list[Finding]:
        evidence, method = self.evidence, self.judged.reading.method
        goals = self.world.goals if self.world and not self._mismatch else None
        with np.errstate(all="ignore"), catch_warnings(action="ignore"):
            training, epsilon = self.judged.status != EVALUATION, self.given.epsilon
            return [
                *self._forgetting(),
                *findings.behaviour(
                    evidence, method, training, epsilon, replayed=bool(self.replay)
                ),
                *findings.redrawn(evidence, method, self._drawn_again()),
                *findings.episodes(evidence, goals),
            ]

    @cached_property
    def optimality(self) -> Optimality | None:
        if self.world and not self._mismatch:
            with suppress(InputError):  # such as a cycle that pays, at γ = 1
                # A γ of 0, or of 1 that was only inferred, may be the very mistake.
                gamma = self.judged.reading.gamma or None
                if gamma == 1 and self.given.gamma != 1:
                    gamma = None
                return optimality(self.world, self.tables(len(self.log))[0], gamma)
        return None

    @cached_property
    def remarks(self) -> list[str]:
        """What the check could have missed, and why."""
        log, reading, found = self.log, self.judged.reading, list(self.log.remarks)
        inferred = self.given.gamma is None and not self.replay
        if inferred and reading.gamma == 0:
            found.append(
                "γ = 0 was inferred, so no value looks ahead. A max that starts at 0 "
                "(max-starts-at-zero), or a bootstrap from the wrong value, can look just the "
                "same. Give --gamma to tell."
            )
        if inferred and reading.gamma == 1:
            found.append(
                "γ = 1 was inferred. A discount that is dropped (gamma-dropped) looks just the "
                "same. Give --gamma to tell."
            )
        if log.costs and not self.world:
            found.append("Low values are the good ones here, so the numbers are read as costs.")
        if reading.method.any_policy:
            found.append(
                "The policy that the targets average over is not known, so each was only checked "
                "to lie between the worst and the best. Log ε in an epsilon column to do better."
            )
        if self.writes_elsewhere and not self.count(WRONG):
            found.append("Values also change outside their own rows; that was not checked.")
        return found + ([self._mismatch] if self._mismatch else [])

    @cached_property
    def _mismatch(self) -> str | None:
        return mismatch(self.log, self.world) if self.world else None

    @cached_property
    def writes_elsewhere(self) -> bool:
        """Whether the table moves in ways that rows do not account for, beyond a slip or two."""
        log, history = self.log, self.evidence.history
        blank = np.isnan(log.q_after[:-1]) & (self.judged.status[:-1] != EVALUATION)
        unseen = len(history.drift_rows) + int(self.evidence.writes_another.sum())
        unseen += 0 if log.setup else int(blank.sum())
        restarted = history.drift_resets.sum() >= ENOUGH
        return bool(restarted or unseen >= max(ENOUGH, 0.05 * self.changes))

    def _forgetting(self) -> Iterator[Finding]:
        if self.forgets:
            history = self.evidence.history
            row = int(history.drift_rows[history.drift_resets][0]) + 1
            message = (
                f"Values go back to where they started, first at row {row:,}. Make the table "
                "once, outside the loop over episodes, and store each update in it."
            )
            yield Finding("values-forgotten", message, row)

    def _drawn_again(self) -> Bools:
        """The rows that are right only for another next action than the one taken."""
        log, again = self.log, np.zeros(len(self.log), bool)
        for block in self.evidence.blocks() if self.judged.reading.method.redraws else ():
            terms, _ = terms_at(self.evidence, self.judged, block)
            again[terms.rows] = ~CORRECT.fits(terms) & ~log.last_of_episode[terms.rows]
            if (again := again & (self.judged.status == RIGHT)).any():
                break
        return again


def check(
    path: str | PathLike[str], world: World | str | PathLike[str] | None = None, **options: object
) -> Verdict:
    """Check a CSV or JSON Lines log. `options` say what was meant; the rest is inferred.

    They are `algo`, `alpha`, `alpha_decay`, `gamma`, `epsilon` and `init`.
    """
    meant = _parsed(options)
    world = world if isinstance(world, World | None) else load_world(world)
    log = read_log(Path(path))
    if meant.get("algo", "double-q") != "double-q" and log.tables > 1:
        raise InputError(f"{log.source}: its 'table' column is Double Q's. Drop --algo")
    if meant.get("algo") == "double-q" and log.tables == 1 and log.has_values:
        raise InputError(f"{log.source}: Double Q needs a 'table' column, of 1 or 2, in its log")
    with np.errstate(all="ignore"), catch_warnings(action="ignore"):
        log, world = (placed_in(log, world), world) if world else recorded_world(log) or (log, None)
        if not log.has_values:
            return _replay(log, world, meant)
        return _diagnosed(_judged(log, world, meant))


def _parsed(options: dict[str, object]) -> dict[str, Any]:
    meant = parse_options(Settings, options)
    for name in meant.keys() - set(OPTIONS):
        raise InputError(f"{options_of(Settings)[name].flag} plays no part in checking a log")
    if meant.get("algo", "q") not in ONE_STEP_RULES:
        raise InputError(f"--algo {meant['algo']}: {ONE_STEP}")
    if meant.get("alpha_decay") and "alpha" in meant:
        raise InputError("--alpha would be ignored: --alpha-decay makes α 1/n^ω")
    return meant


def _given(log: Log, world: World | None, meant: dict[str, Any]) -> Given:
    init = meant.get("init")
    if init in PROBING_STARTS:
        init = np.nan  # they vary from seed to seed
    elif isinstance(init, str):
        if not world or (init == "world" and world.initial_q is None):
            raise InputError(f"--init {init} needs a --world, to say which value is whose")
        init = world.initial_q if init == "world" else read_q(Path(init), world)
    return replace(Given(**meant), init=0.0 - init if log.costs and init is not None else init)


def _judged(log: Log, world: World | None, meant: dict[str, Any]) -> Verdict:
    """A log may not say whether it holds rewards or costs, and so may need reading both ways."""

    def verdict_on(evidence: Evidence) -> Verdict:
        given = _given(evidence.log, world, meant)
        return Verdict(evidence, infer(evidence, given), given, world)

    lenient = not meant.keys() & {"algo", "init"}
    evidence = Evidence(log, world.available if world else None, lenient)
    if world or log.setup or log.costs or (paid := (log.reward > 0).mean()) < 0.1:
        return verdict_on(evidence)
    preference = Choices(evidence, Method(), np.ones(len(log), bool)).preference
    if preference < 0 and paid > 0.5:
        del evidence
        return verdict_on(Evidence(log.as_costs(), None, lenient))
    verdict = verdict_on(evidence)
    if preference > 0:
        return verdict
    return min(verdict, verdict_on(Evidence(log.as_costs(), None, lenient)), key=_doubts)


def _doubts(verdict: Verdict) -> tuple[int, ...]:
    method = verdict.judged.reading.method
    return verdict.count(WRONG), method.redraws or method.any_policy, verdict.count(UNCHECKED)


def _diagnosed(verdict: Verdict) -> Verdict:
    """With its causes. A log that hides part of the learning is refused, not accused."""
    evidence, judged, log = verdict.evidence, verdict.judged, verdict.log
    if not verdict.count(WRONG):
        return verdict
    if log.gap:
        raise InputError(f"{log.source}: {log.gap}, and updates can be checked only in a whole log")
    if verdict.forgets:  # its rows read values that had gone back unseen
        judged.status[judged.status == WRONG] = UNCHECKED
        return verdict
    causes = find_causes(evidence, verdict.given, judged)
    if verdict.writes_elsewhere:
        causes = [cause for cause in causes if cause.is_consistent and cause.explained >= ENOUGH]
        if not causes and not verdict.given.algo:
            row = min([*evidence.history.drift_rows[:1], *log.written["row"][:1], len(log) - 1])
            raise InputError(
                f"{log.source}: values change outside their own rows (see row {row + 1:,}), as "
                f"with n-step returns, traces or planning, and {ONE_STEP}. "
                "If yours is one of those, give --algo"
            )
    if causes and (more := in_hindsight(evidence, judged, causes[0])).any():
        judged.status[more] = WRONG
        causes = find_causes(evidence, verdict.given, judged) or causes
    return replace(verdict, causes=tuple(causes))


def _replay(log: Log, world: World | None, meant: dict[str, Any]) -> Verdict:
    given, usual = _given(log, world, meant), world.defaults if world else {"gamma": REPLAY_GAMMA}
    numbers = {name: usual[name] for name in ("alpha", "gamma", "epsilon") if name in usual}
    settings = Settings(**parse_options(Settings, numbers) | meant)
    init = 0.0 if given.init is None else given.init
    if np.isnan(init).any():
        raise InputError(f"--init {settings.init}: a log with no values needs a number or a file")
    stage = world or sketched_world(log)
    if world and (row := np.flatnonzero(~world.available[log.state, log.action])).size:
        raise InputError(
            f"{log.source}: {world.name} does not offer the action of row {row[0] + 1}"
        )
    log = replayed(log, stage, settings, np.broadcast_to(init, log.shape))
    evidence = Evidence(log, stage.available, lenient=False)
    used = {name: getattr(settings, name) for name in OPTIONS}
    judged = infer(evidence, replace(Given(**used), init=init))
    judged.status[:] = UNCHECKED
    return Verdict(evidence, judged, given, world, replay=settings)
