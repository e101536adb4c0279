"""One state's part in the last step of planning, worked out."""

from decimal import Decimal

import numpy as np

from qtui.engine.planning.stepping import THETA, Method, Planner, Term
from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.explain.stage import Stage, Words, aside, reason, working
from qtui.tui.numbers import counted, decimals_for, number, operand, result_decimals
from qtui.tui.text import Line, Span, fitted, joined, line

MOST_TERMS = 6
MOST_ACTIONS = 8  # of more, only the best are worked out

PLANS = {
    Method.VALUE_ITERATION: "each sweep gives a state the value of its best action",
    Method.POLICY_EVALUATION: "each sweep gives a state the mean value of π's actions",
    Method.POLICY_ITERATION: "sweeps evaluate π until V settles; then π becomes greedy; and again",
}


def explain_backup(planner: Planner, state: int, words: Words) -> list[Stage]:
    if not words.world.offered(state):
        nothing = working(words.state(state), " has no actions, so its value stays 0")
        return [Stage("backup", [nothing])]
    reward, onward = Span(words.r, palette.REWARD), Span("V(s′)", palette.BOOTSTRAP)
    formula = line(Span("Q(s,a)", palette.UPDATED), " = Σ p × (", reward, " + γ × ", onward, ")")
    if not planner.steps:
        policy = "" if planner.policy is None else ", and π picks any action at random"
        why = aside("planning reads the world's probabilities p, which a learner never sees")
        return [
            Stage("start", [working(f"every V is 0{policy}"), why]),
            Stage("plan", [working(PLANS[planner.method])]),
            Stage("backup", [working(formula)]),
        ]
    is_improving = planner.switched is not None
    which = "settled" if is_improving else "newest" if planner.in_place else "last sweep's"
    where = working(
        "s is ", words.state(state, palette.STRONG), ": ", formula, f", with the {which} V"
    )
    stages = [Stage("backup", [where]), *_actions(planner, state, words)]
    if is_improving:
        return [*stages, *_improvement(planner, state, words)]
    return [*stages, *_new_value(planner, state, words)]


def _actions(planner: Planner, state: int, words: Words) -> list[Stage]:
    """A sweep for a policy needs only the actions that it takes."""
    q, needed = planner.q[state], words.world.offered(state)
    if planner.policy is not None and planner.switched is None:
        needed = [action for action in needed if planner.policy[state, action]]
    shown = needed if len(needed) <= MOST_ACTIONS else sorted(needed, key=lambda a: -q[a])[:3]
    stages = []
    for action in sorted(shown):
        terms = _sum(planner.terms(state, action), float(q[action]), planner.gamma, words)
        stages.append(Stage(fitted(words.action(action), 8), [working(terms)]))
    if more := len(needed) - len(shown):
        stages.append(
            Stage("", [aside(f"and {counted(more, 'other action')}, none of them better")])
        )
    return stages


def _new_value(planner: Planner, state: int, words: Words) -> list[Stage]:
    value, was = float(planner.values[state]), f"; it was {words.value(planner.previous[state])}"
    result = Span(words.value(value), palette.STRONG)
    if planner.policy is None:
        greedy = f" ({words.actions(best_of(planner.q[state]))})"
        return [Stage("V(s)", [working(words.formula("max Q(s,·) = "), result, greedy, was)])]

    taken = words.world.convert(planner.q[state][planner.policy[state] > 0]).tolist()
    mean = "Σ π × Q(s,·) = "  # a policy here is uniform over the actions that it takes
    if 1 < len(taken) <= MOST_ACTIONS:
        decimals = decimals_for([value])
        fits = result_decimals(
            lambda *q: sum(q) / len(q), taken, words.world.convert(value), decimals
        )
        terms = " + ".join([number(taken[0], decimals), *(operand(q, decimals) for q in taken[1:])])
        mean += f"({terms}) / {len(taken)} {'=' if fits == decimals else '≈'} "
    stages = [Stage("V(s)", [working(mean, result, was)])]
    if planner.method is Method.POLICY_EVALUATION:
        greedy = _names(words, np.flatnonzero(planner.greedy[state]).tolist())
        stages.append(Stage("greedy", [reason(f"by the new V, {greedy}")]))
    elif planner.has_settled:
        stages.append(Stage("next", [reason(f"no V moved by {THETA:g}, so π is improved")]))
    return stages


def _improvement(planner: Planner, state: int, words: Words) -> list[Stage]:
    assert planner.policy is not None and planner.switched is not None
    chosen = Span(words.action(int(planner.policy[state].argmax())), palette.STRONG)
    tie = ""
    if planner.greedy[state].sum() > 1:
        keeps = planner.keeps_ties and not planner.switched[state]
        tie = "; in a tie it keeps its action" if keeps else "; in a tie it takes the first"
    verb = "becomes" if planner.switched[state] else "stays"
    count = int(planner.switched.sum())
    outcome = f"π changed in {counted(count, 'state')}, so it is evaluated again"
    return [
        Stage("π(s)", [working(words.formula("argmax Q(s,·): it "), f"{verb} ", chosen, tie)]),
        Stage("next", [reason(outcome if count else "π changed in no state, so planning is done")]),
    ]


def _names(words: Words, actions: list[int]) -> str:
    return f"{words.actions(actions)} is best"


def _sum(terms: list[Term], total: float, gamma: float, words: Words) -> Line:
    convert = words.world.convert
    total = convert(total)
    if len(terms) > MOST_TERMS:
        return line(f"a sum over {len(terms)} outcomes = ", Span(number(total), palette.UPDATED))
    operands = [x for t in terms for x in (t.probability, convert(t.reward), convert(t.next_value))]

    def by_hand(gamma: Decimal, *xs: Decimal) -> Decimal | int:
        return sum(p * (r + gamma * v) for p, r, v in zip(xs[::3], xs[1::3], xs[2::3], strict=True))

    least = decimals_for([total])
    least = max(least, len(f"{gamma:.6g}") - 2)
    fits = (
        (d, result_decimals(by_hand, [gamma, *operands], total, d)) for d in range(least, least + 3)
    )
    decimals, places = next((fit for fit in fits if fit[1] is not None), (least, None))

    def shown(term: Term) -> Line:
        inner = line(Span(number(convert(term.reward), decimals), palette.PURPLE))
        if not term.terminated:
            value = Span(operand(convert(term.next_value), decimals), palette.ORANGE)
            discount = "" if gamma == 1 else f"{number(gamma, decimals)} × "
            inner = line(inner, " + ", discount, value)
        return (
            line(f"{number(term.probability, decimals)} × (", inner, ")")
            if len(terms) > 1
            else inner
        )

    result = Span(number(total, least if places is None else places), palette.UPDATED)
    return line(joined(" + ", map(shown, terms)), " ≈ " if places is None else " = ", result)
