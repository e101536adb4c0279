"""One state's backup in value iteration, worked out."""

from decimal import Decimal

from qtui.engine.planning.sweeps import Term, ValueIteration
from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.explain.stage import Stage, Words, aside, working
from qtui.tui.numbers import decimals_for, number, operand, result_decimals
from qtui.tui.text import Line, Span, fitted, joined, line

MOST_TERMS = 6


def explain_backup(sweeps: ValueIteration, state: int, words: Words) -> list[Stage]:
    offered = words.world.offered(state)
    reward, onward = Span(words.r, palette.REWARD), Span("V(s′)", palette.BOOTSTRAP)
    formula = line(Span("Q(s,a)", palette.UPDATED), " = Σ p × (", reward, " + γ × ", onward, ")")
    formula.append(Span(", with the last sweep's V"))
    if not offered:
        return [
            Stage("backup", [working(words.state(state), " has no actions, so its value stays 0")])
        ]
    if sweeps.count == 0:
        start = working("every V is 0; a sweep backs up all states at once")
        why = aside("planning reads the world's probabilities p, which a learner never sees")
        return [Stage("start", [start, why]), Stage("backup", [working(formula)])]
    stages = [
        Stage("backup", [working("s is ", words.state(state, palette.STRONG), ": ", formula)])
    ]
    for action in offered:
        terms = _sum(
            sweeps.terms(state, action), float(sweeps.q[state, action]), sweeps.gamma, words
        )
        stages.append(Stage(fitted(words.action(action), 8), [working(terms)]))
    best = Span(words.value(float(sweeps.values[state])), palette.STRONG)
    greedy, was = words.actions(best_of(sweeps.q[state])), words.value(sweeps.previous[state])
    value = working(words.formula("max Q(s,·) = "), best, f" ({greedy}); it was {was}")
    return [*stages, Stage("V(s)", [value])]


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
