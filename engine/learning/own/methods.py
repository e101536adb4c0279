"""A `Rule` or an `Exploration` that is made of a user's functions."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.kernel import INLINED, as_index, before_compiling, checked, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.exploration import EPSILON_GREEDY, Choosing, Exploration, Weigh, drawn_by
from qtui.engine.learning.greedy import UNAVAILABLE
from qtui.engine.learning.own.code import OwnCode, label_of
from qtui.engine.learning.own.compiling import lent, read_only
from qtui.engine.learning.own.reach import Reach, attributes_in
from qtui.engine.learning.own.running import repeatably
from qtui.engine.learning.rules.rule import Further, NoMemory, Rule
from qtui.engine.learning.update import AVERAGE, Target, final, step_size, update, write
from qtui.engine.trust import require_named
from qtui.engine.worlds.world import World

MOST_UPDATES, LIMIT = 100, 100_000  # in one step: unless the file says otherwise, and at most
SETTINGS = {"n_step": "n", "lambda_": "λ", "planning_steps": "×", "param": "param"}


@lru_cache(maxsize=None, typed=True)
def rule_of(code: str) -> Rule:
    label = label_of(code)
    unread = Rule(str(code), label, lambda *_: require_named(code), "", False, one_step=False)
    if not isinstance(code, OwnCode):
        return unread  # enough to label a saved run whose rule the user has not named
    if not (roles := code.serves("algo")):
        wanted = "target(reward, gamma, next_values), or learn(agent, step)"
        raise code.refusal(None, f"it has no rule. Define {wanted}")
    rule = _with_learn(unread, code) if "learn" in roles else _with_target(unread, code)
    heading = [label.replace("{", "{{").replace("}", "}}")]
    heading += [f"{SETTINGS[name]} {{{name}:g}}" for name in rule.uses]
    return replace(rule, heading=" ".join(heading), program=code.listing)


def _with_target(rule: Rule, code: OwnCode) -> Rule:
    own_target = code.function("target")

    @kernel
    def learn(agent: Agent, memory: NoMemory, step: Transition, rng: Generator) -> None:
        target, gamma, count = final(step.reward), agent.numbers.gamma, 0
        if not step.terminated:
            for action in range(len(agent.actions)):  # `scores` is free until the next choice
                agent.scores[count] = agent.q[0, step.next_state, action]
                count += int(agent.scores[count] > UNAVAILABLE)
            tape, values = lent(agent.tape), lent(agent.scores[:count])
            value = own_target(tape, step.reward, gamma, values, agent.numbers.param)
            target = given_target(value, gamma, step.next_state, AVERAGE)
        update(agent, step.state, step.action, target)

    uses = ("param",) * code.takes_param("target")
    return replace(rule, learn=learn, uses=uses, given=code.parameters("target"))


@kernel
def given_target(value: Any, gamma: float, next_state: int, next_action: int) -> Target:
    """A target that the rule worked out by itself."""
    if value is None:
        raise InputError("the target is None. Return a number")
    if not math.isfinite(value):
        raise InputError("the target is not a finite number")
    return Target(float(value), 0, gamma, next_state, next_action, 0.0, 0)


class OwnAgent(NamedTuple):
    """What `learn` is given."""

    q: Floats
    visits: Ints
    next_policy: Floats
    alpha: float
    gamma: float
    lambda_: float
    n_step: int
    planning_steps: int
    param: float
    rng: Generator
    engine: Agent
    updates_made: Ints

    def update(self, state: int, action: int, target: float, alpha: float | None = None) -> None:
        agent = self.engine
        if not (0 <= state < len(self.q) and 0 <= action < len(agent.actions)):
            raise InputError("there is no such state or action to update")
        if self.q[state, action] == UNAVAILABLE:
            raise InputError("that state does not offer that action. Its value is -inf")
        if self.updates_made[0] == agent.tape.room:
            raise InputError("too many updates in one step. Set MOST_UPDATES = 1000, or more")
        self.updates_made[0] += 1
        s, a = as_index(state), as_index(action)
        given = given_target(target, self.gamma, NONE, NONE)
        usual = step_size(agent, 0, s, a)
        size = usual if alpha is None else float(alpha)
        if not math.isfinite(size):
            raise InputError("alpha is not a finite number")
        write(agent, 0, s, a, given, given.rewards - self.q[s, a], size, 1.0)


@before_compiling
def _register_update() -> None:
    from numba.extending import overload_method, types

    def typed(self: Any, state: Any, action: Any, target: Any, alpha: Any = None) -> Any:
        return OwnAgent.update if self.instance_class is OwnAgent else None

    overload_method(types.NamedTuple, "update", strict=False, jit_options=INLINED)(typed)


class OwnMemory(NamedTuple):
    kept: Any
    updates_made: Ints  # in this step


def _with_learn(rule: Rule, code: OwnCode) -> Rule:
    own_learn = code.function("learn")
    own_memory = code.functions.get("memory", lambda states, actions: np.zeros(0))
    most = code.names.get("MOST_UPDATES", MOST_UPDATES)
    if not (isinstance(most, int) and 0 < most <= LIMIT):
        raise code.refusal(None, f"MOST_UPDATES must be a whole number from 1 to {LIMIT:,}")

    @kernel
    def learn(agent: Agent, memory: OwnMemory, step: Transition, rng: Generator) -> None:
        numbers, memory.updates_made[0] = agent.numbers, 0
        own = OwnAgent(
            read_only(agent.q[0]),
            read_only(agent.visits),
            read_only(agent.scores),
            numbers.alpha,
            numbers.gamma,
            numbers.lambda_,
            numbers.n_step,
            numbers.planning_steps,
            numbers.param,
            rng,
            agent,
            memory.updates_made,
        )
        own_learn(lent(agent.tape), lent(own), step, lent(memory.kept))

    def memory(world: World, settings: object) -> OwnMemory:
        def attempt() -> Any:
            with code.locating_errors():
                kept = own_memory(*world.shape)
            return _fresh(kept, code)

        return OwnMemory(repeatably([code], attempt), np.zeros(1, np.int64))

    read = attributes_in(Reach({"learn": code.functions["learn"]}).functions)
    uses = tuple(name for name in SETTINGS if name in read)
    plans = "planning_steps" in uses
    further = Further(
        "then",
        "the same call of learn() goes on",
        most=lambda world, settings: most + plans * settings.planning_steps,
        usual=lambda settings: 3 + plans * settings.planning_steps,
        chained=True,
    )
    rule = replace(rule, commits="next_action" in read, averages="next_policy" in read)
    return replace(rule, learn=learn, uses=uses, further=further, memory=memory)


def _fresh(kept: Any, code: OwnCode) -> Any:
    """A copy, so that no two runs share an array. Other types would round otherwise compiled."""
    if isinstance(kept, tuple) and kept:
        parts = [_fresh(part, code) for part in kept]
        return kept._make(parts) if hasattr(kept, "_make") else tuple(parts)
    if isinstance(kept, np.ndarray) and kept.ndim and kept.dtype in (float, np.int64, bool):
        return np.array(kept, order="C")
    raise code.refusal(
        code.functions["memory"].__code__.co_firstlineno,
        "memory must return a NumPy array of float, int or bool, or a tuple of such arrays",
    )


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
