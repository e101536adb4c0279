"""An `Exploration` made of a user's `probabilities`, their schedule for `epsilon`, or both."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from qtui.engine.errors import InputError
from qtui.engine.kernel import checked, kernel
from qtui.engine.learning.agent import Agent
from qtui.engine.learning.exploration import EPSILON_GREEDY, Choosing, Exploration, Weigh, drawn_by
from qtui.engine.learning.greedy import UNAVAILABLE
from qtui.engine.learning.own.code import OwnCode, label_of
from qtui.engine.learning.own.compiling import lent
from qtui.engine.trust import require_named


@lru_cache(maxsize=None, typed=True)
def exploration_of(code: str) -> Exploration:
    own = replace(EPSILON_GREEDY, name=str(code), label=label_of(code))
    if not isinstance(code, OwnCode):  # enough to label a saved run that needs it
        return replace(own, symbol="", uses=(), choose=lambda *_: require_named(code))  # type: ignore[arg-type]
    if not code.serves("explore"):
        wanted = "probabilities(values), or epsilon(step, episode)"
        raise code.refusal(None, f"it has no exploration. Define {wanted}")
    if "probabilities" in code.functions:
        weigh = _weighing(code.function("probabilities"))
        formula = f"probabilities() in {own.label}"
        own = replace(own, choose=drawn_by(weigh), weigh=weigh, formulas=(formula, formula))
        own = replace(own, choosing=Choosing.BY_PROBABILITY)
        if len(code.parameters("probabilities")) < 3:
            own = replace(own, symbol="", uses=())
    if "epsilon" in code.functions:
        own_epsilon = code.function("epsilon")

        @kernel
        def level(agent: Agent, steps: int, episodes: int) -> float:
            now = int(steps) + 1, int(episodes) + 1  # NumPy's whole numbers could overflow
            return checked_epsilon(own_epsilon(lent(agent.tape), *now, agent.numbers.param))

        own = replace(own, level=level, uses=(), changes_every_step=True)
    return own


@kernel
def checked_epsilon(epsilon: Any) -> float:
    if epsilon is None:
        raise InputError("epsilon is None. Return a number")
    if not 0 <= epsilon <= 1:
        raise InputError("epsilon must be a number from 0 to 1")
    return float(epsilon)


def _weighing(probabilities: Callable[..., Any]) -> Weigh:
    @kernel
    def weigh(agent: Agent, state: int, epsilon: float) -> None:
        fill_scores(lent(agent), state, epsilon)

    @checked
    def fill_scores(agent: Agent, state: int, epsilon: float) -> None:
        """The user sees only the actions that are offered. What they return is scaled to sum 1."""
        offered = agent.q[0, state] > UNAVAILABLE
        values, visits = agent.q[0, state][offered], agent.visits[state][offered]
        weights = probabilities(agent.tape, values, visits, epsilon, agent.numbers.param)
        index, total = 0, 0.0
        if len(weights) != len(values):
            raise InputError("return one probability for each of the values")
        for action in range(len(agent.actions)):
            agent.scores[action] = weights[index] if offered[action] else 0.0
            index += int(offered[action])
            total += agent.scores[action] if agent.scores[action] >= 0 else math.nan
        if not 0 < total < math.inf:
            raise InputError("probabilities must be finite, not negative, and not all 0")
        for action in range(len(agent.actions)):
            agent.scores[action] /= total

    return weigh
