"""The check `reward`: it is the step's, or a fixed function of the step."""

from math import isnan

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts import blame
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, close, grouped, is_function, share
from qtui.engine.checking.scripts.updates import Update
from qtui.engine.watching import tape
from qtui.engine.watching.tape import KIND, PARTS, SITE, core

OWN_WORD = "no step returned it, so it is the script's own word"


def check_left_out(run: Run) -> None:
    """A game's values may all come from its last positions, with no rewards on the way."""
    bare = [update for update in run.updates if update.ahead and not update.rest]
    is_paid = any(abs(u.step.reward) > 0 and (u.step.following or u.step.terminated) for u in bare)
    is_idle = len(bare) == len(run.updates) and not any(update.future for update in bare)
    if len(bare) > FEW and (is_idle or (is_paid and any(update.action for update in bare))):
        is_factor = all(update.ahead[0].has_factor(update.step.reward) for update in bare)
        name = "other-formula" if is_factor else "reward-left-out"
        _blame(run, name, bare, bare[0].ahead[0].use[0])


def check_rewards(run: Run) -> None:
    updates = [update for update in run.direct if update.is_readable and update.rest]
    paid = [update for update in updates if not isnan(update.step.reward)]
    others = [update for update in paid if not close(update.reward, update.step.reward)]
    totals = [later for update, later in run.pairs if _adds_to(update, later)]
    if len(totals) > max(1, MOST * len(run.pairs)):
        _blame(run, "running-total-for-reward", totals)
    elif others and run.is_broken(Check.SUM):
        run.doubt(Check.REWARD, "it cannot be told apart from the rest of a wrong sum")
    elif all(isnan(step.reward) for step in run.steps):
        run.doubt(Check.REWARD, OWN_WORD)
    elif others:
        _check_others(run, paid, others)
    if not any(step.is_witness for step in run.steps):
        run.doubt(Check.REWARD, OWN_WORD)
    elif len({u.step.reward for u in paid}) < 2 and not all(map(_came_from_step, run.updates)):
        run.doubt(Check.REWARD, "every reward was the same, so a wrong one would not show")
    _check_replays(run)
    run.confirm(Check.REWARD)


def _came_from_step(update: Update) -> bool:
    trails = (tape.trail_of(term.node)[1:] for term in update.rest)
    return not update.is_replayed and any(update.step.site in trail for trail in trails)


def _blame(run: Run, name: str, wrong: list[Update], site: int | None = None) -> None:
    for update in wrong:
        update.rewards = update.step.reward
    term = (wrong[0].rest or wrong[0].ahead)[0]
    passed = blame.passed_in(run.watched, [tape.trail_of(term.node)], term.use[0])
    run.blame(name, wrong, passed if site is None else site)


def _adds_to(update: Update, later: Update) -> bool:
    """Whether the later reward is the earlier one, plus something."""
    before, total = (each.rest[0].source if each.rest else () for each in (update, later))
    if not (before and total and total[KIND] == tape.ADD and total[PARTS] and before[PARTS]):
        return False
    is_longer = len(total[PARTS]) > len(before[PARTS]) and total[PARTS][0] is before[PARTS][0]
    return is_longer or core(total[PARTS][0]) is before


def _check_others(run: Run, paid: list[Update], others: list[Update]) -> None:
    term = others[0].rest[-1]
    is_late = share(close(later.reward, update.step.reward) for update, later in run.pairs) >= ALL
    is_late &= any(update.reward for update in others)
    pays_on_leaving = is_function((update.state, update.reward) for update in paid)
    steps = [((u.state, u.action, u.step.went, u.step.reward, u.step.terminated), u) for u in paid]
    is_one_number = len(others[0].rest) == 1 and term.node[KIND] not in (tape.ADD, tape.SUBTRACT)
    if len(others) > FEW and not any(update.reward or update.future for update in run.updates):
        _blame(run, "reward-left-out", others, term.source[SITE])
    elif len(others) > 1 and all(close(update.reward, -update.step.reward) for update in paid):
        if not run.costs and share(update.step.reward > 0 for update in paid) < ALL:
            site = term.source[SITE] if term.source[KIND] == tape.NEGATE else term.use[0]
            _blame(run, "reward-subtracted", others, site)
    elif is_late and not pays_on_leaving:
        _blame(run, "stale-reward", others)
    elif all(u.step.terminated and _adds_twice(u, run.gamma or 1) for u in others):
        _blame(run, "terminal-reward-twice", others, term.source[SITE])
    elif is_one_number and is_function((step, round(u.reward, 9)) for step, u in steps):
        run.confirm(Check.REWARD, says="it is a fixed function of the step, as a shaped reward is")
    else:
        run.doubt(Check.REWARD, "it is neither the step's own nor a fixed function of the step")


def _adds_twice(update: Update, gamma: float) -> bool:
    is_sum = len(update.rest) > 1 or update.rest[0].source[KIND] == tape.ADD
    return is_sum and any(close(update.reward, update.step.reward * n) for n in (2, 1 + gamma))


def _check_replays(run: Run) -> None:
    """A replayed reward is that of the step that it repeats, and not that of another step."""
    paid = [
        ((s.state, s.action, s.went), round(s.update.reward if s.update else s.reward, 6))
        for s in run.steps
    ]
    real = {move: set(own) for move, own in grouped(paid).items()}
    replayed = (u for u in run.updates if u.is_replayed and u.rest and u.step.clock)
    others = [u for u in replayed if round(u.reward, 6) not in real[u.state, u.action, u.step.went]]
    are_real = {round(update.reward, 6) for update in others} <= {reward for _, reward in paid}
    if len(others) > 1 and are_real and is_function(paid) and not run.faults:
        _blame(run, "stale-reward", others)
    elif len(others) > 1:
        run.doubt(Check.REWARD, "some replayed rewards are not those of the steps that they repeat")
