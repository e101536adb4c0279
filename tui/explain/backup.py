"""Planning in words: how it starts, and one state's backup worked out."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from operator import mul
from typing import TYPE_CHECKING

import numpy as np

from qtui.engine.planning.planners import POLICY_EVALUATION, POLICY_ITERATION, VALUE_ITERATION
from qtui.tui import palette
from qtui.tui.explain.equations import plain_mean, precision_for, weighted_sum
from qtui.tui.explain.stage import Stage, Words, aside, evidence, reason, working
from qtui.tui.numbers import counted, number, operand
from qtui.tui.text import Line, Span, fitted, joined, line

if TYPE_CHECKING:  # a run's first frame does not wait for the solver
    from qtui.engine.planning.sweeps import Sweep, Term
    from qtui.engine.runs.plan_moment import PlanMoment

MOST_TERMS = 6
MOST_ACTIONS = 8  # of more, only the best are worked out

METHODS = {
    VALUE_ITERATION: "each backup gives a state the value of its best action",
    POLICY_EVALUATION: "each backup gives a state the mean value of π's actions",
    POLICY_ITERATION: "sweeps evaluate π until V settles; one more makes π greedy; and again",
}


def explain_plan(plan: PlanMoment, words: Words, picked: int | None = None) -> list[Stage]:
    """The backup just made, or else the latest one of a picked state."""
    state = plan.state if picked is None else picked
    if not words.world.acting[state]:
        nothing = working(words.state(state), " has no actions, so it has no backup")
        return [Stage("backup", [nothing])]
    if not (sweep := plan.latest_sweep(state)):
        waits = working(words.state(state), " has not been backed up yet")
        return [Stage("backup", [waits])] if plan.made else _start(plan.sweep, words)
    return explain_backup(sweep, state, words)


def explain_backup(sweep: Sweep, state: int, words: Words) -> list[Stage]:
    read = (
        "settled V" if sweep.improves else "newest V" if sweep.in_place else "V of the last sweep"
    )
    where = working(
        words.state(state, palette.UPDATED), f" in sweep {sweep.number:,}, from the {read}"
    )
    result = _new_action if sweep.improves else _new_value
    return [
        Stage("backup", [where, reason(_formula(words))]),
        *_actions(sweep, state, words),
        result(sweep, state, words),
    ]


def _formula(words: Words) -> Line:
    reward, onward = Span(words.r, palette.REWARD), Span("V(s′)", palette.BOOTSTRAP)
    return line("Q(s,a) = Σ p × (", reward, " + γ × ", onward, ")")


def _start(sweep: Sweep, words: Words) -> list[Stage]:
    states = counted(len(words.world.acting_states), "state")
    why = aside("planning reads the world's probabilities p, which a learner never sees")
    return [
        Stage(
            "start", [working(f"every V is 0. V(s) is the {words.return_} expected from s"), why]
        ),
        Stage("method", [working(METHODS[sweep.planner])]),
        Stage("backup", [working(_formula(words))]),
        Stage("sweep", [working(f"one backup of each of {states}")]),
    ]


def _actions(sweep: Sweep, state: int, words: Words) -> list[Stage]:
    q, needed = sweep.q[state], sweep.actions_read(state)
    shown = needed if len(needed) <= MOST_ACTIONS else sorted(needed, key=lambda a: -q[a])[:3]
    stages = []
    for action in sorted(shown):
        terms = _sum(sweep.terms(state, action), float(q[action]), sweep.gamma, words)
        remark = working if action == sweep.best[state].argmax() else evidence
        stages.append(Stage(fitted(words.action(action), 8), [remark(terms)]))
    if more := len(needed) - len(shown):
        others = reason(f"and {counted(more, 'other action')}, none of them better")
        stages.append(Stage("", [others]))
    return stages


def _new_value(sweep: Sweep, state: int, words: Words) -> Stage:
    value, convert = float(sweep.after[state]), words.world.convert
    result, taken = Span(words.value(value), palette.UPDATED), sweep.actions_read(state)
    if sweep.policy is None:
        best = words.actions(np.flatnonzero(sweep.chosen[state]).tolist())
        sum_ = line(words.formula("max Q(s,·) = "), result, f" ({best})")
    elif 1 < len(taken) <= MOST_ACTIONS:
        shares, q = sweep.policy[state, taken].tolist(), convert(sweep.q[state, taken]).tolist()
        mean = (
            weighted_sum(shares, q, convert(value))
            if len(set(shares)) > 1
            else plain_mean(q, convert(value))
        )
        sum_ = line("Σ π × Q = ", mean)
    else:
        sum_ = line("Σ π × Q = ", result)
    return Stage("V(s)", [working(sum_, f"; it was {words.value(sweep.before[state])}")])


def _new_action(sweep: Sweep, state: int, words: Words) -> Stage:
    chosen = Span(words.action(int(sweep.chosen[state].argmax())), palette.UPDATED)
    verb, tie = "becomes" if sweep.switched[state] else "stays", ""
    if sweep.best[state].sum() > 1:
        keeps = sweep.keeps_ties and not sweep.switched[state]
        tie = "; in a tie it keeps its action" if keeps else "; in a tie it takes the first"
    return Stage("π(s)", [working(words.formula("argmax Q(s,·): it "), f"{verb} ", chosen, tie)])


def _sum(terms: list[Term], total: float, gamma: float, words: Words) -> Line:
    """Such as `0.8 × (−1 + 0.9 × 4) + 0.2 × (5) = 3.08`, at a precision at which it adds up.

    A reward that all outcomes share is taken out: `−1 + 0.9 × (0.8 × 4 + 0.2 × 1) = 2.06`.
    """
    convert = words.world.convert
    if len(terms) > MOST_TERMS:
        return line(
            f"a sum over {len(terms)} outcomes = ", Span(words.value(total), palette.STRONG)
        )
    operands = [x for t in terms for x in (t.probability, convert(t.reward), convert(t.next_value))]
    is_shared = len(terms) > 1 == len({term.reward for term in terms})

    def by_hand(gamma: Decimal, *xs: Decimal) -> Decimal | int:
        paid = xs[1] if is_shared else sum(map(mul, xs[::3], xs[1::3]))
        return paid + gamma * sum(map(mul, xs[::3], xs[2::3]))

    least = len(f"{gamma:.6g}") - 2
    decimals, result = precision_for(by_hand, [gamma, *operands], convert(total), least)

    def value(term: Term) -> Line:
        return [Span(operand(convert(term.next_value), decimals), palette.BOOTSTRAP)]

    def target(term: Term, ahead: Line) -> Line:
        reward = Span(number(convert(term.reward), decimals), palette.REWARD)
        discount = "" if gamma == 1 else f"{number(gamma, decimals)} × "
        return line(reward, " + ", discount, ahead) if ahead else [reward]

    def mean(parts: Iterable[Line]) -> Line:
        chances = (f"{number(term.probability, decimals)} × " for term in terms)
        return joined(" + ", map(line, chances, parts))

    if is_shared:
        ahead = mean(map(value, terms))
        return target(terms[0], ahead if gamma == 1 else line("(", ahead, ")")) + result
    targets = [target(term, [] if term.terminated else value(term)) for term in terms]
    return (mean(line("(", each, ")") for each in targets) if terms[1:] else targets[0]) + result
