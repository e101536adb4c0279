"""The mistakes behind an update that a student worked out by hand."""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import best_values
from qtui.engine.checking.mistakes import MISTAKES, Mistake
from qtui.engine.checking.terms import TEXTBOOK, Elsewhere, Formula, Terms
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.runs.events import Step


def mistakes_explaining(
    step: Step,
    typed_target: float | None,
    typed_value: float | None,
    tolerance: float = 0.005,
    gamma: float | None = None,
) -> list[Mistake]:
    """The mistakes that turn a one-step update into the typed numbers, which are rewards.

    Each keeps only the formula that fits. Right answers have none. A terminal step does not
    hold γ, so the mistakes that bootstrap from one take `gamma`, or else 1.
    """
    rule, terms = _terms_of(step, gamma)

    def gives_typed(formula: Formula) -> bool:
        target = formula.target(terms)
        answers = (target, typed_target), (formula.update(terms, target), typed_value)
        return all(typed is None or abs(value[0] - typed) <= tolerance for value, typed in answers)

    found = []
    with np.errstate(all="ignore"):
        if gives_typed(TEXTBOOK):
            return []
        for mistake in MISTAKES:
            on_paper = mistake.name not in ("integer-table", "wrong-cell", "update-not-stored")
            formulas = tuple(filter(gives_typed, mistake.formulas))
            if formulas and on_paper and rule in mistake.rules:
                found.append(replace(mistake, formulas=formulas[:1]))
    return found


def _terms_of(step: Step, gamma: float | None) -> tuple[str, Terms]:
    update, unknown = step.updates[0], np.full(1, np.nan)
    kinds = {BEST: "q", AVERAGE: "expected-sarsa", NONE: "q"}
    rule = "double-q" if update.table else kinds.get(update.next_action, "sarsa")
    next_row = step.next_values[:1]
    here = step.decision.values[None] if step.decision else unknown[None]
    terminal_gamma = 1.0 if gamma is None else gamma
    return rule, Terms(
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
        gamma=terminal_gamma if step.terminated else update.discount,
    )
