"""Check a training log: read it, and judge each of its runs."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from warnings import catch_warnings

import numpy as np

from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.inference import infer
from qtui.engine.checking.options import Given, parse_given
from qtui.engine.checking.relearning import relearn
from qtui.engine.checking.rules import RULES, Bootstrap, Reach
from qtui.engine.checking.run import UNCHECKED, JudgedRun, Loop, Working
from qtui.engine.checking.verdict import CANNOT_TELL, Verdict, of_runs
from qtui.engine.errors import InputError
from qtui.engine.logs.log import REBOUND, Log, Updates
from qtui.engine.logs.reading import read_log
from qtui.engine.logs.world import with_world
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.world import World

USE_DEBUG = "`qtui debug SCRIPT` reads the formula from the running code, and can tell."
PAID = 0.1  # of the steps: if fewer pay above 0, the numbers are no costs


def check(
    path: str | PathLike[str], world: World | str | PathLike[str] | None = None, **options: object
) -> Verdict:
    """Check a CSV or JSON Lines log. `options` say what was meant; the rest is inferred.

    They are `algo`, `alpha`, `alpha_decay`, `gamma`, `epsilon` and `init`. A log that cannot be
    judged raises InputError, as one that cannot be read does.
    """
    given = parse_given(options)
    world = world if isinstance(world, World | None) else load_world(world)
    verdict = judge_file(Path(path), world, given)
    if verdict.exit_status == CANNOT_TELL:
        raise InputError(f"{path}: cannot tell: {verdict.doubt}. {USE_DEBUG}")
    return verdict


def judge_file(path: Path, world: World | None, given: Given) -> Verdict:
    rule = RULES[given.algo or "q"]
    if rule.reach is Reach.SWEEP or rule.bootstrap is Bootstrap.NOTHING:
        raise InputError(f"--algo {rule.name}: only qtui debug can check that, in a script")
    with np.errstate(all="ignore"), catch_warnings(action="ignore"):
        first, *later = read_log(path)
        # A loop may let go of its table once it has learned, and then only evaluate.
        later = [log for log in later if not (_is_frozen(log) and Choices(log).greedy.all())]
        logs = [first, *later]
        return of_runs([_judged(*with_world(log, world), given) for log in logs])


def _is_frozen(log: Log) -> bool:
    """Whether the loop has let go of the table being recorded, and so that stands still."""
    return bool(log.setup and log.setup.rebound and not log.changed(0.0).any())


def _judged(log: Log, world: World | None, given: Given) -> Verdict:
    if log.hidden:
        return _unseen(log, world, given, log.hidden)
    if not log.has_values:
        return relearn(log, world, given)
    if _is_frozen(log) and log.reward.any():
        lost = f"by row {log.first_row:,} the loop had replaced the table being recorded"
        return _unseen(log, world, given, f"{lost}. {REBOUND}")
    if given.algo and (log.tables > 1) != (given.algo == "double-q"):
        if log.tables > 1:
            raise InputError(f"{log.source}: its 'table' column is Double Q's. Drop --algo")
        raise InputError(f"{log.source}: Double Q needs a 'table' column, of 1 or 2, in its log")
    if given.algo and log.state_values != (given.algo == "td"):
        raise InputError(f"{log.source}: --algo td goes with a 'v_after' column, and no other does")

    # A log may not say whether it holds rewards or costs. The agent's choices or the sums tell.
    paid = (log.reward > 0).mean()
    preference = 1 if world or log.setup or log.costs or paid < PAID else Choices(log).preference
    if preference < 0 and paid > 0.5:
        return infer(log.as_costs(), None, given)
    verdict = infer(log, world, given)
    if preference > 0 or not any(_assumptions(verdict)):
        return verdict
    as_costs = infer(log.as_costs(), None, given)
    return min(verdict, as_costs, key=_assumptions) if as_costs.fits else verdict


def _assumptions(verdict: Verdict) -> tuple[bool, int, int]:
    """What a verdict has to assume: a mistake, a finding, or something that it remarks on."""
    return not verdict.fits, len(verdict.known), len(verdict.remarks)


def _unseen(log: Log, world: World | None, given: Given, why: str) -> Verdict:
    updates = Updates(np.arange(len(log)), log.state, log.action)
    log = replace(log, updates=updates, seen=log.seen[:0], written=log.written[:0])
    loop, working = Loop(RULES[given.algo or "q"]), Working(updates.after, log.reward)
    run = JudgedRun(log, loop, working, np.full(len(log), UNCHECKED), given, world)
    return Verdict(run, cannot_tell=why)
