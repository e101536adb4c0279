"""From a fit to the working that the judge takes."""

from dataclasses import fields

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking.inference.fitting import Fit
from qtui.engine.checking.inference.parts import Part, parts
from qtui.engine.checking.rules import Bootstrap
from qtui.engine.checking.run import EVALUATION, Working
from qtui.engine.checking.terms import TEXTBOOK, Terms, leader
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.update import AVERAGE, BEST


def working_of(fit: Fit) -> Working:
    blocks = [_block(fit, part) for part in parts(fit.hypothesis)]
    names = (column.name for column in fields(Working))
    return Working(*(np.concatenate([getattr(block, name) for block in blocks]) for name in names))


def _block(fit: Fit, part: Part) -> Working:
    sizes = fit.sizes.only(part.updates)
    _, terms = part.compared(TEXTBOOK, fit.gamma, sizes)
    status, log, going = fit.status[part.updates], fit.hypothesis.log, ~terms.terminated
    old = terms.q if terms.baseline is None else terms.baseline
    return Working(
        before=terms.q,
        rewards=terms.reward,
        discount=np.where(going, terms.gamma, 0.0),
        next_value=terms.onward,
        alpha=np.where(status == EVALUATION, 0.0, terms.alpha),
        trace=terms.trace,
        baseline=old,
        span=part.span,
        next_state=np.where(going, log.next_state[part.first + part.span - 1], NONE),
        next_action=np.where(going, _next_actions(fit, part, terms), NONE),
    )


def _next_actions(fit: Fit, part: Part, terms: Terms) -> Ints | int:
    """The next action that each target stands on."""
    bootstrap = fit.hypothesis.rule.bootstrap
    if bootstrap in (Bootstrap.BEST, Bootstrap.MEAN):
        return BEST if bootstrap is Bootstrap.BEST else AVERAGE
    picks = fit.hypothesis.log.updates.next_action[part.updates]
    named = terms.next_action if bootstrap is Bootstrap.TAKEN else picks
    return np.where(named == NONE, leader(terms.next_row), named)
