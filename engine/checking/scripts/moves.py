"""The checks `cell` and `next_state`: an update is written where the agent was, and looks where
it went."""

from dataclasses import replace

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts import blame
from qtui.engine.checking.scripts.choices import rows_searched
from qtui.engine.checking.scripts.runs import Run, chains
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, OFTEN, grouped, is_function, share
from qtui.engine.checking.scripts.updates import NO_STEP, Step, Update
from qtui.engine.checking.scripts.watched import flat
from qtui.engine.watching import tape
from qtui.engine.watching.tape import SITE

MOST_AGENTS = 6  # that take turns with one table
Pairs = list[tuple[Update, Update]]


def check_moves(run: Run) -> None:
    check_old_cells(run)
    for check in (_check_states, _check_actions, _check_starts, _check_last_steps):
        if run.direct and not run.is_broken(Check.CELL):
            check(run)
    for step in run.steps:  # what no call showed, the updates do
        if update := step.update:
            later = step.following.update if step.following and run.is_walk else None
            step.went = step.went or (later.state if later else update.next_state)
            step.state = update.state if step.state is None else step.state
            step.action = update.action if step.action is None else step.action
    _check_replays(run)
    looking = [update for update in run.updates if update.next_state is not None]
    stays = all(update.next_state == update.state for update in looking)
    if stays and run.is_sound and run.action_axes and len(run.tried) > FEW:
        run.blame("max-over-wrong-state", looking, _passed_in(run, looking[0]) if looking else 0)
    for check_ in {Check.CELL, Check.NEXT_STATE} - run.outcomes.keys():
        run.doubt(check_, "the updates do not follow each other from state to state")


def check_last_states(run: Run) -> None:
    """An n-step target looks where the last of its steps went."""
    check_old_cells(run)
    looking = [update for update in run.updates if update.discount and update.step.went]
    astray = [update for update in looking if update.next_state != update.step.went]
    if len(astray) > MOST * len(looking):
        run.blame("wrong-next-state", astray, blame.next_cell(astray[0])[SITE])
    elif looking and len(astray) <= (1 - ALL) * len(looking):
        run.confirm(Check.NEXT_STATE)


def check_old_cells(run: Run) -> None:
    """The cell that is written, the one that is kept and the one that is subtracted are all one."""
    olds = ((u, term) for u in run.updates for term in u.old if term.root)
    others = {u: t for u, t in olds if run.cell(t.root, t.path) != (u.table, u.state, u.action)}
    if len(others) <= max(1, OFTEN * len(run.updates)):
        return
    came = {later: update.step.went or update.next_state for update, later in run.pairs}
    is_elsewhere = []
    for update, term in others.items():
        _, state, action = run.cell(term.root, term.path)
        is_taken = action == update.step.action or update.action == update.next_action
        is_taken &= action != update.action
        is_elsewhere.append(is_taken if state == update.state else state == came.get(update, state))
    first, term = next(iter(others.items()))
    if share(is_elsewhere) > MOST:
        run.blame("wrong-cell", list(others), first.store.site)
    else:
        run.blame("other-value-subtracted", list(others), term.source[SITE])


def _check_states(run: Run) -> None:
    read = [(update, later) for update, later in run.pairs if update.next_state is not None]
    astray = [update for update, later in read if update.next_state != later.state]
    looking = [update for update in run.direct if update.next_state is not None]
    misread = [u for u in looking if u.discount and u.step.went not in (None, u.next_state)]
    is_left = share(v.state == u.step.went for u, v in run.pairs) >= ALL
    if len(astray) <= (1 - ALL) * len(read) and (read or is_left):
        run.is_walk = True
        run.confirm(Check.CELL)
        _check_arrivals(run, misread)
        if len(run.tried) == 1 and not run.sees_arrivals:
            run.doubt(Check.NEXT_STATE, "every update is in one and the same state")
    elif share(update.next_state == update.state for update in looking) >= ALL and astray:
        _stays(run, astray, misread)
    elif len(astray) >= FEW and share(v.next_state == u.state for u, v in read if v.ahead) >= ALL:
        says = "the state that was left and the one that was reached have changed places"
        run.blame("wrong-cell", astray, _passed_in(run, astray[0]), says)
    elif stuck := _stuck(read):
        trails = stuck[-1].store.trails
        hops = [s for t in trails for s in blame.assignments(run.watched, t) if t.count(s) > 2]
        says = "the state is not moved on after a step, so each update is written to an old one"
        run.blame("wrong-cell", stuck, next(iter(hops), stuck[0].store.site), says)
    elif any(chains(run.direct, lag) > 1 - OFTEN for lag in range(2, MOST_AGENTS + 1)):
        run.confirm(Check.NEXT_STATE, says="each is the state of a later update")
        if run.sees_arrivals and len(misread) < OFTEN * len(looking):  # one agent, several steps on
            run.doubt(Check.SUM, "its targets are not the sums of the rewards of their steps")
    elif run.sees_arrivals and len(misread) < OFTEN * len(looking):
        _check_arrivals(run, misread)
    elif astray and (is_left or _is_garbled(read)):
        run.is_walk = True
        run.confirm(Check.CELL)
        run.blame("wrong-next-state", astray, blame.next_cell(astray[0])[SITE])


