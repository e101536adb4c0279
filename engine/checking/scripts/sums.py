"""The check `sum`: the old value weighs 1 − α, the reward α, and the next value αγ."""

from collections.abc import Callable
from itertools import pairwise

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts import blame, shares
from qtui.engine.checking.scripts.forms import factors_of
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import close, commonest, grouped, sample, share
from qtui.engine.checking.scripts.tally import LEAST_DISCOUNT
from qtui.engine.checking.scripts.updates import Update, reward_weights
from qtui.engine.checking.scripts.watched import nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.tape import KIND, NUMBER, PARTS, SITE, core

NO_RULE = "its updates have a form that no tabular rule has, or that could not be followed"
SWAPPED = 0.8, 0.3  # an α above the first with a γ below the second: each is usual for the other
Labels = list[tuple[str, Callable[[Update], object]]]

# Where the old value and the reward do not weigh 1 together. The first that fits is the name.
UNBALANCED: Labels = [
    ("old-value-dropped", lambda u: not u.old),
    ("old-value-not-subtracted", lambda u: close(u.kept, 1)),
    ("td-error-reversed", lambda u: close(u.kept, 1 + u.alpha) and u.rest and u.rest[0].weight < 0),
    ("old-value-added", lambda u: close(u.kept, 1 + u.alpha)),
    ("old-value-overwritten", lambda u: close(u.kept, -u.alpha)),
    ("gamma-on-old-value", lambda u: len(u.old) == 2 and len(u.old[1].factors) > 1),
    ("alpha-on-part-of-error", lambda u: len(u.old) == 2 and not u.old[1].factors),
    ("alpha-on-part-of-error", lambda u: u.rest[0].weight == 1),
    ("other-formula", lambda u: True),
]
# Where they do.
BALANCED: Labels = [
    ("alpha-on-part-of-error", lambda u: _scales_reward_alone(u)),
    ("alpha-on-old-value", lambda u: _weighs_old_by_alpha(u)),
    ("step-size-above-1", lambda u: u.step_size > 1 + 1e-9),
    ("gamma-subtracted", lambda u: u.discount < 0),
    ("discount-above-1", lambda u: len(u.ahead) == 1 and u.discount > 1 + 1e-6),
]


def check_sums(run: Run, looks_one_step: bool = True) -> None:
    """A formula is wrong as a whole, so a name must fit most of the updates made by it."""
    readable = [update for update in run.updates if update.is_readable]
    shapes = grouped(((u.store.site, *(t.use for t in u.old + u.ahead[:1])), u) for u in readable)
    edges = run.watched.gaps + (len(readable) > shares.FEW)  # updates that may have been half seen
    is_game = any(update.discount < 0 for update in readable) and _may_be_game(run)
    for updates in () if run.is_broken(Check.SUM) else shapes.values():
        names = {u: name for u in updates if (name := _mistake(u))}
        names = {u: name for u, name in names.items() if not is_game or name != "gamma-subtracted"}
        if len(names) > max(shares.MOST * len(updates), edges):
            name = commonest(names.values()) or ""
            wrong = sorted(names, key=lambda update: close(update.store.after, update.before))
            run.blame(name, wrong, _site(run, wrong[0], name))
        elif len(names) > max(edges, 1):
            run.doubt(Check.SUM, "the weights are not the textbook's in some updates")
    paid = {(u.reward > 0, bool(u.step.following)) for u in readable if u.reward}
    if is_game and paid - {(True, False)}:  # in a plain game, only the last move pays: it wins
        run.doubt(Check.SUM, "the next value is subtracted, which is right only for an opponent's")
    if len(readable) < shares.ALL * len(run.updates):
        run.doubt(Check.SUM, NO_RULE)
    if looks_one_step:
        _check_discount(run, [[u for u in own if u.discount] for own in shapes.values()])
    for own in grouped((u.store.site, u) for u in readable if u.old).values() or [readable]:
        _check_given(run, own)
    run.confirm(Check.SUM, says="the next value is the opponent's, and is subtracted" * is_game)


def _mistake(update: Update) -> str | None:
    moved = 1 - update.kept
    is_balanced = moved > 0 and any(close(abs(w), moved) for w in reward_weights(update) or [moved])
    is_balanced &= bool(update.old) or all(abs(term.weight) == 1 for term in update.rest)
    if moved == 0 and update.rest and not update.rest[0].weight:  # α has reached 0
        return None
    labels = BALANCED if is_balanced else UNBALANCED
    return next((name for name, fits in labels if fits(update)), None)


def _scales_reward_alone(update: Update) -> bool:
    """`α * r + γ * next`, which could pass for other rewards and another α or γ."""
    node = update.rest[0].node if update.rest else ()
    if not node or node[KIND] != tape.MULTIPLY or update.rest[0].weight != 1 or not update.discount:
        return False
    if len(update.old) == 2 and not update.kept:
        return bool(0 < node[PARTS][0][NUMBER] < 1)
    return update.alpha < 1 and not update.ahead[0].has_factor(update.alpha)


def _weighs_old_by_alpha(update: Update) -> bool:
    """`α * Q + (1 − α) * target`, where α is too small to be the share that is meant to stay."""
    if len(update.old) != 1 or not update.rest or not 0 < update.kept < LEAST_DISCOUNT:
        return False
    factors = factors_of(*update.rest[0].factors)
    subtracted = [core(f[PARTS][1]) for f in factors if f[KIND] == tape.SUBTRACT and f[PARTS]]
    return any(each is own for each in subtracted for own in factors_of(*update.old[0].factors))


