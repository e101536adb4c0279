"""Why the agent took the action that it took."""

import math

from qtui.engine.learning.exploration import Choosing, Exploration
from qtui.engine.runs.events import Decision, best_of
from qtui.tui import palette
from qtui.tui.explain.stage import Remark, Words, evidence, reason, working
from qtui.tui.numbers import decimals_for, number, percent
from qtui.tui.text import Span, joined


def explain_choice(decision: Decision, exploration: Exploration, words: Words) -> list[Remark]:
    chosen = Span(words.action(taken := decision.action), palette.STRONG)
    if len(words.world.offered(decision.state)) == 1:
        return [working("there is only one action: ", chosen)]
    if exploration.choosing is Choosing.BY_COIN:
        return _coin(decision, drawn(decision, exploration), chosen, words)
    by_chance, scores = exploration.choosing is Choosing.BY_PROBABILITY, []
    for action in words.world.offered(decision.state):
        score = float(decision.scores[action])
        text = percent(score) if by_chance else words.score(score)
        scores.append(Span(f"{words.action(action)} {text}", palette.STRONG * (action == taken)))
    how = f"take the {'lowest' if words.world.costs else 'highest'} score"
    if by_chance:
        how = f"random number {drawn(decision, exploration)} makes a weighted pick"
    elif decision.scores[taken] == math.inf:
        how = "take an untried action"
    level = f", {exploration.symbol} {number(decision.level)}" if exploration.symbol else ""
    verdict = Span("exploring", palette.EXPLORED) if decision.explored else Span("greedy")
    return [
        evidence(f"{exploration.formulas[words.world.costs]}{level}: ", joined(", ", scores)),
        working(f"{how}: ", chosen, " (", verdict, ")"),
        *_tie([] if by_chance else best_of(decision.scores)),
        *[_passed_over(decision, words)] * decision.explored,
    ]


def drawn(decision: Decision, exploration: Exploration) -> str:
    """Rounded down, so that it never shows as 1, with enough places to tell it from ε."""
    gap = abs(decision.draw - decision.level) if exploration.choosing is Choosing.BY_COIN else 1
    places = next((n for n in range(2, 12) if gap > 2 / 10**n), 12)
    return f"{math.floor(decision.draw * 10**places) / 10**places:.{places}f}"


def _coin(decision: Decision, shown: str, chosen: Span, words: Words) -> list[Remark]:
    draw, places = f"random number {shown}", len(shown) - 2
    epsilon = f"ε {number(decision.level, max(places, decimals_for([decision.level])))}"
    if not decision.explored:
        greedy = working(f"{draw} ≥ {epsilon}, so be greedy: ", chosen)
        return [greedy, *_tie(decision.greedy_actions)]
    explore = Span("explore", palette.EXPLORED)
    explored = working(f"{draw} < {epsilon}, so ", explore, " at random: ", chosen)
    return [explored, _passed_over(decision, words)]


def _passed_over(decision: Decision, words: Words) -> Remark:
    if decision.action in decision.greedy_actions:
        return reason("by chance, that is a greedy action too")
    return reason(f"instead of the greedy action ({words.actions(decision.greedy_actions)})")


def _tie(leaders: list[int]) -> list[Remark]:
    return [reason(f"{len(leaders)} actions tie, so one is picked at random")] * (len(leaders) > 1)