def _passed_in(run: Run, update: Update) -> int:
    cell = blame.next_cell(update)
    return blame.passed_in(run.watched, blame.keys(cell), cell[SITE])


def _check_arrivals(run: Run, misread: list[Update]) -> None:
    starts = {update.state for update in run.direct if update.step.state is None}
    across = [u for u in misread if not u.step.following and u.next_state in starts]
    if len(across) > max(1, MOST * len(misread)):
        cell = blame.next_cell(across[0])
        site = next((trail[1] for trail in blame.keys(cell)), cell[SITE])
        run.blame("bootstrap-across-reset", across, site)
    elif len(misread) > (1 - ALL) * len(run.direct):
        run.doubt(Check.NEXT_STATE, "some next values are not read where the step said it went")
    run.confirm(Check.NEXT_STATE)


def _stays(run: Run, astray: list[Update], misread: list[Update]) -> None:
    """Both halves of each update are in one state. Is that the one left, or the one reached?"""
    store, cell = astray[0].store, blame.next_cell(astray[0])
    searched = rows_searched(run, {update: update.store.clock for update in run.direct})
    chosen_in = share(update.state not in rows for update, rows in searched.items())
    if len(misread) < OFTEN * len(astray) if run.sees_arrivals else chosen_in > OFTEN:
        says = "the update is written to the state that was reached, not the one that was left"
        site = blame.parting(store.trails, blame.keys(cell), store.site)
        run.blame("wrong-cell", astray, site, says)
    else:
        run.is_walk = True
        run.confirm(Check.CELL)
        site = blame.parting(blame.keys(cell), store.trails, cell[SITE])
        run.blame("max-over-wrong-state", astray, site)


def _stuck(read: Pairs) -> list[Update]:
    """The updates after a move, if some part of the state never changes within an episode."""
    episodes = grouped((update.store.turn, update.store.path) for update, _ in read)
    if all(len(set(cells)) == len(cells) for cells in episodes.values()):
        return []  # a loop over one state's actions
    states = [(flat(u.state), flat(u.next_state), flat(v.state), v) for u, v in read]
    for i in range(min(len(state) for each in states for state in each[:3])):
        moved = [later for own, seen, _, later in states if seen[i] != own[i]]
        if len(moved) >= FEW and all(own[i] == then[i] for own, _, then, _ in states):
            return moved
    return []


def _is_garbled(read: Pairs) -> bool:
    """Whether the state that is read is made of parts of the one left and the one reached."""
    parts = [(flat(u.state) + flat(v.state), flat(u.next_state)) for u, v in read]
    sizes = {(len(known), len(seen)) for known, seen in parts}
    if len(sizes) > 1 or share(u.next_state != v.state for u, v in read) < OFTEN or len(read) < FEW:
        return False
    own, other = map(range, sizes.pop())
    return all(any(share(k[i] == s[j] for k, s in parts) >= ALL for i in own) for j in other)


def _check_actions(run: Run) -> None:
    pairs, taken = run.pairs, [u for u in run.direct if u.step.action is not None]
    others = [update for update in taken if update.step.action != update.action]
    changed = [later for u, later in pairs if u.next_action not in (None, u.action)]
    if len(others) >= FEW and share(u.action == v.step.action for u, v in pairs) >= ALL:
        store = others[0].store
        read = blame.keys(blame.next_cell(others[0])) if others[0].ahead else ()
        says = "the update is written to the next action, not to the one that was taken"
        run.blame("wrong-cell", others, blame.parting(store.trails[-1:], read, store.site), says)
    elif len(changed) >= FEW and share(u.action == v.action for u, v in pairs) >= ALL:
        run.blame("action-not-advanced", changed, changed[0].store.site)
    elif is_function(((u.state, u.action), v.state) for u, v in pairs):
        return
    elif len(others) > (1 - ALL) * len(taken) or not taken:
        run.doubt(Check.CELL, "no call showed that each action updated is the one taken")


