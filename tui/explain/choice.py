"""Why the agent took the action that it took."""

import math

from qtui.engine.learning.exploration import Exploration
from qtui.engine.runs.events import Decision, best_of
from qtui.tui import palette
from qtui.tui.explain.stage import Remark, Words, evidence, working
from qtui.tui.numbers import decimals_for, number, percent
from qtui.tui.text import Line, Span, joined, line

# For rewards, and for costs.
_FORMULAS = {
    "τ": ("softmax(Q/τ)", "softmax(−Q/τ)"),
    "σ": ("Q + σ × N(0,1)", "Q + σ × N(0,1)"),
    "c": ("Q + c × √(ln n(s)/n(s,a))", "Q − c × √(ln n(s)/n(s,a))"),
}


def explain_choice(decision: Decision, exploration: Exploration, words: Words) -> list[Remark]:
    chosen = Span(words.action(decision.action), palette.STRONG)
    if exploration.symbol == "ε":
        return [working(_coin(decision, chosen, words))]
    symbol = exploration.symbol
    formula = f"{_FORMULAS[symbol][words.world.costs]}, {symbol} {number(decision.level)}: "
    greedy = words.actions(decision.greedy_actions)
    verdict = line(", which is greedy")
    if decision.explored:
        verdict = line(", ", Span("exploring", palette.ALERT), f" (greedy is {greedy})")
    if symbol == "τ":
        outcome = line(f"drew {_drawn(decision.draw, 2)} in the softmax: ", chosen)
    else:
        why = f"{'lowest' if words.world.costs else 'highest'} score"
        why = "untried first" if decision.scores[decision.action] == math.inf else why
        outcome = line(f"{why}: ", chosen, _tie(best_of(decision.scores), decision, words))
    return [evidence(formula, _scores(decision, symbol == "τ", words)), working(outcome, verdict)]


def _coin(decision: Decision, chosen: Span, words: Words) -> Line:
    places = max(2, decimals_for([decision.level]) if decision.level < 0.01 else 3)
    while places < 12 and round(decision.draw, places) == round(decision.level, places):
        places += 1
    close = abs(decision.draw - decision.level) < 0.02
    drew = _drawn(decision.draw, min(places, 12) if close else 2)
    epsilon = number(decision.level, places)
    greedy = decision.greedy_actions
    if not decision.explored:
        tie = _tie(greedy, decision, words)
        return line(f"drew {drew} ≥ ε {epsilon}, so greedy: ", chosen, tie)
    luck = "greedy by luck" if decision.action in greedy else f"greedy is {words.actions(greedy)}"
    exploring = Span("explore", palette.ALERT)
    return line(f"drew {drew} < ε {epsilon}, so ", exploring, " at random: ", chosen, f" ({luck})")


def _drawn(draw: float, places: int) -> str:
    """Rounded down, so that it never shows as 1."""
    return f"{math.floor(draw * 10**places) / 10**places:.{places}f}"


def _tie(leaders: list[int], decision: Decision, words: Words) -> str:
    others = [action for action in leaders if action != decision.action]
    if len(others) > 1:
        return f" ({len(leaders)}-way tie, broken at random)"
    return f" (tie with {words.actions(others)}, broken at random)" if others else ""


def _scores(decision: Decision, are_probabilities: bool, words: Words) -> Line:
    def shown(score: float) -> str:
        if are_probabilities:
            return percent(score)
        return "untried" if score == math.inf else words.value(score)

    return joined(
        ", ",
        (
            Span(
                f"{words.action(a)} {shown(score)}", palette.STRONG if a == decision.action else ""
            )
            for a, score in enumerate(decision.scores.tolist())
            if words.world.available[decision.state, a]
        ),
    )
