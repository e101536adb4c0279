"""A step's target and update with their results hidden, and all that it takes to find them."""

from qtui.engine.learning.update import AVERAGE
from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.explain.stage import TABLES, Stage, working
from qtui.tui.explain.step import StepStory
from qtui.tui.numbers import decimals_for, number
from qtui.tui.text import Span, joined

SPARE_DECIMALS = 2  # beyond those that an answer is marked to


def question(story: StepStory) -> list[Stage]:
    step, words, update = story.step, story.words, story.step.updates[0]
    world, hidden = words.world, Span(" = ?", palette.STRONG)
    places = max(4, decimals_for([update.target, update.q_after]) + SPARE_DECIMALS)
    offered = world.offered(step.next_state)

    def listing(name: str, values: list[float]) -> list[Span]:
        items = (f"{words.action(a)} {number(values[a], places)}" for a in offered)
        return [Span(f"{name}: ", palette.BOOTSTRAP), *joined(", ", items)]

    names = ["Q₁(s′,·)", "Q₂(s′,·)"] if update.table else ["Q(s′,·)"]
    rows = world.convert(step.next_values[-len(names) :]).tolist()
    given = [working(listing(name, row)) for name, row in zip(names, rows, strict=True) if offered]
    if update.next_action == AVERAGE and step.next_policy is not None:
        given.append(working(listing("π(·|s′)", step.next_policy.tolist())))
    own = TABLES[update.table] + "(s,a)"
    old = Span(f"{own} {number(world.convert(update.q_before), places)}", palette.UPDATED)
    factors = f", α {number(update.alpha, 6)}, γ {story.settings.gamma:g}"
    formula = f"{words.r} + γ × {words.formula(story.settings.rule.next_value)}"
    formula = formula.replace("Q", TABLES[update.next_table])
    if (picks := story.settings.rule.picks) and update.next_action >= 0:
        tied = len(best_of(step.next_values[update.table])) > 1
        winner = f"; the tie went to {words.action(update.next_action)}" if tied else ""
        given.append(working(picks.format(Q=TABLES[update.table]), winner))
    return [
        Stage("given", [working(old, factors), *given]),
        Stage("target", [working(f"{formula}, or {words.r} alone at an end", hidden)]),
        Stage("update", [working(f"{own} + α × (target − {own})", hidden)]),
    ]