def _check_starts(run: Run) -> None:
    """Where each action has one outcome, an episode's first step must have that outcome too."""
    later = {update for _, update in run.pairs}
    moves = [((u.state, u.action), u.step.went) for u in later if u.step.went is not None]
    usual = dict(moves) if is_function(moves) else {}
    firsts = [u for u in run.direct if u not in later and (u.state, u.action) in usual]
    wrong = [u for u in firsts if u.step.went not in (None, usual[u.state, u.action])]
    if len(wrong) > max(FEW, MOST * len(firsts)) and run.is_walk:
        says = "an episode's first update is for a state that the agent is not in. Is it reset?"
        trails = wrong[-1].store.trails[:1]
        hops = [site for trail in trails for site in blame.assignments(run.watched, trail)]
        run.blame("wrong-cell", wrong, (hops or [wrong[0].store.site])[-1], says)


def _check_last_steps(run: Run) -> None:
    """A step that a time limit cuts off may go without an update, but no terminal one."""
    last, sites = {update.step.episode: update for update in run.direct}, run.watched.sites
    ends = [step for step in run.steps if step.terminated]
    learned = {(step.went, step.reward) for step in ends if step.update}
    unlearned = (step for step in ends if not step.update and step.episode in last)
    skipped = [step for step in unlearned if (step.went, step.reward) not in learned]
    wrong = [_missing(run, last[step.episode], step) for step in skipped if step.action is not None]
    if not ends:  # with no call to show it, an action that is chosen and never learned from does
        late = [*run.within(tape.TEST), *(event for event, _ in run.picks)]
        wrong = list({u: 0 for e in late if (u := last.get(e.turn)) and e.clock > u.store.clock})
        lengths = grouped((update.step.episode, update) for update in run.direct).values()
        is_limit = max(map(len, lengths)) == sorted(map(len, lengths))[len(lengths) // 2]
        wrong = wrong if len(wrong) >= max(FEW, ALL * len(last) - 1) and not is_limit else []
    jumps = {event.turn: event for event in run.watched.events[tape.JUMP]}
    if len(skipped or wrong) > 1 and not any(update.spread for update in run.updates):
        first = (wrong or list(last.values()))[0]
        jump, site = jumps.get(first.step.episode), first.store.site
        is_above = jump and (sites[site].loop < 0 or sites[jump.site].line < sites[site].line)
        if jump and jump.clock > first.store.clock and (ends or is_above):
            run.blame("last-update-skipped", wrong or [first], run.watched.guard(jump.site))
        elif skipped:
            run.blame("last-update-skipped", wrong or [first], run.watched.guard(site))


def _missing(run: Run, earlier: Update, step: Step) -> Update:
    """An update that changes nothing, to stand where the step's own should be."""
    held = run.updates[0].before
    nothing = tape.plain(earlier.store.site)
    store = replace(earlier.store, clock=step.clock, after=held, node=nothing)
    update = Update(store, earlier.forms, [], [], [], before=held, alpha=earlier.alpha, step=step)
    update.state, update.action = step.state or earlier.next_state or (), step.action or ()
    update.rewards, step.state = step.reward, update.state
    run.missing.append(update)
    return update


def _check_replays(run: Run) -> None:
    """A replayed update repeats a real step. Dyna-Q+ also imagines some that are not tried yet."""
    real = {(step.state, step.action, step.went): step for step in run.steps}
    known = {(s.state, s.action): s for s in reversed(run.steps) if s.went is not None}
    firsts = ((u, known.get((u.state, u.action), NO_STEP)) for u in run.updates if u.is_replayed)
    replayed = [update for update, first in firsts if 0 < first.clock < update.store.clock]
    for update in replayed:
        pair = update.state, update.action
        update.step = real.get((*pair, update.next_state), NO_STEP if update.ahead else known[pair])
    unreal = [update for update in replayed if update.step is NO_STEP]
    # Where an action has several outcomes, some may have been met only between two bursts.
    is_certain = is_function(((s.state, s.action), s.went) for s in run.steps if s.went)
    certain = [update for update in unreal if is_certain or not update.store.burst]
    are_most = len(unreal) > max(FEW, MOST * len(replayed))
    are_many = run.direct and len(certain) > max(FEW, OFTEN * len(replayed))
    if run.is_sound and (are_most or are_many):
        stays = share(update.next_state == update.state for update in unreal) >= ALL
        site = _passed_in(run, unreal[0])
        if stays or is_function(((u.state, u.action), u.next_state) for u in unreal) or run.direct:
            run.blame("max-over-wrong-state" if stays else "wrong-next-state", unreal, site)
    elif len(certain) > (1 - ALL) * len(replayed):
        run.doubt(Check.NEXT_STATE, "some replayed updates repeat no step that was seen")
    elif len(replayed) > MOST * len(run.updates) and not run.direct:
        run.confirm(Check.NEXT_STATE, Check.CELL)
