"""Judge planning code, and compare its values with the exact answer where its world is known."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import nan

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.evidence import Check, Result, Script, Worked
from qtui.engine.checking.rules import RULES
from qtui.engine.checking.run import RIGHT, JudgedRun, Loop, Working
from qtui.engine.checking.scripts import blame, storage
from qtui.engine.checking.scripts.forms import cells_in, value_of
from qtui.engine.checking.scripts.planning.backups import SETTLED, Backup, Plan, sums_of
from qtui.engine.checking.scripts.planning.sums import check_choices, check_sums
from qtui.engine.checking.scripts.planning.sweeps import check_sweeps
from qtui.engine.checking.scripts.shares import MOST
from qtui.engine.checking.scripts.transcript import name_of, numbered, setup_of
from qtui.engine.checking.scripts.watched import Path
from qtui.engine.checking.scripts.worked import worked
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.logs.log import Log, Updates
from qtui.engine.logs.world import with_world
from qtui.engine.planning.solver import solve
from qtui.engine.watching.tape import NUMBER, SITE
from qtui.engine.worlds.world import World


def judge_plan(plan: Plan, world: World | None) -> Verdict:
    backups, watched, log, rule = plan.backups, plan.watched, _log(plan), _rule(plan)
    check_sums(plan)
    check_choices(plan)
    storage.check_container(plan, backups, {b: value_of(b.form) for b in backups})
    check_sweeps(plan)
    with suppress(InputError):
        if met := with_world(log, world)[1]:
            _check_terminals(plan, met)
            is_settled = plan.outcomes[Check.ENDS].result is Result.CONFIRMED and not plan.faults
            if is_settled and plan.gamma and rule != "policy-evaluation":
                _compare(plan, met, solve(met, plan.gamma).values, is_given=world is not None)
    for check in {Check.REWARD, Check.NEXT_STATE} - plan.outcomes.keys():
        plan.doubt(check, "the model is the script's own word. Give --world to compare its values")

    status = np.full(len(backups), RIGHT)
    differences = plan.differences(backups, status)
    right = np.where(status == RIGHT, log.updates.after, [backup.right for backup in backups])
    working = Working(np.nan_to_num(log.updates.before), right, alpha=np.ones(len(right)))
    loop, sums = Loop(RULES[rule], gamma=plan.gamma), _action_values(backups)
    run = JudgedRun(log, loop, working, status, plan.given, knows_steps=False, sums=sums)
    lines = tuple(dict.fromkeys(watched.place(backup.store.site) for backup in backups))
    name = blame.table_name(watched, backups[0].store.site)
    with suppress(InputError):
        run = run.in_world(world)
    script = Script(watched.execution, name, lines, len(backups), worked=partial(_worked, plan))
    return Verdict(run, plan.outcomes, differences, plan.cannot_tell, script=script)


def _rule(plan: Plan) -> str:
    picks = sum(bool(term.options) for backup in plan.backups for term in backup.form)
    if picks > MOST * len(plan.backups):
        return "value-iteration"
    improves = any(backup is not plan.backups[-1] for backup, _, _ in plan.improvements)
    return "policy-iteration" if improves else "policy-evaluation"


def _log(plan: Plan) -> Log:
    """A backup is a step, and a sweep is an episode."""
    backups, states = plan.backups, numbered(plan.values)
    state = np.array([states[backup.store.path] for backup in backups])
    before, after = np.array([(b.before, b.store.after) for b in backups]).T
    sweep = np.array([backup.sweep for backup in backups])
    next_state = np.array([states.get(_leads_to(b), states[b.store.path]) for b in backups])
    return Log(
        *(sweep, state, 0 * state, 0.0 * state, next_state),
        source=str(plan.watched.execution.script),
        states=tuple(map(name_of, states)),
        actions=("value",),
        updates=Updates(np.arange(len(backups)), state, 0 * state, before, after),
        setup=setup_of(plan.watched, 1, backups[-1].store.clock),
        state_values=True,
        unit="backup",
    )


def _worked(plan: Plan, index: int) -> Worked:
    b = plan.backups[index]
    if b.shown:
        site, after = plan.forms.behind(b.shown)[SITE], b.shown[NUMBER]
        store = replace(b.store, site=site, after=after, node=plan.forms.behind(b.shown))
        b = Backup(store, plan.forms.of(b.shown), b.sweep, nan)
    return worked(plan.watched, plan.forms, b.store, b.before, "", next=cells_in(b.form))


def _compare(plan: Plan, world: World, exact: Floats, is_given: bool) -> None:
    """Only a given world can accuse: a script may change the rewards of one that it makes."""
    last = plan.backups[-len(exact) :]
    found = {backup: exact[world.find_state(name_of(backup.store.path))] for backup in last}
    limit = SETTLED * np.abs(exact).max() / max(1 - (plan.gamma or 1), SETTLED)
    wrong = [b for b, value in found.items() if abs(plan.values[b.store.path] - value) > limit]
    if not wrong:
        return plan.confirm(Check.REWARD, Check.NEXT_STATE, says=f"the values are {world.name}'s")
    wrong[0].right, says = found[wrong[0]], f"the values are not those of {world.name}"
    plan.blame(Check.NEXT_STATE, wrong if is_given else [], wrong[0].store.site, says)
    plan.doubt(Check.REWARD, says)
    return plan.doubt(Check.NEXT_STATE, says)


def _check_terminals(plan: Plan, world: World) -> None:
    """A terminal state that leads only to itself is harmless, unlike one that plays on."""
    states = {path: world.find_state(name_of(path)) for path in plan.values}
    terms = ((b, term) for b in plan.backups for form in sums_of(b.form) for term in form)
    reads = [(b, term) for b, term in terms if term.root and term.weight and term.number]
    plays_on = {b.store.path for b, cell in reads if cell.path != b.store.path}
    outcomes, size = world.outcomes, world.shape[0]
    moves = np.arange(size)[:, None, None] * size + outcomes["next_state"]
    can, ends = outcomes["probability"] > 0, outcomes["terminated"]
    endings = {divmod(move, size) for move in np.setdiff1d(moves[can & ends], moves[can & ~ends])}
    onward = ((backup, cell) for backup, cell in reads if cell.path in plays_on)
    past = {b: cell for b, cell in onward if (states[b.store.path], states[cell.path]) in endings}
    for cell in list(past.values())[:1]:
        plan.blame("bootstrap-past-terminal", list(past), cell.source[SITE])


def _action_values(backups: list[Backup]) -> Floats | None:
    """[backup, action], if each backup stored the best of the same number of sums."""
    sums = [list(map(value_of, backup.options)) for backup in backups]
    if len(set(map(len, sums))) > 1 or len(sums[0]) < 2:
        return None
    is_best = np.allclose(np.max(sums, axis=1), [backup.store.after for backup in backups])
    return np.array(sums) if is_best else None


def _leads_to(backup: Backup) -> Path:
    """A next state, to draw a map by: the likeliest one of another action in each sweep."""
    options = backup.options or [[term] for term in backup.form if term.root and term.weight]
    chances = Counter[Path]()
    for term in options[backup.sweep % len(options)] if options else ():
        chances[term.path] += round(100 * term.weight) * bool(term.root)
    (path, most), (_, second), *_ = [*chances.most_common(2), ((), 0), ((), 0)]
    return path if most > second else ()
