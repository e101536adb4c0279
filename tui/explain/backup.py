"""Planning in words: how it starts, one state's backup worked out, and how a sweep ended."""

from decimal import Decimal

import numpy as np

from qtui.engine.planning.planners import POLICY_EVALUATION, POLICY_ITERATION, VALUE_ITERATION
from qtui.engine.planning.sweeps import Sweep, Term
from qtui.engine.runs.plan import Plan
from qtui.tui import palette
from qtui.tui.explain.equations import weighted_sum
from qtui.tui.explain.stage import Stage, Words, aside, evidence, reason, working
from qtui.tui.numbers import counted, decimals_for, number, operand, result_decimals
from qtui.tui.text import Line, Span, fitted, joined, line

MOST_TERMS = 6
MOST_ACTIONS = 8  # of more, only the best are worked out

METHODS = {
    VALUE_ITERATION: "each backup gives a state the value of its best action",
    POLICY_EVALUATION: "each backup gives a state the mean value of π's actions",
    POLICY_ITERATION: "sweeps evaluate π until V settles; one more makes π greedy; and again",
}


def explain_plan(plan: Plan, words: Words, picked: int | None = None) -> list[Stage]:
    """The backup just made, or else the latest one of a picked state."""
    state = plan.state if picked is None else picked
    if not words.world.acting[state]:
        nothing = working(words.state(state), " has no actions, so it has no backup")
        return [Stage("backup", [nothing])]
    if not (sweep := plan.latest_sweep(state)):
        waits = working(words.state(state), " has not been backed up yet")
        return [Stage("backup", [waits])] if plan.made else _start(plan.sweep, words)
    stages = explain_backup(sweep, state, words)
    return [*stages, Stage("sweep", [working(outcome(plan.sweep))])] if plan.ends_sweep else stages


def explain_backup(sweep: Sweep, state: int, words: Words) -> list[Stage]:
    read = (
        "settled V" if sweep.improves else "newest V" if sweep.in_place else "V of the last sweep"
    )
    where = working(
        words.state(state, palette.UPDATED), f" in sweep {sweep.number:,}, from the {read}"
    )
    result = _new_action if sweep.improves else _new_value
    return [
        Stage("backup", [where, evidence(_formula(words))]),
        *_actions(sweep, state, words),
        result(sweep, state, words),
    ]


def outcome(sweep: Sweep) -> str:
    """What a finished sweep did, and what follows from that."""
    if sweep.improves:
        count = int(sweep.switched.sum())
        changed = f"π changed in {counted(count, 'state')}, so it is evaluated again"
        return changed if count else "π changed in no state, so planning is done"
    if not sweep.has_settled or sweep.written is not None:
        return f"its largest change was {number(sweep.change)}"
    moved = f"no V moved by {sweep.threshold:.2g}" if sweep.change else "no V moved"
    return f"{moved}, so {'V has settled' if sweep.is_last else 'π is improved next'}"


def _formula(words: Words) -> Line:
    reward, onward = Span(words.r, palette.REWARD), Span("V(s′)", palette.BOOTSTRAP)
    return line("Q(s,a) = Σ p × (", reward, " + γ × ", onward, ")")


def _start(sweep: Sweep, words: Words) -> list[Stage]:
    start = "V is the script's own" if sweep.before.any() else "every V is 0"
    why = aside("planning reads the world's probabilities p, which a learner never sees")
    return [
        Stage("start", [working(f"{start}. V(s) is the {words.return_} expected from s"), why]),
        Stage("method", [working(METHODS[sweep.planner])]),
        Stage("backup", [working(_formula(words))]),
        Stage("sweep", [working(f"one backup of each of {counted(len(sweep.order), 'state')}")]),
    ]


def _actions(sweep: Sweep, state: int, words: Words) -> list[Stage]:
    q, needed = sweep.q[state], sweep.actions_read(state)
    shown = needed if len(needed) <= MOST_ACTIONS else sorted(needed, key=lambda a: -q[a])[:3]
    stages = []
    for action in sorted(shown):
        terms = _sum(sweep.terms(state, action), float(q[action]), sweep.gamma, words)
        stages.append(Stage(fitted(words.action(action), 8), [working(terms)]))
    if more := len(needed) - len(shown):
        others = reason(f"and {counted(more, 'other action')}, none of them better")
        stages.append(Stage("", [others]))
    return stages


def _new_value(sweep: Sweep, state: int, words: Words) -> Stage:
    value, convert = float(sweep.results[state]), words.world.convert
    result, taken = Span(words.value(value), palette.UPDATED), sweep.actions_read(state)
    if sweep.policy is None:
        best = words.actions(np.flatnonzero(sweep.chosen[state]).tolist())
        sum_ = line(words.formula("max Q(s,·) = "), result, f" ({best})")
    elif 1 < len(taken) <= MOST_ACTIONS:
        terms = sweep.policy[state, taken].tolist(), convert(sweep.q[state, taken]).tolist()
        sum_ = line("Σ π × Q = ", weighted_sum(*terms, convert(value)))
    else:
        sum_ = line("Σ π × Q = ", result)
    remarks = [working(sum_, f"; it was {words.value(sweep.before[state])}")]
    if (stored := words.value(sweep.after[state])) != result.text and sweep.written is not None:
        remarks.append(working(Span(f"the script stored {stored}", palette.ALERT)))
    return Stage("V(s)", remarks)


def _new_action(sweep: Sweep, state: int, words: Words) -> Stage:
    chosen = Span(words.action(int(sweep.chosen[state].argmax())), palette.UPDATED)
    verb, tie = "becomes" if sweep.switched[state] else "stays", ""
    if sweep.best[state].sum() > 1:
        keeps = sweep.keeps_ties and not sweep.switched[state]
        tie = "; in a tie it keeps its action" if keeps else "; in a tie it takes the first"
    return Stage("π(s)", [working(words.formula("argmax Q(s,·): it "), f"{verb} ", chosen, tie)])


def _sum(terms: list[Term], total: float, gamma: float, words: Words) -> Line:
    """Such as `0.8 × (−1 + 0.9 × 4) + 0.2 × (−1) = 1.88`, at a precision at which it adds up."""
    convert = words.world.convert
    total = convert(total)
    if len(terms) > MOST_TERMS:
        return line(f"a sum over {len(terms)} outcomes = ", Span(number(total), palette.STRONG))
    operands = [x for t in terms for x in (t.probability, convert(t.reward), convert(t.next_value))]

    def by_hand(gamma: Decimal, *xs: Decimal) -> Decimal | int:
        return sum(p * (r + gamma * v) for p, r, v in zip(xs[::3], xs[1::3], xs[2::3], strict=True))

    least = max(decimals_for([total]), len(f"{gamma:.6g}") - 2)
    fits = (
        (d, result_decimals(by_hand, [gamma, *operands], total, d)) for d in range(least, least + 3)
    )
    decimals, places = next((fit for fit in fits if fit[1] is not None), (least, None))

    def shown(term: Term) -> Line:
        inner = line(Span(number(convert(term.reward), decimals), palette.REWARD))
        if not term.terminated:
            value = Span(operand(convert(term.next_value), decimals), palette.BOOTSTRAP)
            inner += line(" + ", "" if gamma == 1 else f"{number(gamma, decimals)} × ", value)
        chance = number(term.probability, decimals)
        return line(f"{chance} × (", inner, ")") if len(terms) > 1 else inner

    result = Span(number(total, least if places is None else places), palette.STRONG)
    return line(joined(" + ", map(shown, terms)), " ≈ " if places is None else " = ", result)
