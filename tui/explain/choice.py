"""Why the agent took the action that it took."""

import math

from qtui.engine.learning.exploration import Choosing, Exploration
from qtui.engine.runs.events import Decision, best_of
from qtui.tui import palette
from qtui.tui.explain.stage import Remark, Words, evidence, reason, working
from qtui.tui.numbers import decimals_for, number, percent
from qtui.tui.text import Line, Span, joined


def explain_choice(decision: Decision, exploration: Exploration, words: Words) -> list[Remark]:
    chosen = Span(words.action(decision.action), palette.STRONG)
    if len(words.world.offered(decision.state)) == 1:
        return [working("there is only one action: ", chosen)]
    if exploration.choosing is Choosing.BY_COIN:
        return _coin(decision, chosen, words)
    by_probability = exploration.choosing is Choosing.BY_PROBABILITY
    formula = exploration.formulas[words.world.costs]
    level = f", {exploration.symbol} {number(decision.level)}" if exploration.symbol else ""
    if by_probability:
        how, tie = f"random number {_drawn(decision.draw, 2)} picks by these chances", []
    else:
        is_untried = decision.scores[decision.action] == math.inf
        best = f"take the {'lowest' if words.world.costs else 'highest'} score"
        how, tie = "take an untried action" if is_untried else best, _tie(best_of(decision.scores))
    verdict = Span("exploring", palette.EXPLORED) if decision.explored else Span("greedy")
    return [
        evidence(f"{formula}{level}: ", _scores(decision, by_probability, words)),
        working(f"{how}: ", chosen, " (", verdict, ")"),
        *tie,
        *([_passed_over(decision, words)] if decision.explored else []),
    ]


def _coin(decision: Decision, chosen: Span, words: Words) -> list[Remark]:
    places = max(2, decimals_for([decision.level]) if decision.level < 0.01 else 3)
    while places < 12 and round(decision.draw, places) == round(decision.level, places):
        places += 1
    close = abs(decision.draw - decision.level) < 0.02
    draw = _drawn(decision.draw, min(places, 12) if close else 2)
    epsilon = number(decision.level, places)
    if not decision.explored:
        greedy = working(f"random number {draw} ≥ ε {epsilon}, so be greedy: ", chosen)
        return [greedy, *_tie(decision.greedy_actions)]
    exploring = Span("explore", palette.EXPLORED)
    explored = working(
        f"random number {draw} < ε {epsilon}, so ", exploring, " at random: ", chosen
    )
    if decision.action in decision.greedy_actions:
        return [explored, reason("by chance, that is a greedy action too")]
    return [explored, _passed_over(decision, words)]


def _passed_over(decision: Decision, words: Words) -> Remark:
    greedy = decision.greedy_actions
    if len(greedy) > 2:
        return reason(f"instead of one of the {len(greedy)} greedy actions")
    return reason(f"instead of the greedy action ({words.actions(greedy)})")


def _tie(leaders: list[int]) -> list[Remark]:
    tied = f"{len(leaders)} actions tie, so one is picked at random"
    return [reason(tied)] if len(leaders) > 1 else []


def _drawn(draw: float, places: int) -> str:
    """Rounded down, so that it never shows as 1."""
    return f"{math.floor(draw * 10**places) / 10**places:.{places}f}"


def _scores(decision: Decision, are_probabilities: bool, words: Words) -> Line:
    def shown(score: float) -> str:
        if are_probabilities:
            return percent(score)
        return "untried" if score == math.inf else words.value(score)

    items = []
    for action in words.world.offered(decision.state):
        text = f"{words.action(action)} {shown(float(decision.scores[action]))}"
        items.append(Span(text, palette.STRONG if action == decision.action else ""))
    return joined(", ", items)