def _may_be_game(run: Run) -> bool:
    """In a game no position comes twice, and most moves pay nothing."""
    going_on = [update for update, _ in run.pairs if update.discount]
    visits = {(update.step.episode, update.state) for update in going_on}
    return len(visits) == len(going_on) and share(u.reward for u in going_on) < shares.MOST


def _check_discount(run: Run, shapes: list[list[Update]]) -> None:
    shapes = [own for own in shapes if len(own) >= min(shares.FEW, max(map(len, shapes))) and own]
    usual = [commonest(float(f"{abs(u.discount):.6g}") for u in own) or 0.0 for own in shapes]
    run.gamma = run.gamma or min(usual, default=None)
    for own in shapes if not run.is_broken(Check.SUM) else ():
        first, site = own[0], own[0].ahead[0].use[0]
        shared = len(first.rest[0].factors) if first.rest else 1
        factors = factors_of(*first.ahead[0].factors[shared:])  # a flag for the end is no discount
        has_number = any(factor[KIND] in (tape.PLAIN, tape.CELL) for factor in factors)
        is_bare = close(first.discount, 1) and not has_number
        added = _added_constant(own)
        in_a_row = ((u, v) for u, v in pairwise(own) if u.store.turn == v.store.turn)
        changes = sum(not close(u.discount, v.discount, 1) for u, v in in_a_row)
        if is_bare and len(first.ahead) == 1 and (run.gamma or 1) < 1:
            run.blame("gamma-dropped", own, site)
        elif is_bare and added > LEAST_DISCOUNT:
            run.gamma = added
            run.blame("other-formula", own, site, "γ is added, where it should multiply")
        elif added and first.old and not any(term.factors for term in first.old):
            says = "α is added, where it should multiply"
            run.blame("other-formula", own, first.old[0].use[0], says)
        elif is_bare and all(_discounts_reward(update) for update in own):
            run.blame("reward-and-value-mixed-up", own, own[0].rest[0].source[SITE])
        elif is_bare:
            run.blame_spare_discount(own, site)
        elif changes > 1:
            run.doubt(Check.SUM, "the next value's weight changes from one update to the next")


def _discounts_reward(update: Update) -> bool:
    """`γ * r + next`."""
    node = update.rest[0].node if len(update.rest) == 1 else ()
    is_product = bool(node) and node[KIND] == tape.MULTIPLY
    is_product = is_product and update.rest[0].weight == update.alpha
    return is_product and LEAST_DISCOUNT < node[PARTS][0][NUMBER] < 1


def _added_constant(updates: list[Update]) -> float:
    """A fraction that a variable adds to each target, beside the reward; or 0."""
    found = set[float]()
    for update in sample(updates):
        sums = (t.node[PARTS] if t.node[KIND] == tape.ADD else [t.node] for t in update.rest)
        addends = [node for own in sums for node in own]
        fractions = (n[NUMBER] for n in addends if n[KIND] == tape.PASSED and 0 < n[NUMBER] < 1)
        found.add(max(fractions, default=0.0) if len(addends) > 1 else 0.0)
    return found.pop() if len(found) == 1 else 0.0


def _check_given(run: Run, updates: list[Update]) -> None:
    given, alpha, gamma = run.given, commonest(u.step_size for u in updates) or 0.0, run.gamma
    other_alpha = given.alpha is not None and not close(alpha, given.alpha)
    other_gamma = given.gamma is not None and gamma is not None and not close(gamma, given.gamma)
    if (other_alpha or other_gamma) and not run.is_broken(Check.SUM):
        is_swapped = close(alpha, given.gamma or 0) or close(gamma or 0, given.alpha or 0)
        name = "alpha-and-gamma-swapped" if is_swapped else "other-alpha-or-gamma"
        name = "gamma-dropped" if other_gamma and gamma == 1 else name
        run.blame(name, updates, (updates or run.updates)[0].store.site)
    elif given.gamma is None and gamma and alpha >= SWAPPED[0] and gamma <= SWAPPED[1]:
        says = f"α {alpha:g} and γ {gamma:g} may have changed places. If not, give --gamma"
        run.doubt(Check.SUM, says)


def _site(run: Run, update: Update, name: str) -> int:
    """Each part of a right update is the target, the TD error or the like, times some number."""
    if name == "discount-above-1":
        return update.ahead[0].use[0]
    forms, old = update.forms, {id(term.source) for term in update.old}
    nodes = [node for node in nodes_in(update.store.node) if forms.depends(node)]
    sums = [node for node in nodes if node[KIND] in (tape.ADD, tape.SUBTRACT, tape.MULTIPLY)]
    for node in reversed(sums[1:]):
        form = forms.of(node)
        reward = next((term.weight for term in form if not term.depends), 0.0)
        kept = sum(term.weight for term in form if id(term.source) in old)
        ahead = sum(term.weight for term in form if term.depends) - kept
        is_odd = kept and reward and not (close(kept, -reward) or close(kept, 1 - reward))
        is_scaled = name == "other-formula" and reward not in (0, 1, 1 - update.kept) and not kept
        if reward < 0 or ahead < -1e-9 or is_odd or is_scaled:
            return int(node[SITE])
    for node in nodes if name == "old-value-not-subtracted" else ():  # as in `error = target`
        hops = blame.assignments(run.watched, tape.trail_of(node))
        if len(hops) > 1 and core(node)[KIND] == tape.ADD:
            return hops[-1]
    return int(sums[0][SITE]) if sums else update.store.site
