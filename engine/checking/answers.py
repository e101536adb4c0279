"""The mistakes behind an update that a student worked out by hand."""

import numpy as np

from qtui.engine.arrays import best_values
from qtui.engine.checking.mistakes import MISTAKES, Mistake
from qtui.engine.checking.terms import TEXTBOOK, Elsewhere, Formula, Terms
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.runs.events import Step

OF_CODE = "integer-table", "wrong-cell", "update-not-stored"  # nobody makes these on paper


def mistakes_explaining(
    step: Step, target: float | None, value: float | None, tolerance: float, gamma: float
) -> list[Mistake]:
    """The mistakes that turn a one-step update into the typed numbers. Right answers have none."""
    update = step.updates[0]
    kinds = {BEST: "q", AVERAGE: "expected-sarsa", NONE: "q"}
    rule = "double-q" if update.table else kinds.get(update.next_action, "sarsa")
    next_row = step.next_values[:1]
    here = step.decision.values[None] if step.decision else np.full((1, 1), np.nan)
    terms = Terms(
        q=np.array([update.q_before]),
        reward=np.array([step.reward]),
        action=np.array([step.action]),
        next_action=np.array([NONE if step.next_action is None else step.next_action]),
        terminated=np.array([step.terminated]),
        truncated=np.array([step.truncated]),
        next_row=next_row,
        next_value=best_values(next_row) if step.terminated else np.array([update.next_value]),
        elsewhere=lambda: Elsewhere(here),
        alpha=update.alpha,
        gamma=gamma if step.terminated else update.discount,
    )

    @np.errstate(all="ignore")
    def gives_typed(formula: Formula) -> bool:
        own = formula.target(terms)
        answers = (own, target), (formula.update(terms, own), value)
        return all(typed is None or abs(found[0] - typed) <= tolerance for found, typed in answers)

    possible = (each for each in MISTAKES if rule in each.rules and each.name not in OF_CODE)
    found = [mistake for mistake in possible if any(map(gives_typed, mistake.formulas))]
    return [] if gives_typed(TEXTBOOK) else found
