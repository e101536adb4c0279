"""Judge a run that learns from steps: find the family of its rule, and make the seven checks."""

from math import isnan

import numpy as np

from qtui.engine.checking.evidence import Check, Script, Worked
from qtui.engine.checking.rules import RULES
from qtui.engine.checking.run import RIGHT, UNCHECKED, JudgedRun
from qtui.engine.checking.scripts import blame, ends, moves, next_values, rewards, sums, traces
from qtui.engine.checking.scripts.choices import check_rows, phases_of
from qtui.engine.checking.scripts.returns import check_returns
from qtui.engine.checking.scripts.runs import LAST, Run, chains
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, close, share
from qtui.engine.checking.scripts.steps import find_steps
from qtui.engine.checking.scripts.storage import check_storage
from qtui.engine.checking.scripts.transcript import Transcript, name_of
from qtui.engine.checking.scripts.worked import worked
from qtui.engine.checking.verdict import Verdict
from qtui.engine.watching.tape import SITE
from qtui.engine.worlds.world import World

MISTAKEN_RULES = {  # by the rule that was meant, and the one that was found
    ("q", "sarsa"): "sarsa-target-in-q-learning",
    ("sarsa", "q"): "q-learning-target-in-sarsa",
    ("expected-sarsa", "q"): "q-learning-target-in-sarsa",
}


def judge_run(run: Run, world: World | None) -> Verdict | None:
    """None if nothing shows that the table holds values."""
    if len(run.tried) == 1 and not (run.action_axes or run.picks):
        return None
    check_storage(run)
    find_steps(run)
    bootstraps = any(update.ahead for update in run.updates)
    if not (_with_next_value(run) if bootstraps else _without_next_value(run)):
        return None
    rows = next_values.rows_before(run)
    next_values.check_direction(run, rows)
    if run.is_walk or run.rule in ("monte-carlo", "n-step-sarsa"):
        check_rows(run)
    _check_rule(run, rows)
    transcript, watched = Transcript(run), run.watched
    log, loop, writes = transcript.log(), transcript.loop(), [w for w, _ in transcript.writes]
    status = np.array([RIGHT if write.is_readable else UNCHECKED for write in writes])
    differences, working = run.differences(writes, status), transcript.working(log, loop)
    judged = JudgedRun(log, loop, working, status, run.given, knows_steps=transcript.knows_steps)

    def shown(index: int) -> Worked:
        u = writes[index]
        note = "" if u.next_state is None else f", from state {name_of(u.next_state)}"
        terms = {"reward": u.rest, "old": u.old, "next": u.ahead}
        return worked(watched, u.forms, u.store, u.before, note, **terms)

    sites = sorted({update.store.site for update in run.updates})
    name = " and ".join(dict.fromkeys(blame.table_name(watched, site) for site in sites))
    phases, findings = zip(*phases_of(run, transcript.steps, rows), strict=True)
    lines = tuple(dict.fromkeys(map(watched.place, sites)))
    script = Script(watched.execution, name, lines, len(run.updates), phases=phases, worked=shown)
    judged = judged.in_world(world) if judged.knows_steps else judged
    known = [finding for own in findings for finding in own]
    return Verdict(judged, run.outcomes, differences, run.cannot_tell, known=known, script=script)


def _with_next_value(run: Run) -> bool:
    is_picked = len(run.picks) > 1 or any(update.compares for update in run.updates)
    is_walk = chains(run.direct) > MOST
    stays = share(update.next_state == update.state for update in run.updates if update.ahead)
    is_nudged = share(len(u.old) == 2 and u.ahead and u.rest for u in run.updates) > MOST
    if not (is_picked or is_walk or run.sees_arrivals or is_nudged):
        return False
    if share(update.is_readable for update in run.updates) <= MOST:
        run.doubt(Check.SUM, sums.NO_RULE)
        only_adds_up = share(update.kept == 1 for update in run.updates) > MOST  # as preferences do
        return run.sees_arrivals or not only_adds_up
    is_n_step = not is_walk and stays < ALL and check_returns(run)
    if not is_n_step:
        moves.check_moves(run)
        rewards.check_left_out(run)
    else:
        moves.check_last_states(run)
    rows = next_values.rows_before(run)
    next_values.check_next_values(run, rows)
    next_values.check_direction(run, rows)
    sums.check_sums(run, looks_one_step=not is_n_step)
    ends.check_ends(run)
    if is_n_step:
        run.rule = "n-step-sarsa" if run.action_axes else "td"
        return True
    rewards.check_rewards(run)
    if any(len(update.spread) > 1 for update in run.updates) and run.is_sound:
        traces.check_traces(run, rows)
    elif run.rule == "q" and _plans_too(run):
        run.rule = "dyna-q"
    return True


