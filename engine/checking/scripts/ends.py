"""The check `ends`: nothing is bootstrapped past a terminal state, and a time limit is none."""

from collections import Counter
from math import inf

from qtui.engine.checking.evidence import Check, Place
from qtui.engine.checking.scripts import blame
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, close, grouped, share
from qtui.engine.checking.scripts.updates import Key, Update
from qtui.engine.checking.scripts.watched import nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.tape import NUMBER, PARTS, SITE

WORTHLESS = 0.01  # of the largest reward: the small random values that some tables start with
Clocks = dict[Key, int]  # when each state first had a value


def check_ends(run: Run) -> None:
    updates = [update for update in run.updates if update.step.clock and update.is_readable]
    going_on = [update for update in updates if update.step.following]
    last = [update for update in updates if not update.step.following]
    cut = [update for update in going_on if not update.discount]
    is_inverted = share(u.discount for u in last) > MOST or all(map(_is_cut_by_flag, cut))
    if is_inverted and len(cut) > max(FEW, MOST * len(going_on)):
        return run.blame("terminal-test-inverted", cut, _test(run, cut[0]))
    learned: Clocks = {u.state: u.store.clock for u in reversed(run.updates) if u.store.after}
    _check_early_ends(run, updates, learned)
    return _check_last_updates(run, updates, learned)


def _check_early_ends(run: Run, updates: list[Update], learned: Clocks) -> None:
    """An update must take a next value unless its step has reached a terminal state."""
    for own in grouped((update.store.site, update) for update in updates).values():
        is_paid = share(close(update.reward, update.step.reward) for update in own) >= ALL
        goes_on = share(update.step.following for update in own) > MOST
        if is_paid and goes_on and len(own) > FEW**2 and not any(u.ahead for u in own):
            run.blame("no-bootstrap", own, target_site(run, own[0]))
    cut = [update for update in updates if not update.discount]
    losing = [update for update in cut if learned.get(update.step.went, inf) < update.store.clock]
    going_on = [update for update in updates if update.step.following]
    if sum(bool(update.step.following) for update in losing) > (1 - ALL) * len(going_on):
        run.doubt(Check.ENDS, "some updates take no next value, although their episodes go on")
    if stopped := [update for update in losing if update.step.truncated]:
        run.blame("no-bootstrap-on-truncation", stopped, _test(run, stopped[0]))


def _check_last_updates(run: Run, updates: list[Update], learned: Clocks) -> None:
    """An update that has reached a terminal state must add nothing for that state."""
    going_on = [update for update in updates if update.step.following]
    last = [update for update in updates if not update.step.following]
    least = WORTHLESS * max((abs(update.reward) for update in updates), default=0)
    least *= bool(run.updates[0].before)  # from a start at 0, any value was learned
    past = [u for u in last if abs(u.future) > least * (u.next_state not in run.tried)]
    # A state that play also passes through is worth something, even where it is not yet.
    passed = {*learned, *(u.state for u in going_on if u.step.went not in (None, u.state))}
    past += [u for u in last if u.discount and not u.future and u.next_state in passed]
    arrivals = Counter(update.next_state for update in past if update.step.terminated)
    ends = {state for state, count in arrivals.items() if count >= FEW and state not in run.tried}
    sure = (u for u in past if u.step.is_flagged or (u.next_state in ends and _is_unset(run, u)))
    if ended := [update for update in sure if update.step.terminated]:
        _check_past(run, ended)
    lengths = Counter(step.episode for step in run.steps)
    longest = max(lengths.values(), default=0)
    unsure = [u for u in past if not u.step.is_flagged and lengths[u.step.episode] < longest]
    if len(unsure) > run.watched.gaps + 1 or not (run.is_walk or run.sees_arrivals):
        run.doubt(Check.ENDS, "no call said where an episode ended, or was only cut off")
    # A terminal state that is worth 0 so far may be one that play has yet to pass through.
    shown = [u for u in last if u.step.terminated]
    is_telling = len(shown) >= FEW or any(not update.discount for update in shown)
    if run.watched.gaps and len(lengths) > 1 and not is_telling:
        run.doubt(Check.ENDS, "too few of the steps that were watched ended an episode")
    run.confirm(Check.ENDS)


def _is_unset(run: Run, update: Update) -> bool:
    """Whether the next state still has its starting values, and not a worth that was given it."""
    values = {cell.number for cell in update.cells}
    return len(values) > 1 or values == {run.updates[0].before}


def _is_cut_by_flag(update: Update) -> bool:
    """Whether the next value is multiplied by a 0 that the step returned, and not by a γ of 0."""
    factors = (node for term in update.ahead for top in term.factors for node in nodes_in(top, FEW))
    return any(not n[NUMBER] and update.step.site in tape.trail_of(n)[1:] for n in factors)


def _check_past(run: Run, wrong: list[Update]) -> None:
    if not run.is_sound or run.cannot_tell or run.is_broken(Check.NEXT_VALUE):
        return run.doubt(Check.ENDS, "the next value is not the right one to begin with")
    if not any(update.reward for update in run.updates):
        return run.doubt(Check.ENDS, "the terminal states hold values, in place of rewards")
    is_twice = all(close(update.ahead[0].number, update.step.reward) for update in wrong)
    term, place = wrong[0].ahead[0], run.watched.place
    site, hops = term.use[0], blame.assignments(run.watched, tape.trail_of(term.node))
    if hops and place(site) == place(wrong[0].store.site):  # the target has no line of its own
        site = hops[-1]
    cause = "terminal-reward-twice" if is_twice else "bootstrap-past-terminal"
    return run.blame(cause, wrong, site)


def target_site(run: Run, update: Update) -> int:
    """Of a target that is only the reward: the last line to hand that on, as `target = r` does."""
    term = update.rest[0]
    hops = blame.assignments(run.watched, tape.trail_of(term.node))
    sites, step = run.watched.sites, run.watched.sites[update.step.site or 0]
    origin = hops and sites[hops[-1]]
    is_own = origin and origin[:2] != step[:2] and origin.loop == sites[term.use[0]].loop
    return hops[-1] if is_own else term.use[0]


def _test(run: Run, update: Update) -> Place:
    """The line that takes the next value out of an update: by a factor, by a 0, or by a branch."""
    if update.ahead or not update.rest:
        return run.watched.place(update.ahead[0].use[0] if update.ahead else update.store.site)
    term = update.rest[-1]
    zeros = [node for node in nodes_in(term.source, FEW) if not node[NUMBER] and not node[PARTS]]
    hops = blame.assignments(run.watched, tape.trail_of(term.node))
    guards = 0, run.watched.sites[update.step.site or 0].guard
    branches = [site for site in hops[-1:] if run.watched.sites[site].guard not in guards]
    sites = [zeros[-1][SITE]] if zeros and term.source[tape.KIND] == tape.ADD else branches
    return run.watched.guard(next(iter(sites), term.use[0]))
