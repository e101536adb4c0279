"""The checks of one backup: its weights add up to one γ, and it takes the best action's sum."""

from collections import Counter, defaultdict
from functools import partial
from math import isfinite

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts.forms import LOOSELY, Form, cells_in, factors_of, value_of
from qtui.engine.checking.scripts.planning.backups import Backup, Plan, is_addition, sums_of
from qtui.engine.checking.scripts.shares import MOST, OFTEN, SLOPPY, close, sample, share
from qtui.engine.checking.scripts.tally import LEAST_DISCOUNT
from qtui.engine.watching import tape
from qtui.engine.watching.tape import KIND, NUMBER, PARTS, SITE

LOWEST = tape.MIN, tape.ARGMIN


def check_sums(plan: Plan) -> None:
    forms = [(backup, backup.form) for backup in plan.backups]
    forms += [(backup, form) for backup, _, options in plan.improvements for form in options]
    sums = [(b, each) for b, form in forms for each in sums_of(form) if isfinite(value_of(each))]
    if share(any(term.depends == LOOSELY for term in form) for _, form in sums) > OFTEN:
        return plan.doubt(Check.SUM, "its backups have a form that could not be followed")
    gammas = Counter(gamma for _, form in sample(sums) if (gamma := _discount(form)))
    plan.gamma = plan.given.gamma or next((g for g, _ in gammas.most_common()), None)
    wrong: defaultdict[tuple[str, int], dict[Backup, None]] = defaultdict(dict)
    for backup, form in sums:
        if name := _mistake(plan, form):
            wrong[name, [term for term in form if term.depends][-1].use[0]][backup] = None
    for backup, pick, options in reversed(plan.improvements):
        for part, form in zip(pick[PARTS], options, strict=True):
            if any(map(partial(_mistake, plan), sums_of(form))):
                backup.shown = part
    for (name, site), backups in wrong.items():
        plan.blame(name, list(backups), site)
    last = [term for term in sums[-1][1] if term.depends][-1]
    if plan.gamma == 1 and not last.has_factor(1):
        grows = share(b.store.after > b.before for b in plan.backups[-len(plan.values) :])
        added = set.intersection(*(_addends(form) for _, form in sample(sums)))
        if grows > MOST and any(LEAST_DISCOUNT < number < 1 for number in added):
            says = "γ is added, where it should multiply"
            plan.blame("other-formula", plan.backups, last.use[0], says)
        plan.blame_spare_discount(plan.backups, last.use[0])
    # An end may be left out of a sum, but then it is left out of the policy's sums too.
    own = [form for backup in sample(plan.backups) for form in sums_of(backup.form)]
    later = [each for _, form in forms[len(plan.backups) :] for each in sums_of(form)]
    most = max((sum(t.weight for t in form if t.depends) for form in own), default=1)
    is_short = all(most + SLOPPY < (_discount(form) or 0) for form in later)
    if later and is_short and not (plan.faults or any(map(_discount, own))):
        plan.blame("probabilities-do-not-add-up", plan.backups, own[-1][-1].use[0])
    if all(cell.path == b.store.path for b in plan.backups for cell in cells_in(b.form)):
        says = "each backup reads the state's own value, not those of the states it leads to"
        plan.blame("max-over-wrong-state", plan.backups, last.source[SITE], says)
    if plan.gamma is None:
        plan.doubt(Check.SUM, "the weights of the next values do not add up to one γ")
    return plan.confirm(Check.SUM)