def _plans_too(run: Run) -> bool:
    lines = {(update.store.site, update.store.turn[1]) for update in run.direct}
    others = sum((u.store.site, u.store.turn[1]) not in lines for u in run.updates)
    return bool(lines) and others > FEW


def _without_next_value(run: Run) -> bool:
    """A bandit, Monte Carlo, or a rule that has lost its next value."""
    direct, is_picked = run.direct, len(run.picks) > FEW
    is_paid = share(close(abs(update.reward), abs(update.step.reward)) for update in direct) >= ALL
    is_paid &= len(direct) > MOST * len(run.updates)
    is_walk = run.sees_arrivals and share(u.step.went == v.state for u, v in run.pairs) >= ALL
    is_average = share(0 < u.alpha <= 1 and close(u.kept, 1 - u.alpha, 1) for u in run.updates)
    has_one_state = len(run.tried) == 1 or len(run.updates[0].store.path) == 1
    is_bandit = is_picked and not run.sees_arrivals
    goes_on = share(step.following for step in run.steps) > MOST and len(run.tried) > 1
    has_ends = any(step.is_flagged or (is_walk and step.terminated) for step in run.steps)
    if is_paid and goes_on and has_ends and (is_picked or is_walk):
        moves.check_moves(run)
        run.blame("no-bootstrap", direct, ends.target_site(run, direct[-1]))
    elif len(run.tried) > 1 and not (is_paid and (is_walk or is_bandit)) and check_returns(run):
        run.rule = "monte-carlo"
        moves.check_old_cells(run)
    elif is_picked and (is_paid or (has_one_state and is_average > MOST)):
        _check_bandit(run)
    else:
        run.doubt(Check.SUM, "its targets could not be matched with the rewards of any steps")
        return is_picked and is_average > MOST
    sums.check_sums(run, looks_one_step=False)
    says = "this rule takes no next value"
    run.confirm(Check.NEXT_STATE, Check.NEXT_VALUE, Check.ENDS, says=says)
    return True


def _check_bandit(run: Run) -> None:
    run.rule, run.is_walk = "bandit", True
    run.lay_out(run.action_axes or LAST)
    rewards.check_rewards(run)
    if share(update.step.action == update.action for update in run.direct) >= ALL:
        run.confirm(Check.CELL)
    else:
        run.doubt(Check.CELL, "no call showed that each action updated is the one taken")
    for update in run.direct:  # each pull is an episode
        step = update.step
        step.state, step.action, step.went = update.state, update.action, None
        step.terminated, step.following = True, None
        step.reward = update.reward if isnan(step.reward) else step.reward


def _check_rule(run: Run, rows: next_values.AllRows) -> None:
    meant = run.given.algo
    if meant and meant != run.rule and not (run.faults or run.cannot_tell):
        ahead = [update for update in run.updates if update.discount] or run.updates
        ahead.sort(
            key=lambda u: not u.ahead or len({*rows[u].read.values(), u.ahead[0].number}) < 2
        )
        site = ahead[0].ahead[0].source[SITE] if ahead[0].ahead else ahead[0].store.site
        name = MISTAKEN_RULES.get((meant, run.rule), "other-rule")
        says = f"the rule is {RULES[run.rule].label}, not {RULES[meant].label}"
        run.blame(name, ahead, site, says * (name == "other-rule"))
        run.rule = meant
