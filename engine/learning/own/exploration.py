"""An `Exploration` made of a user's `probabilities`, their schedule for `epsilon`, or both."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NoReturn

from numpy.random import Generator

from qtui.engine.errors import InputError
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Choice
from qtui.engine.learning.exploration import EPSILON_GREEDY, Choosing, Exploration, draw_by_scores
from qtui.engine.learning.greedy import UNAVAILABLE
from qtui.engine.learning.own.compiling import checked, lent
from qtui.engine.learning.own.file import OwnFile
from qtui.engine.learning.own.program import Program, label_of
from qtui.engine.learning.own.recording import EXPLORATION


def explores(file: OwnFile) -> bool:
    return bool(file.program and any(map(file.program.defines, ("probabilities", "epsilon"))))


def exploration_of(file: OwnFile) -> Exploration:
    if file.program and not explores(file):
        wanted = "probabilities(values), or epsilon(step, episode)"
        raise file.program.refusal(None, f"it has no exploration. Define {wanted}")
    return _exploration(file.program) if file.program else _sealed(str(file))


@cache
def _sealed(name: str) -> Exploration:
    def choose(*given: object) -> NoReturn:
        raise InputError(f"a saved run never runs a file. To go on, name it: --explore {name}")

    label = label_of(name)
    return replace(EPSILON_GREEDY, name=name, label=label, symbol="", uses=(), choose=choose)


@cache
def _exploration(program: Program) -> Exploration:
    label = label_of(program.name)
    own = replace(EPSILON_GREEDY, name=program.name, label=label, program=program)
    if program.defines("probabilities"):
        given = program.parameters("probabilities", "values visits epsilon", least=1)
        weigh = _weighing(program.function("probabilities", 3, EXPLORATION))

        @kernel
        def choose(agent: Agent, state: int, epsilon: float, rng: Generator) -> Choice:
            weigh(agent, state, epsilon)
            return draw_by_scores(agent, state, rng)

        formula = f"probabilities() in {label}"
        own = replace(own, choose=choose, weigh=weigh, formulas=(formula, formula))
        own = replace(own, choosing=Choosing.BY_PROBABILITY)
        if len(given) < 3:
            own = replace(own, symbol="", uses=())
    if program.defines("epsilon"):
        program.parameters("epsilon", "step episode", least=2)
        own_epsilon = program.function("epsilon", 2, EXPLORATION)

        @kernel
        def level(agent: Agent, steps: int, episodes: int) -> float:
            return checked_epsilon(own_epsilon(lent(agent.tape), steps + 1, episodes + 1))

        own = replace(own, level=level, uses=(), changes_every_step=True)
    return own


@kernel
def checked_epsilon(epsilon: Any) -> float:
    if epsilon is None:
        raise InputError("epsilon is None. Return a number")
    if not 0 <= epsilon <= 1:
        raise InputError("epsilon must be a number from 0 to 1")
    return float(epsilon)


def _weighing(probabilities: Callable[..., Any]) -> Callable[[Agent, int, float], None]:
    @kernel
    def weigh(agent: Agent, state: int, epsilon: float) -> None:
        fill_scores(lent(agent), state, epsilon)

    @checked
    def fill_scores(agent: Agent, state: int, epsilon: float) -> None:
        """The user sees only the actions that are offered. What they return is scaled to sum 1."""
        offered = agent.q[0, state] > UNAVAILABLE
        values, visits = agent.q[0, state][offered], agent.visits[state][offered]
        weights, index, total = probabilities(agent.tape, values, visits, epsilon), 0, 0.0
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