def _mistake(plan: Plan, form: Form) -> str | None:
    ahead = [term for term in form if term.depends]
    total, gamma = sum(term.weight for term in ahead), _discount(form)
    free = [term for term in form if not term.depends]  # a product may be a whole outcome
    paid = [t for t in free if t.factors or t.number or t.source[KIND] == tape.MULTIPLY]
    # Where each outcome has its own reward, the rewards' weights are the chances.
    is_inside = len(paid) == len(ahead) and all(t.source[KIND] != tape.MULTIPLY for t in paid)
    is_inside &= len({len(term.factors) for term in paid}) == 1
    mass = sum(term.weight for term in paid)
    if any(term.weight < 0 for term in ahead):
        return "gamma-subtracted"
    if is_inside and abs(mass - 1) > SLOPPY and mass and (len(paid) > 1 or paid[0].factors):
        is_bracket = close(mass, total) and bool(gamma and gamma < 1 and len(paid) > 1)
        is_bracket |= close(mass, total) and len(paid) == 1 == len(paid[0].factors)
        is_unweighed = mass == len(paid)
        return "other-formula" if is_bracket or is_unweighed else "probabilities-do-not-add-up"
    if gamma and plan.gamma and not close(gamma, plan.gamma):
        if plan.given.gamma is not None:
            return "other-alpha-or-gamma"
        return "gamma-dropped" if gamma == 1 and not ahead[0].has_factor(1) else None
    if not gamma and total > (plan.gamma or 1) + SLOPPY:
        return "probabilities-do-not-add-up" if len(ahead) > 1 else "discount-above-1"
    if not gamma and all(term.weight for term in ahead) and len(paid) <= len(ahead):
        plan.doubt(Check.NEXT_VALUE, "the chances of some moves add up to less than 1")
    return None


def check_choices(plan: Plan) -> None:
    picks = [(b, term) for b in plan.backups for term in b.form if term.options]
    for backup, term in picks:
        start, *others = term.options
        is_plain = len(start) == 1 and start[0].source[KIND] == tape.PLAIN and len(others) > 1
        if is_plain and not term.number and all(value_of(other) < 0 for other in others):
            backup.right = backup.store.after + term.weight * max(map(value_of, others))
            plan.blame("max-starts-at-zero", [backup], start[0].source[SITE])
    numbers = [(b, t) for b in plan.backups for t in b.form if t.source[KIND] == tape.ARGMAX]
    for _, term in numbers[:1]:
        plan.blame("argmax-for-max", [backup for backup, _ in numbers], term.source[SITE])
    lowest = [(backup, term.source) for backup, term in picks if term.source[KIND] in LOWEST]
    worst = [(backup, pick) for backup, pick, _ in plan.improvements if pick[KIND] in LOWEST]
    sums = (each for backup in sample(plan.backups) for each in sums_of(backup.form))
    are_costs = share(value_of(t for t in form if not t.depends) > 0 for form in sums) > MOST
    if 0 < len(lowest) == len(picks) and not worst and (plan.improvements or not are_costs):
        plan.blame("worst-for-best", [backup for backup, _ in lowest], lowest[0][1][SITE])
    elif worst and not lowest and (picks or not are_costs):
        plan.blame("policy-from-worst", [worst[0][0]], worst[0][1][SITE])
    elif (lowest or worst) and not are_costs:
        plan.doubt(Check.NEXT_VALUE, "it takes the lowest value, which is the best only of costs")
    plan.confirm(Check.NEXT_VALUE, Check.CELL)


def _addends(form: Form) -> set[float]:
    """The numbers that are added to each next value, if there is one besides a reward."""
    free = [term.source for term in form if not term.depends]
    parts = [part for node in free for part in (node[PARTS] if is_addition(node) else [node])]
    return {part[NUMBER] for part in parts} if len(parts) > len(form) - len(free) else set()


def _discount(form: Form) -> float | None:
    """The factor of all the next values that their weights add up to, if there is one."""
    ahead = [term for term in form if term.depends and term.weight]
    total = sum(term.weight for term in ahead)
    shared = (f[NUMBER] for f in factors_of(*ahead[0].factors) if ahead[-1].has_factor(f[NUMBER]))
    near = (float(n) for n in (*shared, 1.0) if 0 < n <= 1 and abs(total - n) <= SLOPPY * n)
    return min(near, key=lambda number: abs(total - number), default=None)
