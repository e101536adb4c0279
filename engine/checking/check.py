"""Check a training log: read it, judge each row, and name the mistake behind the wrong ones."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np

from qtui.engine.checking.causes import find_causes, in_hindsight
from qtui.engine.checking.evidence import Evidence, Method
from qtui.engine.checking.findings import ActionSample
from qtui.engine.checking.fitting import ENOUGH
from qtui.engine.checking.inference import Given, infer
from qtui.engine.checking.log import Log
from qtui.engine.checking.log_world import placed_in, recorded_world, sketched_world
from qtui.engine.checking.mistakes import ONE_STEP_RULES
from qtui.engine.checking.reading import ONE_STEP, read_log
from qtui.engine.checking.replay import replayed
from qtui.engine.checking.terms import UNCHECKED, WRONG
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import PROBING_STARTS, Settings
from qtui.engine.options import options_of, parse_options
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.q_files import read_q
from qtui.engine.worlds.world import World

OPTIONS = "algo", "alpha", "alpha_decay", "gamma", "epsilon", "init"
REPLAY_GAMMA = 0.99  # where neither the user nor a world gives one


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
    preference = ActionSample(evidence, Method(), np.ones(len(log), bool)).preference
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
